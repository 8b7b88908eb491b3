"""Audio in both directions."""

import asyncio
from collections.abc import Callable
from fractions import Fraction

import av
import numpy as np
from aiortc import MediaStreamTrack
from aiortc.mediastreams import MediaStreamError

from tts import audio
from voice_agent import hearing

FRAME = audio.RATE // 50  # 20 ms, the only length that aiortc's Opus encoder stamps correctly
# After a stall longer than this the clock starts afresh, since a burst would only swell the far jitter buffer.
_CATCH_UP_S = 0.1
# A sender that has gone quiet, as some do when muted, is taken to be silent for as long.
_STALL_S = 0.5
# Lost packets are replaced by silence, up to this much, so that pauses keep their length.
_LONGEST_LOSS_S = 0.2


class PacedTrack(MediaStreamTrack):
    """The playout clock. aiortc sends as fast as `recv` returns, so this waits for each frame's time."""

    kind = "audio"

    def __init__(self, read: Callable[[int], audio.Samples]) -> None:
        super().__init__()
        self._read = read
        self._sent = 0
        self._due = 0.0

    async def recv(self) -> av.AudioFrame:
        now = asyncio.get_running_loop().time()
        if now - self._due > _CATCH_UP_S:
            self._due = now
        await asyncio.sleep(self._due - now)
        self._due += FRAME / audio.RATE
        pcm = (np.clip(self._read(FRAME), -1, 1) * 32767).astype(np.int16)
        frame = av.AudioFrame.from_ndarray(pcm[None], format="s16", layout="mono")
        frame.sample_rate, frame.pts, frame.time_base = audio.RATE, self._sent, Fraction(1, audio.RATE)
        self._sent += FRAME
        return frame


async def listen(track: MediaStreamTrack, hear: Callable[[hearing.Samples], None]) -> None:
    """Hand on the track's sound as 16 kHz mono until it ends, with silence where there is none."""
    resampler = av.AudioResampler("fltp", "stereo", hearing.RATE)
    expected: float | None = None
    while True:
        try:
            async with asyncio.timeout(_STALL_S):
                frame = await track.recv()
        except TimeoutError:
            hear(audio.silence(_STALL_S, hearing.RATE))
            expected = None
            continue
        except MediaStreamError:
            return
        assert isinstance(frame, av.AudioFrame)
        start = frame.time or 0.0
        if expected is not None and start - expected > 0.005:
            hear(audio.silence(min(start - expected, _LONGEST_LOSS_S), hearing.RATE))
        expected = start + frame.samples / frame.sample_rate
        for converted in resampler.resample(frame):
            hear(converted.to_ndarray().mean(axis=0, dtype=np.float32))


async def drain(track: MediaStreamTrack) -> None:
    """aiortc queues without limit for a track that nobody reads, such as a client's camera."""
    try:
        while True:
            await track.recv()
    except MediaStreamError:
        return
