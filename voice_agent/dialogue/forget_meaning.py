"""Requests to forget that the router knows by their meaning, in words that `forget_words` cannot read. No I/O.

The router's intent is only a guess at the scope, so the words must not speak against it.
"""

import re
from collections.abc import Sequence
from functools import cache

from voice_agent import locales
from voice_agent.language import HAN, has_han
from voice_agent.memory.learning.terms import terms
from voice_agent.memory.subjects import names_and_numbers
from voice_agent.nlu.answers import answer_in, calls_off
from voice_agent.nlu.words import has, pattern, tokens, trimmed, without
from voice_agent.skills.api import Arguments

_MOST_WORDS = 30  # or Chinese characters, in a request
_LEAST_WORDS = 4  # unless one of them speaks of forgetting
_MOST_IN_AN_ANSWER = 10
_RECENT = ("forget.just", "forget.latest")
_WHOLE = ("forget.all", "forget.of_me", "forget.wholly")
_OF_MEMORY = ("forget.said", "forget.memory", "forget.of_me", "forget.telling", "forget.talk", "forget.yours")
_LISTS = (
    *_RECENT,
    *_WHOLE,
    *_OF_MEMORY,
    *(f"forget.{each}" for each in ("verbs", "removing", "keeping", "leads", "glue", "nouns", "before", "ever")),
    "speech.openings",
    "speech.fillers",
)


def is_order(words: str, message: str) -> bool:
    """An embedder can hardly tell "forget it all" from "don't forget it all" or "she told me to forget it all"."""
    if len(tokens(words)) > _MOST_WORDS or _forbidding().search(words) or _speaks_of_others(words):
        return False
    if any(map(calls_off, re.split("[,，]", words))) and not speaks_of_memory(words):
        return False
    # Chinese leaves out the subject, so only other words can show who is to do it.
    return not has_han(words) or has(message, "forget.addressing", "forget.memory", "forget.removing")


def hints_at_it(words: str) -> bool:
    """Whether they are worth a second look if the router takes them for talk."""
    about_us = has(words, "forget.said", "forget.memory", "forget.of_me", "forget.regrets", "forget.forget_me")
    return about_us and has(words, "forget.verbs", "forget.losing")


def names_topic(topic: str, words: str) -> bool:
    """Whether it is plainly one, and no stray word of the asking, as in "all traces of our chats"."""
    regarding = has(without(words, "forget.of_me"), "forget.regarding")
    own = pattern("forget.own").match(topic) and strange_words(topic)
    return bool(regarding or own or names_and_numbers(f"a {topic}"))


def _speaks_of_others(words: str) -> bool:
    if has(words, "forget.lapses") or pattern("forget.wondering").match(words):
        return True
    return bool(pattern("forget.others").match(words)) and not has(words, "forget.wanting")


def speaks_of_memory(words: str) -> bool:
    return has(words, "forget.said", "forget.memory", "forget.of_me")


def fronts_topic(aside: str, words: str) -> bool:
    """Whether the "that" of the request may stand for the words beside it, as in "my wages, forget that"."""
    return bool(pattern("forget.fronting").match(aside)) and not has(words, "forget.said", *_RECENT)


def strange_words(message: str) -> list[str]:
    """The words, or pairs of Chinese characters, that are no part of asking, and so may name a topic."""
    rest, (known, sentences) = pattern(*_LISTS).sub(" ", message), _asking_words()
    latin = [each[0] for each in tokens(re.sub("['’]s\\b", "", rest)) if not has_han(each[0])]
    pairs = re.findall(f"(?=([{HAN}]{{2}}))", rest)
    return [
        *(word for word in latin if terms(word) - known),
        *(pair for pair in pairs if len(terms(pair)) == len(set(pair)) and pair not in sentences),
    ]


def scope_meant(intent: str, message: str, told: Sequence[str]) -> Arguments | None:
    """As `scope_in` gives it, or the scope "unsure". `told` are the `strange_words` that the user has used before.

    `intent` is empty if the router only leaned this way.
    """
    asking = has(message, "forget.verbs", "forget.unsaying", "forget.removing", "forget.losing", "forget.memory")
    if not asking and len(tokens(message)) < _LEAST_WORDS:
        return None  # so short a fragment is near to many an example
    scope = _scope_meant(intent, message, told)
    return scope if asking or scope != {"scope": "unsure"} else None


def _scope_meant(intent: str, message: str, told: Sequence[str]) -> Arguments | None:
    recent, whole = has(message, *_RECENT), has(message, *_WHOLE)
    named = has(without(message, "forget.of_me"), "forget.regarding") or has_han(message)
    topic = " ".join(word for word in told if intent == "topic" or named or word in names_and_numbers(f"a {message}"))
    if topic and not has(message, "forget.latest", "forget.of_me", "forget.forget_me"):
        return {"scope": "topic", "topic": topic}
    ours = has(message, *_OF_MEMORY, *_RECENT, "forget.regrets") or (
        intent == "everything" and has(message, "forget.entirety")
    )
    if strange_words(message) and not ours:
        return None  # as in "delete that file"
    if intent == "everything" and has(message, "forget.sitting"):
        return {"scope": _sitting(message)}
    if has(message, "forget.of_me", "forget.forget_me") and not has(message, "forget.latest"):
        return {"scope": "everything"}
    if intent == "everything":
        return {"scope": "unsure" if has(message, "forget.latest") or (recent and not whole) else "everything"}
    if intent == "last" or (not intent and has(message, "forget.pointers")):
        points = recent or has(message, "forget.pointers") or (not whole and has(message, "forget.it", "forget.said"))
        return {"scope": "last" if points else "unsure"}
    return {"scope": "last" if recent and not strange_words(message) else "unsure"}


def scope_answered(words: str) -> Arguments | None:
    """The reply to the question of what is to be forgotten."""
    if len(tokens(words)) > _MOST_IN_AN_ANSWER or answer_in(words, (), "") is not None or _speaks_of_others(words):
        return None
    if topic := strange_words(words):
        named = " ".join(topic) if not has_han(words) else trimmed(without(words, *_LISTS), (), ["forget.after"])
        return {"scope": "topic", "topic": named}
    if has(words, "forget.sitting"):
        return {"scope": _sitting(words)}
    if has(words, "forget.latest") or not has(words, *_WHOLE):
        return {"scope": "last"} if has(words, *_RECENT, "forget.pointers") else None
    return {"scope": "everything"}


def _sitting(words: str) -> str:
    return "today" if has(words, "forget.today") else "conversation"


@cache
def _forbidding() -> re.Pattern[str]:
    """As in "don't ever wipe it" and 别把我忘了."""
    denial, verb = pattern("forget.forbidding").pattern, pattern("forget.verbs", "forget.losing").pattern
    return re.compile(rf"{denial}(?:(?: [\w']+){{0,3}}? |[{HAN}]{{0,8}}?){verb}", re.IGNORECASE)


@cache
def _asking_words() -> tuple[set[str], str]:
    """The terms and the text of the examples that name no topic."""
    tables = [locales.section(language, "forget", "examples") for language in locales.languages()]
    text = " ".join(each for table in tables for intent in ("last", "everything") for each in table.get(intent, ()))
    return terms(text), text
