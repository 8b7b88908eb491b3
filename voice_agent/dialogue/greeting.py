"""The first words of a call: one of the persona's own greetings, with how long it has been. No model is asked."""

import random
import re
from datetime import UTC, datetime, timedelta

from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.pipeline import say
from voice_agent.language import has_han, join_text
from voice_agent.persona.prompt import greetings

_A_MOMENT = timedelta(minutes=10)
_A_WHILE = timedelta(hours=3)
_A_NIGHT = timedelta(hours=6)  # any less, and yesterday was only the other side of midnight
_FIRST_SENTENCE = re.compile(r".+?(?:(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)[.!?]+(?= |$)|[。！？]+|$)")
_COUNTS = {
    "en": ["a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"],
    "zh": ["一", "两", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二"],
}
_UNITS = ((30, "month", "个月"), (7, "week", "个星期"), (1, "day", "天"))
_WELCOME = {"en": "Welcome back.", "zh": "欢迎回来。"}


def greet(conversation: Conversation) -> Exchange | None:
    profile, latest, language = conversation.profile(), conversation.latest, language_now(conversation)
    if profile.language == "auto" and not greetings(profile.persona, language, profile.user_name):
        language = profile.usual_language
    lines = greetings(profile.persona, language, profile.user_name)
    line = next(iter(lines), "")  # the introduction
    if latest:
        now = profile.now()
        if returning := lines[1:]:
            fresh = [each for each in returning if not all(part in latest.text for part in _split(each))]
            line = _weave(random.choice(fresh or returning), absence(latest.time, now, language))
        elif now - latest.time >= _A_WHILE:
            line = _weave(_WELCOME[language], absence(latest.time, now, language))
    return say(conversation, line) if line else None


def language_now(conversation: Conversation) -> str:
    """en or zh. Where either may be spoken, it is the one that was spoken last."""
    profile, latest = conversation.profile(), conversation.latest
    if profile.language == "auto" and latest:
        return "zh" if has_han(latest.text) else "en"
    return profile.usual_language


def absence(last: datetime, now: datetime, language: str) -> str:
    """A sentence on the time between, which blames nobody. Nothing, where that is not worth a word."""
    away, chinese = now.astimezone(UTC) - last, language == "zh"
    days = (now.date() - last.astimezone(now.tzinfo).date()).days
    if away < timedelta(0) or _A_MOMENT <= away < _A_WHILE:
        return ""
    if away < _A_MOMENT:
        return "这么快又见面了。" if chinese else "That was quick."
    if days < 1 or away < _A_NIGHT:
        return "几个小时没见了。" if chinese else "It's been a few hours."
    if days == 1:
        return "上次聊天还是昨天呢。" if chinese else "We last talked yesterday."
    if days > 365:
        return "一年多没见了。" if chinese else "It's been over a year."
    length, english, mandarin = next(unit for unit in _UNITS if days >= unit[0])
    count = round(days / length)
    word, rough = _COUNTS[language][count - 1], days % length > 0
    if chinese:
        return f"{'差不多' * rough}{word}{mandarin}没见了。"
    return f"It's been {'about ' * rough}{word} {english}{'s' * (count > 1)}."


def _split(line: str) -> tuple[str, str]:
    first = _FIRST_SENTENCE.match(line)
    return (first[0], line[first.end() :].strip()) if first else (line, "")


def _weave(line: str, aside: str) -> str:
    """After the hello, and before any question, which the user will want to answer."""
    first, rest = _split(line)
    return join_text([aside, first, rest] if first.endswith(("?", "？")) else [first, aside, rest])
