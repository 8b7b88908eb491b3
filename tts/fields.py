"""Reads the values of a TOML table, and says where a wrong one is."""

import difflib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from tts.errors import VoiceError, brief

MAX_PATH_CHARACTERS = 1000


class Fields:
    """Keys are matched in any letter case. Messages never quote a value, since one may be a key.

    `origin` names the file, and `source` is its text.
    """

    def __init__(self, values: Mapping[str, Any], origin: str = "", source: str = "", within: Sequence[str] = ()):
        self._origin, self._source, self._within = origin, source, tuple(within)
        self.written = values
        self._values: dict[str, Any] = {}
        self._known: list[str] = []
        for key, value in values.items():
            if _folded(key) in self._values:
                raise self.error(key, "is given twice")
            self._values[_folded(key)] = value

    def error(self, key: str, complaint: str) -> VoiceError:
        field = brief(".".join([*self._within, key]), 80)
        line = self._line(key)
        place = f"{self._origin}, line {line}: " if line else f"{self._origin}: " if self._origin else ""
        stop = "" if complaint.endswith((".", "?")) else "."
        return VoiceError(f"{place}{field} {complaint}{stop}", "bad_voice")

    def raw(self, key: str) -> Any:
        self._known.append(_folded(key))
        return self._values.get(_folded(key))

    def text(self, key: str, limit: int = 200) -> str | None:
        value = self.raw(key)
        if value is None:
            return None
        if not isinstance(value, str):
            raise self.error(key, "must be text in quotes")
        if len(value) > limit:
            raise self.error(key, f"is limited to {limit:,} characters")
        if any(unicodedata.category(char) in ("Cc", "Cs") and not char.isspace() for char in value):
            raise self.error(key, "has a control character")
        return value.strip() or None

    def required(self, key: str, limit: int = 200) -> str:
        if (value := self.text(key, limit)) is None:
            raise self.missing(key)
        return value

    def missing(self, key: str) -> VoiceError:
        unread = [each for each in self._values if each not in self._known]
        if close := difflib.get_close_matches(key, unread, 1, 0.75):
            return self.error(close[0], f"is not a setting. Did you mean {key}?")
        return self.error(key, "is missing")

    def path(self, key: str) -> str | None:
        value = self.raw(key)
        # In double quotes, C:\new\take.wav holds a newline and a tab.
        if isinstance(value, str) and re.search(r"[\x00-\x1f]", value):
            raise self.error(key, "has a control character. Put a Windows path in 'single quotes'")
        return self.text(key, MAX_PATH_CHARACTERS)

    def texts(self, key: str, most: int) -> list[str]:
        value = self.raw(key)
        items = [] if value is None else [value] if isinstance(value, str) else value
        if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
            raise self.error(key, "must be text in quotes, or a list of it")
        if len(items) > most:
            raise self.error(key, f"is limited to {most} entries")
        return list(items)

    def number(self, key: str, low: float, high: float) -> float | None:
        """Whole-number bounds ask for a whole number."""
        value = self.raw(key)
        if value is None:
            return None
        whole = isinstance(low, int)
        if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
            raise self.error(key, f"must be a number from {low} to {high}, without quotes")
        if whole and value % 1:
            raise self.error(key, "must be a whole number")
        return int(value) if whole else float(value)

    def table(self, key: str, most: int = 32) -> "Fields":
        value = self.raw(key)
        if value is not None and not isinstance(value, Mapping):
            raise self.error(key, f"must be a table, under a [{key}] heading")
        if value and len(value) > most:
            raise self.error(key, f"is limited to {most} entries")
        return Fields(value or {}, self._origin, self._source, (*self._within, key))

    def refuse_the_rest(self) -> None:
        """A misspelt setting would otherwise be ignored without a word."""
        for key in self._values:
            if key not in self._known:
                close = difflib.get_close_matches(key, self._known, 1)
                raise self.error(key, "is not a setting here" + (f". Did you mean {close[0]}?" if close else ""))

    def _line(self, key: str) -> int | None:
        """The line of the key, or else of the nearest table around it."""
        wanted = [_folded(part) for part in (*self._within, key)]
        table: list[str] = []
        best: tuple[int, int | None] = (0, None)
        for number, line in enumerate(self._source.split("\n"), 1):
            if match := re.match(r"\s*\[([^\]]+)\]\s*(#|$)", line):
                path = table = _parts(match[1])
            elif match := re.match(r"([^=#]+)=", line):
                path = table + _parts(match[1])
            else:
                continue
            if len(path) > best[0] and path == wanted[: len(path)]:
                best = (len(path), number)
        return best[1]


def _parts(dotted: str) -> list[str]:
    return [_folded(part.strip("\"'")) for part in re.findall(r"\"[^\"]*\"|'[^']*'|[^.\s]+", dotted)]


def _folded(key: str) -> str:
    return key.strip().casefold()
