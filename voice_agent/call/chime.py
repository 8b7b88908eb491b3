"""The sound of an alarm."""

from functools import cache

import numpy as np

from tts.audio import RATE, Samples

_NOTES_HZ = (880, 1109, 1319)
_NOTE_S, _APART_S = 0.35, 0.16
# Most of a round is silent, so that the user's "stop" is not lost in the echo.
_ROUND_S = 2.4


class Chime:
    def __init__(self) -> None:
        self.ringing = False
        self._position = 0

    def read(self, count: int) -> Samples | None:
        """None while it is silent. A note that has begun rings out, since cutting it would click."""
        if not self.ringing and not 0 < self._position < len(_notes()):
            self._position = 0
            return None
        out = np.zeros(count, np.float32)
        piece = _notes()[self._position : self._position + count]
        out[: len(piece)] = piece
        self._position = self._position + count if self._position + count < _ROUND_S * RATE else 0
        return out


@cache
def _notes() -> Samples:
    time = np.arange(round(_NOTE_S * RATE)) / RATE
    shape = np.minimum(1, time / 0.005) * (1 - time / _NOTE_S) ** 2
    out = np.zeros(len(time) + round(_APART_S * RATE) * len(_NOTES_HZ), np.float32)
    for number, pitch in enumerate(_NOTES_HZ):
        start = round(number * _APART_S * RATE)
        out[start : start + len(time)] += 0.35 * shape * np.sin(2 * np.pi * pitch * time)
    return out
