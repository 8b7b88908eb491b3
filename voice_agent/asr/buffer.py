"""The most recent sound from a microphone, addressed by sample number."""

import numpy as np

from voice_agent.asr import RATE, Samples

_LENGTH = 32 * RATE  # more than Whisper's window


def write_round(ring: Samples, position: int, samples: Samples) -> None:
    """`position` counts every sample so far. What does not fit before the ring's end goes on at its start."""
    while len(samples):
        at = position % len(ring)
        piece, samples = samples[: len(ring) - at], samples[len(ring) - at :]
        ring[at : at + len(piece)] = piece
        position += len(piece)


class AudioBuffer:
    def __init__(self) -> None:
        self._ring = np.zeros(_LENGTH, np.float32)
        self._end = 0

    def append(self, samples: Samples) -> None:
        write_round(self._ring, self._end, samples)
        self._end += len(samples)

    def between(self, start: int, end: int) -> Samples:
        return self._ring[np.arange(max(start, self._end - _LENGTH), min(end, self._end)) % _LENGTH]
