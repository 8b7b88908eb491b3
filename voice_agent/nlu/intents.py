"""What a clause means within one topic that no skill answers, such as caring for a pet.

The topic's examples are in its `[words.intents]`, with near misses under `talk`. The router never sees them, so to the
skills they are plain talk. It goes by wording, and takes well under a millisecond.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from voice_agent import locales
from voice_agent.language import has_han
from voice_agent.nlu.router import CHAT, LEAST_BY_WORDING, Examples
from voice_agent.nlu.words import tokens

_TALK = "talk"
_MOST_CHARACTERS = 120


@dataclass(frozen=True)
class Meant:
    intent: str
    unknown: Sequence[str]  # the words, or Chinese characters, that none of the intent's examples has


def meant_in(topic: str, words: str) -> Meant | None:
    """`words` are tidied. None is plain talk."""
    if not words or len(words) > _MOST_CHARACTERS:
        return None
    examples, vocabulary = _learnt(topic, "zh" if has_han(words) else "en")
    for route in examples.routing(examples.by_wording.scores(words), LEAST_BY_WORDING).routes:
        return Meant(route.skill, [word for word in _words(words) if word not in vocabulary[route.skill]])
    return None


@cache
def _learnt(topic: str, language: str) -> tuple[Examples, dict[str, set[str]]]:
    table: dict[str, list[str]] = locales.table(f"{topic}.intents", language)
    labelled = [(CHAT if intent == _TALK else intent, intent, each) for intent in table for each in table[intent]]
    return Examples(labelled), {intent: set(_words(" ".join(table[intent]))) for intent in table}


def _words(text: str) -> list[str]:
    return [word[0].casefold().replace("’", "'").replace("'", "") for word in tokens(text)]
