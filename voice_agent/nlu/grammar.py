"""Splitting text into tokens by word lists, and matching runs of tokens by their classes.

The words are data, so one grammar serves English, Mandarin and a mix of the two.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Any

from voice_agent.nlu.numbers import ORDINALS, SMALL, TENS, number_of

_ONES = "|".join(SMALL[1:10])
_TO_99 = rf"(?:(?:{'|'.join(TENS)})(?:[ -](?:{_ONES})\b)?|{'|'.join(reversed(SMALL))})"
_HAN = "[零〇一二两俩三四五六七八九十百千]"
_NUMERAL = re.compile(
    rf"(?P<iso>\d{{4}}-\d\d-\d\d)|(?P<slashed>\d{{1,4}}/\d{{1,2}}(?:/\d{{1,4}})?)|(?P<hhmm>\d{{1,2}}[:：]\d\d)(?::00)?"
    rf"|(?P<nth>(?:\d{{1,2}}(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?(?:{'|'.join(ORDINALS)})|thirtieth)\b)"
    rf"|(?P<spelt>\d{{1,2}}\.[0-5]\.\d\b)|(?P<decimal>{_HAN}+点五(?=个?小时))|(?P<oh>oh?[ -](?:{_ONES})\b)"
    rf"|\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{1,12}}(?:\.\d{{1,3}})?|{_HAN}{{1,6}}"
    rf"|(?:an?|{_ONES}) hundred(?:(?: and)? {_TO_99})?\b|{_TO_99}\b"
)
_WORD = re.compile(r"[^\W\d_\u3400-\u9fff]+(?:'[a-z]+)*|\S")
_GAP = re.compile(r"(?:\s|(?<=[a-z\d])-(?=[a-z])|(?<=[a-z])-(?=\d))*")
_MARKS = dict.fromkeys(",，", "comma") | dict.fromkeys(".!?;:。！？；：…—", "stop") | dict.fromkeys("-–~", "dash")


@dataclass(frozen=True)
class Token:
    """`classes` gives its value in each of its classes. One that no list has is a `word`."""

    start: int
    end: int
    classes: Mapping[str, Any]


class Lexicon:
    """From tables in which a list has the words of a class, and a table has the words for each value of one."""

    def __init__(self, tables: Iterable[Mapping[str, Any]]) -> None:
        self._words: dict[str, dict[str, str]] = {}
        for table in tables:
            for name, entry in table.items():
                for value, words in entry.items() if isinstance(entry, Mapping) else [("", entry)]:
                    for word in words:
                        self._words.setdefault(word, {})[name] = value
        self._longest = max(map(len, self._words))

    def tokens(self, text: str) -> list[Token]:
        """The longest entry or numeral wins at each place. Spaces, and hyphens inside words, belong to no token."""
        lower = "".join(each.lower()[0] for each in text).replace("’", "'")
        spaced, found, at = lower.replace("-", " "), [], 0
        while (at := _end(_GAP, lower, at)) < len(lower):
            options = [*self._entry(spaced, at), *_numeral(lower, at)]
            if options:
                end = max(each.end for each in options)
                classes = {name: value for each in options if each.end == end for name, value in each.classes.items()}
            else:
                end, classes = _end(_WORD, lower, at), {_MARKS.get(lower[at], "word"): ""}
            found.append(Token(at, end, classes))
            at = end
        return found

    def _entry(self, text: str, at: int) -> list[Token]:
        for end in range(min(len(text), at + self._longest), at, -1):
            if (classes := self._words.get(text[at:end])) and not re.match(r"[a-z]'?[a-z]", text[end - 1 : end + 2]):
                return [Token(at, end, classes)]
        return []


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    return match.end() if (match := pattern.match(text, at)) else at + 1


def _numeral(text: str, at: int) -> list[Token]:
    """Besides `num`, a number is an `hh` if it could be an hour, an `mm` if minutes, and a `digits` if both: "830"."""
    if not (match := _NUMERAL.match(text, at)):
        return []
    said, kind = match[0], match.lastgroup
    classes: dict[str, Any]
    if kind in ("iso", "slashed", "hhmm"):
        classes = {kind: tuple(map(int, re.findall(r"\d+", match[kind])))}
    elif kind == "spelt":  # Whisper may write "six forty-five" as "6.4.5"
        classes = {"hhmm": (int(said[:-4]), int(said[-3] + said[-1]))}
    elif kind == "decimal":
        classes = {"num": number_of(said[:-2]) + 0.5}
    elif kind:
        classes = {"mm" if kind == "oh" else kind: round(number_of(said))}
    else:
        classes = {"num": (value := number_of(said))}
        if digits := re.fullmatch(r"(\d{1,2})\.?([0-5]\d)", said if "." in said or value < 100 else f"{value:.0f}"):
            classes["digits"] = int(digits[1]), int(digits[2])
        elif value == int(value):
            classes |= {"hh": int(value)} if value <= 24 else {}
            classes |= {"mm": int(value)} if 10 <= value < 60 or (value < 10 and said[0] in "0零〇") else {}
        classes |= {"yyyy": int(value)} if 2000 <= value < 2100 and len(said) == 4 else {}
        classes |= {"han": said} if re.match(_HAN, said) else {}
    return [Token(at, match.end(), classes)]


@dataclass(frozen=True)
class Found:
    """The tokens that a pattern matched, from `first` up to `last`, and those of each of its named groups."""

    first: int
    last: int
    tokens: Sequence[Token]
    groups: Mapping[str, Sequence[Token]]

    def get(self, name: str, group: str | None = None) -> Any:
        """The value of the first token of this class, or None."""
        return next(iter(self.all(name, group)), None)

    def all(self, name: str, group: str | None = None) -> list[Any]:
        tokens = self.groups.get(group, ()) if group else self.tokens
        return [each.classes[name] for each in tokens if name in each.classes]

    def has(self, name: str) -> bool:
        return bool(self.all(name))


class Sentence:
    """Tokens to match patterns against.

    A pattern is a regular expression in which a class's name stands for one token of that class, `any` for any token,
    and `(name: ...)` for a named group. Spaces mean nothing.
    """

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        codes = [f"< {' '.join(each.classes)} >" for each in tokens]
        self._code = "".join(codes)
        self._offsets = [0, *accumulate(map(len, codes))]

    def match(self, pattern: str, at: int = 0) -> Found | None:
        if not (match := _compiled(pattern).match(self._code, self._offsets[at])):
            return None

        def index(offset: int) -> int:
            return bisect_left(self._offsets, offset)

        named = (name for name, code in match.groupdict().items() if code)
        groups = {name: self.tokens[index(match.start(name)) : index(match.end(name))] for name in named}
        last = index(match.end())
        return Found(at, last, self.tokens[at:last], groups)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    def translate(piece: re.Match[str]) -> str:
        if piece["group"]:
            return f"(?P<{piece['group']}>"
        return (
            "(?:<[^>]*>)" if piece["name"] == "any" else f"(?:<[^>]*? {piece['name']} [^>]*>)" if piece["name"] else ""
        )

    return re.compile(re.sub(r"\((?P<group>[a-z_]+):|(?P<name>[a-z_]+)|\s+", translate, pattern))
