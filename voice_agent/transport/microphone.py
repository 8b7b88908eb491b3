"""A caller's sound, from packets to 16 kHz mono."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import av
import numpy as np
from aiortc import RTCRtpCodecParameters, RTCRtpReceiver
from aiortc.codecs import get_decoder
from aiortc.jitterbuffer import JitterFrame

from tts import audio
from voice_agent import asr
from voice_agent.transport.jitter import ReorderBuffer
from voice_agent.transport.opus_decoder import OpusDecoder

# A sender that has gone quiet, as some do when muted, is taken to be silent once two looks in a row find nothing new.
_LOOK_S = 0.25
# Lost packets are made up for, up to this much, so that pauses keep their length.
_LONGEST_LOSS_S = 0.2
# Timestamps may be off by this much with nothing lost.
_SLACK_S = 0.005

Packet = tuple[RTCRtpCodecParameters, JitterFrame]


class Microphone:
    """Stands in for the queue to aiortc's decoding thread, since the hand-over and back costs more than decoding."""

    def __init__(self, hear: Callable[[asr.Samples], None]) -> None:
        self._hear = hear
        self._listening = False
        self._decoders: dict[str, OpusDecoder | _TelephoneDecoder] = {}
        self._expected: float | None = None  # the time of the next packet
        self._empty_looks = 0

    def plug_into(self, receiver: RTCRtpReceiver) -> None:
        receiver._RTCRtpReceiver__jitter_buffer = ReorderBuffer()  # type: ignore[attr-defined]
        receiver._RTCRtpReceiver__decoder_queue = self  # type: ignore[attr-defined]

    def put(self, packet: Packet | None) -> None:
        if packet and self._listening:
            self._empty_looks = 0
            self.decode(*packet)

    def get(self) -> None:
        """Tells aiortc's thread to end."""

    async def listen(self) -> None:
        """Packets are heard for as long as this runs."""
        self._listening = True
        try:
            while True:
                await asyncio.sleep(_LOOK_S)
                self._look()
        finally:
            self._listening = False

    def _look(self) -> None:
        """Looks are counted, not timed: when it is this process that stalls, the sound is waiting, and is not lost."""
        self._empty_looks += 1
        if self._empty_looks > 2:
            self._expected = None
            self._hear(audio.silence(_LOOK_S * (3 if self._empty_looks == 3 else 1), asr.RATE))

    def decode(self, codec: RTCRtpCodecParameters, packet: JitterFrame) -> None:
        if codec.name not in self._decoders:
            self._decoders[codec.name] = OpusDecoder() if codec.name.lower() == "opus" else _TelephoneDecoder(codec)
        decoder, start = self._decoders[codec.name], packet.timestamp / codec.clockRate
        with suppress(av.FFmpegError):  # a damaged packet counts as a lost one
            if self._expected is not None and start - self._expected > _SLACK_S:
                lost, self._expected = start - self._expected, start
                self._hear(decoder.conceal(min(lost, _LONGEST_LOSS_S)))
            samples = decoder.decode(packet)
            self._expected = start + len(samples) / asr.RATE
            self._hear(samples)


class _TelephoneDecoder:
    """G.711 or G.722, for a caller with no Opus."""

    def __init__(self, codec: RTCRtpCodecParameters) -> None:
        self._decoder, self._resampler = get_decoder(codec), av.AudioResampler("flt", "mono", asr.RATE)

    def decode(self, packet: JitterFrame) -> asr.Samples:
        frames = [frame for frame in self._decoder.decode(packet) if isinstance(frame, av.AudioFrame)]
        pieces = [each.to_ndarray()[0] for frame in frames for each in self._resampler.resample(frame)]
        return np.concatenate([np.zeros(0, np.float32), *pieces], dtype=np.float32)

    def conceal(self, seconds: float) -> asr.Samples:
        return audio.silence(seconds, asr.RATE)
