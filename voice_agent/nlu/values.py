"""Where a text holds a length of time, a time of day, a day or a number. What they mean is the time parser's job."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal, cast

from voice_agent.nlu.numbers import numbers_in
from voice_agent.nlu.words import pattern

Kind = Literal["duration", "clock", "day", "period", "number"]


@dataclass(frozen=True)
class Value:
    kind: Kind
    start: int
    end: int
    text: str


def values_in(text: str) -> list[Value]:
    # With each number as a run of digits of its own length, the pattern below is a twentieth of the size.
    masked = text
    for number in numbers_in(text):
        masked = masked[: number.start] + "0" * (number.end - number.start) + masked[number.end :]
    found = _values().finditer(masked)
    return [Value(cast(Kind, each.lastgroup), *each.span(), text[each.start() : each.end()]) for each in found]


@cache
def _values() -> re.Pattern[str]:
    unit, day, month, period, noon, which = (
        pattern(f"speech.{name}").pattern for name in ("units", "days", "months", "periods", "noon", "which")
    )
    number, half = "0++", "(?: and a half)?"
    length = rf"(?:(?:{number}{half}|\b(?:half an?|an?|a couple of|a few))[ -]?个?半?|半个?) ?{unit}{half}"
    hour = rf"(?:\b(?:half|(?:a )?quarter|{number}) (?:past|to) )?{number}(?::\d\d| (?:oh )?{number})?"
    kinds = {
        "duration": rf"{length}(?:(?: and)? ?{length})*(?: {number})?",
        "clock": rf"{hour} ?(?:[ap]\.m\.|[ap]\.?m\b|o['’]?clock)|\d\d?:\d\d|(?<=\bat ){hour}|{noon}"
        rf"|\b(?:half|quarter) (?:past|to) {number}"
        rf"|(?<![大小快慢高低声早晚]){number} ?点(?:半|钟|0刻|{number}分?)?",
        "day": rf"(?:{which} ?)?{day}|{month} (?:the )?{number}|{number} (?:of )?{month}|(?:{number}月)?{number}[号日]",
        "period": period,
        "number": number,
    }
    return re.compile("|".join(f"(?P<{kind}>{source})" for kind, source in kinds.items()), re.IGNORECASE)
