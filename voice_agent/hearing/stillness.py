"""Telling a quiet room by its level alone. Most of a call is that, and it is not worth a model's time."""

import math

from voice_agent.hearing import Samples

# In decibels of full scale. Nothing louder than the first is still, since speech may hide under a loud fan.
_LOUDEST_DB, _MARGIN_DB, _NOTHING_DB = -54.0, 4.0, -100.0
_SETTLING_FRAMES = 12
# The detector's probability under which a frame is the room's own sound.
_NO_VOICE = 0.05
_SMOOTHING = 0.1


class Stillness:
    def __init__(self) -> None:
        self._floor = self._level = _NOTHING_DB
        self._voiceless = 0  # frames

    def holds(self, frame: Samples) -> bool:
        """Whether nobody has spoken for a while, and this frame is no louder than the room."""
        self._level = 10 * math.log10(float(frame @ frame) / len(frame) + 10 ** (_NOTHING_DB / 10))
        return self._voiceless >= _SETTLING_FRAMES and self._level < min(self._floor + _MARGIN_DB, _LOUDEST_DB)

    def learn(self, probability: float, playing: bool) -> None:
        """What was made of that frame. While we are `playing`, a rise may be our own echo."""
        self._voiceless = self._voiceless + 1 if probability < _NO_VOICE else 0
        if self._voiceless and not (playing and self._level > self._floor):
            self._floor += _SMOOTHING * (self._level - self._floor)
