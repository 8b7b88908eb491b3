"""The persona's voice, at the pace at which it is heard."""

import asyncio
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import av
import numpy as np
from aiortc import MediaStreamTrack

from tts import audio

FRAME = audio.RATE // 50  # 20 ms, the only length that aiortc's Opus encoder stamps correctly
_FRAME_S = FRAME / audio.RATE
_TIME_BASE = Fraction(1, audio.RATE)
# After a stall longer than this the clock starts afresh, since a burst would only swell the far jitter buffer.
_CATCH_UP_S = 0.1


class PacedTrack(MediaStreamTrack):
    """The playout clock. aiortc sends as fast as `recv` returns, so this waits for each frame's time."""

    kind = "audio"

    def __init__(self, read: Callable[[int], audio.Samples]) -> None:
        super().__init__()
        self._read = read
        self._sent = 0
        self._due = 0.0

    async def recv(self) -> av.AudioFrame:
        return _as_frame(*await self.next_samples())

    async def next_samples(self) -> tuple[audio.Samples, int]:
        """With the number of the first."""
        now = asyncio.get_running_loop().time()
        if now - self._due > _CATCH_UP_S:
            # Every call is on the same beat, since work that is done in a row finds the processor's caches warm.
            self._due = now - now % _FRAME_S
        await asyncio.sleep(self._due - now)
        self._due += _FRAME_S
        self._sent += FRAME
        return self._read(FRAME), self._sent - FRAME


def _as_frame(samples: audio.Samples, pts: int) -> av.AudioFrame:
    frame = av.AudioFrame("s16", "mono", len(samples))
    frame.planes[0].update((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    frame.sample_rate, frame.pts, frame.time_base = audio.RATE, pts, _TIME_BASE
    return frame


# Silent frames that are still encoded, for the last sound to die away in both codecs.
_TAIL_FRAMES = 25
# One channel at this rate has more bits than each of aiortc's two, so the encoder need not search as hard (of 10).
_BIT_RATE, _EFFORT = 64_000, 1


class OpusTrack(MediaStreamTrack):
    """Ready-made Opus packets, which keep a silent call cheap.

    Given frames, aiortc measures each one's level in a Python loop and hands it to a thread to be encoded. The
    hand-over costs more than the encoding, and silence needs neither.
    """

    kind = "audio"

    def __init__(self, source: PacedTrack) -> None:
        super().__init__()
        self._source = source
        codec = self._codec = av.CodecContext.create("libopus", "w")
        codec.format, codec.layout, codec.sample_rate, codec.bit_rate = "s16", "mono", audio.RATE, _BIT_RATE
        codec.options = {"application": "audio", "compression_level": str(_EFFORT)}
        self._silent_frames = 0
        self._packet: av.Packet[Any] = av.Packet()

    async def recv(self) -> "av.Packet[Any]":
        """A packet holds good only until the next is asked for."""
        samples, pts = await self._source.next_samples()
        self._silent_frames = 0 if samples @ samples else self._silent_frames + 1
        if self._silent_frames <= _TAIL_FRAMES:
            (self._packet,) = self._codec.encode(_as_frame(samples, pts))
            self._packet.time_base = _TIME_BASE
        self._packet.pts = pts
        return self._packet
