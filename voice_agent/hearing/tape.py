"""The most recent sound from a microphone, addressed by sample number."""

import numpy as np

from voice_agent.hearing import RATE, Samples

_LENGTH = 32 * RATE  # more than Whisper's window


class Tape:
    def __init__(self) -> None:
        self._ring = np.zeros(_LENGTH, np.float32)
        self._end = 0

    def append(self, samples: Samples) -> None:
        self._ring.put(np.arange(self._end, self._end + len(samples)) % _LENGTH, samples)
        self._end += len(samples)

    def between(self, start: int, end: int) -> Samples:
        return self._ring[np.arange(max(start, self._end - _LENGTH), end) % _LENGTH]
