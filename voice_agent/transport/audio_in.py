"""A caller's sound, from packets to 16 kHz mono: put in order, decoded, and with what was lost made up."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import cast

import av
import numpy as np
from aiortc import RTCRtpCodecParameters
from aiortc.codecs import get_decoder
from aiortc.jitterbuffer import JitterFrame
from aiortc.rtp import RtpPacket
from numpy.typing import NDArray

from tts import audio
from voice_agent.asr import RATE, Samples

# A missing packet is given up once this many later ones have come: 100 ms, at 20 ms each.
REORDER_DEPTH = 5
# A packet this far behind means that the sender restarted its numbering.
_RESTART = 100
_WRAP = 1 << 16


class ReorderBuffer:
    """Stands in for aiortc's jitter buffer on an audio receiver, where a packet is a frame.

    aiortc's holds every packet for 80 ms. Recognition needs order but not rhythm, so this one hands a packet on the
    moment it is next, and waits only when one is missing.
    """

    def __init__(self) -> None:
        self._next: int | None = None
        self._waiting: dict[int, JitterFrame] = {}

    def add(self, packet: RtpPacket, retransmitted: bool = False) -> tuple[bool, list[JitterFrame]]:
        number = packet.sequence_number
        behind = _WRAP if self._next is None else (self._next - number) % _WRAP
        if 0 < behind <= _RESTART:
            return False, []
        if self._next is None or _RESTART < behind < _WRAP // 2:
            self._next, self._waiting = number, {}
        self._waiting[number] = JitterFrame(packet.payload, packet.timestamp)
        if len(self._waiting) > REORDER_DEPTH:
            origin = self._next
            self._next = min(self._waiting, key=lambda waiting: (waiting - origin) % _WRAP)
        frames = []
        while frame := self._waiting.pop(self._next, None):
            self._next = (self._next + 1) % _WRAP
            if frame.data:  # an empty packet is padding, and would flush the decoder
                frames.append(frame)
        return False, frames


# A sender that has gone quiet, as some do when muted, is taken to be silent once two polls in a row find nothing new.
_POLL_S = 0.25
# Lost packets are made up for, up to this much, so that pauses keep their length.
_LONGEST_LOSS_S = 0.2
# Timestamps may be off by this much with nothing lost.
_SLACK_S = 0.005

Packet = tuple[RTCRtpCodecParameters, JitterFrame]


class Microphone:
    """Stands in for the queue to aiortc's decoding thread, since the hand-over and back costs more than decoding."""

    def __init__(self, hear: Callable[[Samples], None]) -> None:
        self._hear = hear
        self._listening = False
        self._decoders: dict[str, OpusDecoder | _TelephoneDecoder] = {}
        self._expected: float | None = None  # the time of the next packet
        self._empty_polls = 0

    def put(self, packet: Packet | None) -> None:
        if packet and self._listening:
            self._empty_polls = 0
            self.decode(*packet)

    def get(self) -> None:
        """Tells aiortc's thread to end."""

    async def listen(self) -> None:
        """Packets are heard for as long as this runs."""
        self._listening = True
        try:
            while True:
                await asyncio.sleep(_POLL_S)
                self._poll()
        finally:
            self._listening = False

    def _poll(self) -> None:
        """Polls are counted, not timed: when it is this process that stalls, the sound is waiting, and is not lost."""
        self._empty_polls += 1
        if self._empty_polls > 2:
            self._expected = None
            self._hear(audio.silence(_POLL_S * (3 if self._empty_polls == 3 else 1), RATE))

    def decode(self, codec: RTCRtpCodecParameters, packet: JitterFrame) -> None:
        if codec.name not in self._decoders:
            self._decoders[codec.name] = OpusDecoder() if codec.name.lower() == "opus" else _TelephoneDecoder(codec)
        decoder, start = self._decoders[codec.name], packet.timestamp / codec.clockRate
        with suppress(av.FFmpegError):  # a damaged packet counts as a lost one
            if self._expected is not None and start - self._expected > _SLACK_S:
                lost, self._expected = start - self._expected, start
                self._hear(decoder.conceal(min(lost, _LONGEST_LOSS_S)))
            samples = decoder.decode(packet)
            self._expected = start + len(samples) / RATE
            self._hear(samples)


class _TelephoneDecoder:
    """G.711 or G.722, for a caller with no Opus."""

    def __init__(self, codec: RTCRtpCodecParameters) -> None:
        self._decoder, self._resampler = get_decoder(codec), av.AudioResampler("flt", "mono", RATE)

    def decode(self, packet: JitterFrame) -> Samples:
        frames = [frame for frame in self._decoder.decode(packet) if isinstance(frame, av.AudioFrame)]
        pieces = [each.to_ndarray()[0] for frame in frames for each in self._resampler.resample(frame)]
        return np.concatenate([np.zeros(0, np.float32), *pieces], dtype=np.float32)

    def conceal(self, seconds: float) -> Samples:
        return audio.silence(seconds, RATE)


_OPUS_RATE = 48_000
_STEP = _OPUS_RATE // RATE
# The sound is thinned through this low-pass filter, which is 6 dB down at 7.6 kHz. FFmpeg's resampler would start
# threads for every call, which last until the garbage is collected.
_LOW_PASS = (np.sinc(np.arange(-48, 49) * 0.317) * 0.317 * np.hamming(97)).astype(np.float32)
# Every frame is a whole number of blocks. A block of output is this matrix times two blocks of input, which is far
# quicker than a convolution that is then thinned.
_BLOCK = 120
_THINNING = np.array([np.pad(_LOW_PASS, (24 + at, _BLOCK - 1 - at)) for at in range(0, _BLOCK, _STEP)]).T / 32768
_FROM_EARLIER, _FROM_LATER = np.ascontiguousarray(_THINNING, np.float32).reshape(2, _BLOCK, -1)
# In a packet's first byte, the bits that say how many frames follow.
_FRAME_COUNT = 0b11


def _pcm(frame: av.AudioFrame) -> NDArray[np.int16]:
    """Without the checks and the copy of `to_ndarray`."""
    return np.frombuffer(cast(bytes, frame.planes[0]), np.int16, frame.samples)


class OpusDecoder:
    def __init__(self) -> None:
        codec = self._codec = av.CodecContext.create("libopus", "r")
        codec.format, codec.layout, codec.sample_rate = "s16", "mono", _OPUS_RATE
        self._past = np.zeros(_BLOCK, np.float32)
        self._empty = b""

    def decode(self, packet: JitterFrame) -> Samples:
        samples = self._decode(packet.data)
        self._empty = bytes([packet.data[0] & ~_FRAME_COUNT])
        return samples

    def conceal(self, seconds: float) -> Samples:
        """Given a frame of no length, libopus carries the last sound on and fades it (RFC 6716, 3.2.1).

        Silence in place of a lost packet costs words.
        """
        count, samples = round(seconds * RATE), np.zeros(0, np.float32)
        while self._empty and len(samples) < count and len(piece := self._decode(self._empty)):
            samples = np.concatenate([samples, piece])
        return np.pad(samples[:count], (0, max(0, count - len(samples))))

    def _decode(self, data: bytes) -> Samples:
        frames = [_pcm(each) for each in self._codec.decode(av.Packet(data))]
        blocks = np.concatenate([self._past, *frames], dtype=np.float32).reshape(-1, _BLOCK)
        self._past = blocks[-1]
        thinned: Samples = (blocks[:-1] @ _FROM_EARLIER + blocks[1:] @ _FROM_LATER).reshape(-1)
        return thinned
