"""A caller's sound, from packets to 16 kHz mono."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import av
import numpy as np
from aiortc import RTCRtpCodecParameters, RTCRtpReceiver
from aiortc.codecs import get_decoder
from aiortc.codecs.base import Decoder
from aiortc.jitterbuffer import JitterFrame

from tts import audio
from voice_agent import hearing
from voice_agent.transport.jitter import ReorderBuffer

# A sender that has gone quiet, as some do when muted, is taken to be silent once two looks in a row find nothing new.
_LOOK_S = 0.25
# Lost packets are replaced by silence, up to this much, so that pauses keep their length.
_LONGEST_LOSS_S = 0.2
# Opus's 48 kHz is thinned to a third through this low-pass filter, which is 6 dB down at 7.6 kHz.
_LOW_PASS = (np.sinc(np.arange(-48, 49) * 0.317) * 0.317 * np.hamming(97)).astype(np.float32)

Packet = tuple[RTCRtpCodecParameters, JitterFrame]


class Microphone:
    """Stands in for the queue to aiortc's decoding thread, since the hand-over and back costs more than decoding."""

    def __init__(self, hear: Callable[[hearing.Samples], None]) -> None:
        self._hear = hear
        self._packets: asyncio.Queue[Packet] = asyncio.Queue()
        self._decoders: dict[str, tuple[Decoder, av.AudioResampler]] = {}
        self._expected: float | None = None  # the time of the next packet
        self._empty_looks = 0
        self._past = np.zeros(len(_LOW_PASS) - 1, np.float32)

    def plug_into(self, receiver: RTCRtpReceiver) -> None:
        receiver._RTCRtpReceiver__jitter_buffer = ReorderBuffer()  # type: ignore[attr-defined]
        receiver._RTCRtpReceiver__decoder_queue = self  # type: ignore[attr-defined]

    def put(self, packet: Packet | None) -> None:
        if packet:
            self._empty_looks = 0
            self._packets.put_nowait(packet)

    def get(self) -> None:
        """Tells aiortc's thread to end."""

    async def listen(self) -> None:
        while True:
            self.decode(*await self._packets.get())

    async def keep_time(self) -> None:
        """Looks are counted, not timed: when it is this process that stalls, the sound is waiting, and is not lost."""
        while True:
            await asyncio.sleep(_LOOK_S)
            self._empty_looks += 1
            if self._empty_looks > 2:
                self._expected = None
                self._hear(audio.silence(_LOOK_S * (3 if self._empty_looks == 3 else 1), hearing.RATE))

    def decode(self, codec: RTCRtpCodecParameters, packet: JitterFrame) -> None:
        if codec.name not in self._decoders:
            self._decoders[codec.name] = get_decoder(codec), av.AudioResampler("s16", "mono", hearing.RATE)
        decoder, resampler = self._decoders[codec.name]
        with suppress(av.FFmpegError):  # a damaged packet counts as a lost one
            for frame in decoder.decode(packet):
                assert isinstance(frame, av.AudioFrame)
                start = frame.time or 0.0
                if self._expected is not None and start - self._expected > 0.005:
                    self._hear(audio.silence(min(start - self._expected, _LONGEST_LOSS_S), hearing.RATE))
                self._expected = start + frame.samples / frame.sample_rate
                if frame.sample_rate == 3 * hearing.RATE:
                    self._hear(self._thinned(frame))
                    continue
                for each in resampler.resample(frame):
                    self._hear(each.to_ndarray()[0].astype(np.float32) / np.float32(32768))

    def _thinned(self, frame: av.AudioFrame) -> hearing.Samples:
        """FFmpeg's resampler would start threads for every call, which last until the garbage is collected."""
        pcm = frame.to_ndarray()[0].astype(np.float32)
        sound = np.concatenate([self._past, (pcm[::2] + pcm[1::2]) / np.float32(2 * 32768)])
        self._past = sound[-len(self._past) :]
        windows = np.lib.stride_tricks.sliding_window_view(sound, len(_LOW_PASS))[::3]
        thinned: hearing.Samples = np.ascontiguousarray(windows) @ _LOW_PASS
        return thinned
