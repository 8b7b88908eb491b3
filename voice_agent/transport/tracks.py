"""The persona's voice, at the pace at which it is heard."""

import asyncio
from collections.abc import Callable
from fractions import Fraction

import av
import numpy as np
from aiortc import MediaStreamTrack
from aiortc.mediastreams import MediaStreamError

from tts import audio

FRAME = audio.RATE // 50  # 20 ms, the only length that aiortc's Opus encoder stamps correctly
_FRAME_S = FRAME / audio.RATE
TIME_BASE = Fraction(1, audio.RATE)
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
        return as_frame(*await self.next_samples())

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


def as_frame(samples: audio.Samples, pts: int) -> av.AudioFrame:
    frame = av.AudioFrame("s16", "mono", len(samples))
    frame.planes[0].update((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    frame.sample_rate, frame.pts, frame.time_base = audio.RATE, pts, TIME_BASE
    return frame


async def drain(track: MediaStreamTrack) -> None:
    """aiortc queues without limit for a track that nobody reads, such as a client's camera."""
    try:
        while True:
            await track.recv()
    except MediaStreamError:
        return
