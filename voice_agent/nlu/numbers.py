"""Numbers as they are said, in digits, English or Chinese."""

import re
from dataclasses import dataclass

from voice_agent.language import has_han

SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
ORDINALS = (
    *("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh"),
    *("twelfth", *(f"{word}th" for word in SMALL[13:]), "twentieth"),
)

_WORDS = {word: value for value, word in enumerate(SMALL)} | {word: 10 * n for n, word in enumerate(TENS, 2)}
_WORDS |= {word: value for value, word in enumerate(ORDINALS, 1)} | {"thirtieth": 30, "couple": 2, "few": 3}
_GROUPS = {"thousand": 1000, "dozen": 12}
_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")}
_DIGITS |= {"〇": 0, "两": 2, "俩": 2, "仨": 3, "几": 3}
_SCALES = {"十": 10, "百": 100, "千": 1000}
_DIGIT = f"[{''.join(_DIGITS)}]"
# 两三 is "two or three", while the 二三 in 二〇二三 is two digits.
_ABOUT = re.compile(f"(?<!{_DIGIT})(?:一[二两]|[二两]三|三[四五]|四五|五六|六七|七八|八九)(?!{_DIGIT})")

_UNITS = "|".join([*SMALL[1:10], *ORDINALS[:9]])
_BELOW_100 = rf"(?:(?:{'|'.join(TENS)})(?:[ -](?:{_UNITS}))?|{'|'.join([*SMALL, *ORDINALS[2:]])}|thirtieth)\b"
_BELOW_1000 = rf"(?:(?:(?:a|{_BELOW_100}) )?hundred\b(?: (?:and )?{_BELOW_100})?|{_BELOW_100})"
# The source of a pattern for one number. "Seven thirty" is two, and a lone "first" or "second" is none.
NUMBER = (
    r"(?:\d+(?:,\d{3})*(?:\.\d+)?(?:(?:st|nd|rd|th)\b)?"
    rf"|(?<![a-z])(?:(?:(?:a|{_BELOW_1000}) )?(?:thousand\b(?: (?:and )?{_BELOW_1000})?|dozen\b)|{_BELOW_1000})"
    r"|[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千]*)"
)
# In these, 一 and 十 count nothing: "a bit", "together", "very". 一点 before 钟, 半 or minutes is one o'clock.
_IDIOM = r"一(?:下|些|会|起|直|定|样|共|切|般|声|遍|(?<![午晨上]一)点(?![钟半一二三四五十\d]))|十分(?!钟)|百分之"


@dataclass(frozen=True)
class Number:
    value: float
    start: int
    end: int


def numbers_in(text: str) -> list[Number]:
    found = re.finditer(f"{_IDIOM}|(?P<number>{NUMBER})", text, re.IGNORECASE)
    return [Number(number_of(each[0]), *each.span()) for each in found if each["number"]]


def number_of(text: str) -> float:
    """Of "2.5", "twenty-first", "two dozen" or 一百五. Other words count for nothing, and of 两三 the larger counts."""
    if digits := re.search(r"\d[\d,]*(?:\.\d+)?", text):
        return float(digits[0].replace(",", ""))
    return _chinese(text) if has_han(text) else _english(text)


def chinese_count(amount: int) -> str:
    """As it stands before a measure word, where a voice would read 2 as 二."""
    return {1: "一", 2: "两"}.get(amount, str(amount))


def _english(text: str) -> int:
    total = part = 0
    for word in re.findall("[a-z]+", text.lower()):
        if word in _GROUPS:
            total, part = total + (part or 1) * _GROUPS[word], 0
        else:
            part = (part or 1) * 100 if word == "hundred" else part + _WORDS.get(word, 0)
    return total + part


def _chinese(text: str) -> int:
    if text.endswith("打"):
        return 12 * (_chinese(text[:-1]) or 1)
    text = _ABOUT.sub(lambda pair: pair[0][1], text)
    total = part = 0
    for each in text:
        if each in _SCALES:
            total, part = total + (part or 1) * _SCALES[each], 0
        elif each in _DIGITS:
            part = 10 * part + _DIGITS[each]
    # 一百五 is 150.
    return total + part * (_SCALES.get(text[-2:-1], 10) // 10)
