"""Reading a request, in whichever language its verb is."""

import re
import unicodedata
from collections.abc import Sequence
from types import ModuleType

from voice_agent.features.reminders import wishes_en, wishes_zh
from voice_agent.features.reminders.store import Kind
from voice_agent.features.reminders.wish import Wish
from voice_agent.language import has_han
from voice_agent.nlu.when import When
from voice_agent.storage.terms import fold

# Most messages have none of these, and cost no more than this search.
_CUES = re.compile(
    r"remind|timer|alarm|wak|snooze|count ?down|left|remain|longer|to go|until"
    r"|(?:tell|ping|nudge|alert|notify|warn|call|let|get|time) me"
    r"|提醒|[叫喊闹鬧还還]|[计定记計記][时時]|通知|告[诉訴]",
    re.IGNORECASE,
)
_TRADITIONAL = re.compile("[後鐘點個時週禮號兩計鬧設麼還幫請記別刪訂訴]")


def wish_in(text: str, names: Sequence[str] = ()) -> tuple[Wish, str] | None:
    """With its language: "remind me at five to ring 小雨" is English. `names` are the persona's."""
    if not _CUES.search(text):
        return None
    text = tidy(text, names)
    if has_han(text) and (wish := wishes_zh.wish_in(text)):
        return wish, "zh"
    return (wish, "en") if (wish := wishes_en.wish_in(text)) else None


def reply_in(text: str, kind: Kind | None) -> tuple[When, str]:
    found: tuple[When, str] = _rules(text).reply_in(text, kind)
    return found


def selection_in(text: str) -> Wish:
    found: Wish = _rules(text).selection_in(text)
    return found


def tidy(text: str, names: Sequence[str] = ()) -> str:
    """With plain digits, spaces and apostrophes, in simplified characters, and without a name at either end."""
    text = re.sub("[０-９Ａ-ｚ．]", lambda wide: unicodedata.normalize("NFKC", wide[0]), text.replace("’", "'"))
    text = " ".join("".join(each if each.isprintable() else " " for each in text.replace("§", " ")).split())
    text = re.sub(r"(?i),? \b(?:um+|uh+|erm)\b[,.]*", "", text)
    text = fold(text) if _TRADITIONAL.search(text) else text
    for name in map(re.escape, names):
        text = re.sub(
            rf"^(?:(?:hey|ok|okay|嘿),? ?)?{name}(?![a-z])[ ,，.!！]*|[,，] ?{name}\W*$", "", text, flags=re.I
        )
    return text


def _rules(text: str) -> ModuleType:
    return wishes_zh if has_han(text) else wishes_en
