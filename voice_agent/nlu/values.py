"""Where a text holds a length of time, a time of day, a day or a number. What they mean is the time parser's job."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal, cast

from voice_agent.nlu.numbers import NUMBER, numbers_in
from voice_agent.nlu.words import pattern

Kind = Literal["duration", "clock", "day", "period", "number"]


@dataclass(frozen=True)
class Value:
    kind: Kind
    start: int
    end: int
    text: str


def values_in(text: str) -> list[Value]:
    counted = {number.start for number in numbers_in(text)}
    found = (Value(cast(Kind, each.lastgroup), *each.span(), each[0]) for each in _values().finditer(text))
    return [value for value in found if value.kind != "number" or value.start in counted]


@cache
def _values() -> re.Pattern[str]:
    unit, day, month, period, noon, which = (
        pattern(f"speech.{name}").pattern for name in ("units", "days", "months", "periods", "noon", "which")
    )
    half = "(?: and a half)?"
    length = rf"(?:(?:{NUMBER}{half}|\b(?:half an?|an?|a couple of|a few))[ -]?个?半?|半个?) ?{unit}{half}"
    hour = rf"(?:\b(?:half|(?:a )?quarter|{NUMBER}) (?:past|to) )?{NUMBER}(?::\d\d| (?:oh )?{NUMBER})?"
    kinds = {
        "duration": rf"{length}(?:(?: and)? ?{length})*(?: {NUMBER})?",
        "clock": rf"{hour} ?(?:[ap]\.m\.|[ap]\.?m\b|o['’]?clock)|\d\d?:\d\d|(?<=\bat ){hour}|{noon}"
        rf"|\b(?:half|quarter) (?:past|to) {NUMBER}"
        rf"|(?<![大小快慢高低声早晚]){NUMBER} ?点(?:半|钟|[一三]刻|{NUMBER}分?)?",
        "day": rf"(?:{which} ?)?{day}|{month} (?:the )?{NUMBER}|{NUMBER} (?:of )?{month}|(?:{NUMBER}月)?{NUMBER}[号日]",
        "period": period,
        "number": NUMBER,
    }
    return re.compile("|".join(f"(?P<{kind}>{source})" for kind, source in kinds.items()), re.IGNORECASE)
