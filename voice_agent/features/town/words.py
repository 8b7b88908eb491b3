"""Text in both languages. All of the town's record is kept so, since users of either may ask about it."""

import re
from collections.abc import Mapping
from datetime import date, datetime

from voice_agent.language import has_han
from voice_agent.nlu.dates import weekday_name
from voice_agent.persona.routine import Words

LANGUAGES = ("en", "zh")
Text = dict[str, str]  # by language
Part = str | int | Words | Mapping[str, str]
ME = {"en": "I", "zh": "我"}
_BLANK = re.compile(r"\{(\w+)\}")


def both(part: Part) -> Text:
    return {language: str(part) if isinstance(part, str | int) else part[language] for language in LANGUAGES}


def say(en: str, zh: str, /, **parts: Part) -> Text:
    """Fill in `{name}`s. Other braces stay, as a persona's own lines may have them."""

    def filled(frame: str, language: str) -> str:
        return _BLANK.sub(lambda blank: both(parts[blank[1]])[language] if blank[1] in parts else blank[0], frame)

    return {"en": filled(en, "en"), "zh": filled(zh, "zh")}


def clause(words: Part) -> Text:
    return {language: text.rstrip(".。!！ ") for language, text in both(words).items()}


def sentence(text: str) -> str:
    ending = "" if text[-1:] in ".!?。！？" else "。" if has_han(text[-12:]) else "."
    return text[:1].upper() + text[1:] + ending


def sentences(text: Text) -> Text:
    return {language: sentence(each) for language, each in text.items()}


def weekday(day: date) -> Text:
    return {language: weekday_name(day, language) for language in LANGUAGES}


def part_of_day(hour: int) -> Text:
    if hour < 12:
        return say("morning", "早上" if hour < 9 else "上午")
    return say("afternoon", "中午" if hour == 12 else "下午") if hour < 18 else say("evening", "晚上")


def clock_time(time: datetime) -> Text:
    """Such as "4:30 this afternoon" and "下午4点半"."""
    hour, minutes = time.hour % 12 or 12, {0: "", 30: "半"}.get(time.minute, f"{time:%M}分")
    en = f"{hour}:{time:%M}".removesuffix(":00")
    return say(en + " this {part}", f"{{part}}{hour}点{minutes}", part=part_of_day(time.hour))
