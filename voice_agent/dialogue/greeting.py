"""The first words of a call: one of the persona's own greetings, with how long it has been. No model is asked."""

import random
import re
from datetime import UTC, datetime, timedelta

from tts.clause import guess_language
from voice_agent import locales
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.pipeline import say
from voice_agent.language import join_text
from voice_agent.persona.greeting import greetings, opening_scene

_A_MOMENT = timedelta(minutes=10)
_A_WHILE = timedelta(hours=3)
_A_NIGHT = timedelta(hours=6)  # any less, and yesterday was only the other side of midnight
_FIRST_SENTENCE = re.compile(r".+?(?:(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)[.!?]+(?= |$)|[。！？]+|$)")
_UNITS = ((30, "month"), (7, "week"), (1, "day"))  # in days


def greet(conversation: Conversation) -> Exchange | None:
    profile, latest, language = conversation.profile(), conversation.latest, language_now(conversation)
    if profile.persona.story:  # it opens once, and later calls go on from where it stands
        scene = "" if latest else opening_scene(profile.persona, profile.language, profile.user_name)
        return say(conversation, scene) if scene else None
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
            line = _weave(locales.line(language, "small_talk.welcome"), absence(latest.time, now, language))
    return say(conversation, line) if line else None


def language_now(conversation: Conversation) -> str:
    """Where any may be spoken, it is the one that was spoken last."""
    profile, latest = conversation.profile(), conversation.latest
    if profile.language == "auto" and latest:
        return guess_language(latest.text, profile.usual_language)
    return profile.usual_language


def absence(last: datetime, now: datetime, language: str) -> str:
    """A sentence on the time between, which blames nobody. Nothing, where that is not worth a word."""
    away = now.astimezone(UTC) - last
    days = (now.date() - last.astimezone(now.tzinfo).date()).days
    if away < timedelta(0) or _A_MOMENT <= away < _A_WHILE:
        return ""
    if away < _A_MOMENT:
        return locales.line(language, "small_talk.moment")
    if days < 1 or away < _A_NIGHT:
        return locales.line(language, "small_talk.hours")
    if days == 1:
        return locales.line(language, "small_talk.yesterday")
    if days > 365:
        return locales.line(language, "small_talk.years")
    size, unit = next(each for each in _UNITS if days >= each[0])
    count = round(days / size)
    word = locales.words("small_talk.counts", language)[count - 1]
    length = locales.line(language, f"small_talk.{unit}{'s' * (count > 1)}", count=word)
    return locales.line(language, "small_talk.roughly" if days % size else "small_talk.exactly", length=length)


def _split(line: str) -> tuple[str, str]:
    first = _FIRST_SENTENCE.match(line)
    return (first[0], line[first.end() :].strip()) if first else (line, "")


def _weave(line: str, aside: str) -> str:
    """After the hello, and before any question, which the user will want to answer."""
    first, rest = _split(line)
    return join_text([aside, first, rest] if first.endswith(("?", "？")) else [first, aside, rest])
