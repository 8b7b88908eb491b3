"""Watching a reply for long runs of the system prompt, word for word.

The prompt calls the persona "you", and a persona that talks about herself says "I". So a short run is a recital if it
keeps the prompt's "you", and a run that follows her own "I" is given much longer.
"""

from collections import deque
from dataclasses import dataclass
from functools import lru_cache

from voice_agent.guard.folding import fold, fold_character, in_spaced_word

_SPAN = 4  # words in a row that must be in the prompt for a run to begin or go on
_HAN_WORDS = 0.6  # what a Chinese character counts as


@dataclass(frozen=True)
class _Limits:
    """In words of one run."""

    hold: int
    stop: int


_ADDRESSED = _Limits(hold=4, stop=10)
_IMPERSONAL = _Limits(hold=4, stop=20)
_RETOLD = _Limits(hold=30, stop=45)
_SECOND_PERSON = frozenset(("you", "your", "yours", "yourself", "你", "您"))
_FIRST_PERSON = frozenset(("i", "my", "我"))


class RecitalWatch:
    def __init__(self, prompt: str, quotable: tuple[str, ...]) -> None:
        self.hold_from: int | None = None
        self._spans = _spans(prompt, quotable)
        self._letters: list[str] = []
        self._recent: deque[str] = deque(maxlen=_SPAN + 3)
        self._limits: _Limits | None = None  # None between runs
        self._length = 0.0

    def trips(self, character: str, position: int) -> bool:
        for part in fold_character(character):
            if in_spaced_word(part):
                self._letters.append(part)
            elif self._end_word(position) or (part.isalnum() and self._take(part, position + 1)):
                return True
        return False

    def trips_at_end(self) -> bool:
        return self._end_word(0)

    def _end_word(self, end: int) -> bool:
        word, self._letters = "".join(self._letters), []
        return bool(word) and self._take(word, end)

    def _take(self, word: str, end: int) -> bool:
        self._recent.append(word)
        recent = tuple(self._recent)
        weights = self._spans.get(recent[-_SPAN:])
        if weights is None:
            self._limits, self._length, self.hold_from = None, 0.0, None
            return False
        new = list(zip(recent[-_SPAN:], weights, strict=True))[-1 if self._limits else 0 :]
        if any(weight and each in _SECOND_PERSON for each, weight in new):
            self._limits = _ADDRESSED
        elif self._limits is None:
            self._limits = _RETOLD if _FIRST_PERSON.intersection(recent[:-_SPAN]) else _IMPERSONAL
        self._length += sum(weight for _, weight in new)
        if self.hold_from is None and self._length >= self._limits.hold:
            self.hold_from = end
        return self._length >= self._limits.stop


@lru_cache(maxsize=8)
def _spans(prompt: str, quotable: tuple[str, ...]) -> dict[tuple[str, ...], tuple[float, ...]]:
    """Every few words in a row of the prompt, with what each counts for: nothing, where it is quotable."""
    words = _words(prompt)
    weights = [1.0 if in_spaced_word(word[0]) else _HAN_WORDS for word in words]
    places: dict[str, list[int]] = {}
    for index, word in enumerate(words):
        places.setdefault(word, []).append(index)
    for quote in filter(None, map(_words, quotable)):
        for index in places.get(quote[0], ()):
            if words[index : index + len(quote)] == quote:
                weights[index : index + len(quote)] = [0.0] * len(quote)
    spans: dict[tuple[str, ...], tuple[float, ...]] = {}
    for index in range(len(words) - _SPAN + 1):
        span, counted = tuple(words[index : index + _SPAN]), tuple(weights[index : index + _SPAN])
        spans[span] = min(counted, spans.get(span, counted), key=sum)
    return spans


def _words(text: str) -> list[str]:
    """Cut as `RecitalWatch.trips` cuts a reply: each Chinese character is a word."""
    return "".join(
        each if in_spaced_word(each) else f" {each} " if each.isalnum() else " " for each in fold(text)
    ).split()
