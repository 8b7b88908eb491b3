"""Text in both languages. All of the town's record is kept so, since users of either may ask about it."""

import re
from collections.abc import Mapping, Sequence

from voice_agent.language import has_han
from voice_agent.persona.routine import Words

LANGUAGES = ("en", "zh")
Text = dict[str, str]  # by language
Part = str | int | Words | Mapping[str, str]
WEEKDAYS = (
    ("Monday", "星期一"),
    ("Tuesday", "星期二"),
    ("Wednesday", "星期三"),
    ("Thursday", "星期四"),
    ("Friday", "星期五"),
    ("Saturday", "星期六"),
    ("Sunday", "星期日"),
)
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


def listed(parts: Sequence[str], language: str) -> str:
    if len(parts) < 2:
        return "".join(parts)
    return f"{'、'.join(parts[:-1])}和{parts[-1]}" if language == "zh" else f"{', '.join(parts[:-1])} and {parts[-1]}"


def part_of_day(hour: int) -> Text:
    if hour < 12:
        return say("morning", "早上" if hour < 9 else "上午")
    return say("afternoon", "下午") if hour < 18 else say("evening", "晚上")
