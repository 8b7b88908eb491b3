"""How the user's words move a mood, by the nearest examples in `locales/*/feelings.toml`."""

import re
from collections.abc import Sequence
from functools import cache

from voice_agent import locales
from voice_agent.language import has_han
from voice_agent.nlu.classifier import Floats, Wording
from voice_agent.nlu.router import CHAT, Examples, Router
from voice_agent.nlu.words import any_of
from voice_agent.persona.life.mood import Effect

# By the kinds in the examples, gravest first. Of a message with several, the first here decides.
EFFECTS = {
    "hurt": Effect(emotion="sad", intensity=0.7, happiness=-5),
    "insult": Effect(emotion="angry", intensity=0.6, happiness=-4),
    "trouble": Effect(emotion="sad", intensity=0.5, happiness=-1),
    "triumph": Effect(emotion="excited", intensity=0.7, happiness=3),
    "surprise": Effect(emotion="surprised", intensity=0.5),
    "affection": Effect(emotion="happy", intensity=0.6, happiness=3),
    "gladness": Effect(emotion="happy", intensity=0.6, happiness=3),
    "thanks": Effect(emotion="happy", intensity=0.35, happiness=1),
}
# Of a longer message, the end is read.
MOST_SENTENCES, MOST_CHARACTERS = 6, 1000
# Plain talk has this share of its score. Its examples are the most varied, so it would otherwise win whenever in doubt.
TALK_WEIGHT = 0.7
_SENTENCE = re.compile(r"\w[^.!?。！？\n]*")
_FRAMING = frozenset(("you", "asking"))
_DENIAL_REACH, _HAN_DENIAL_REACH = 16, 3  # characters


class Sentiment(Router):
    """Its topics are emotions, and their intents the kinds of `EFFECTS`."""

    least_by_meaning, least_by_wording = 0.25, 0.4

    def examples(self, language: str) -> Examples:
        return _examples(language)

    async def effect_of(self, text: str) -> Effect:
        sentences = _SENTENCE.findall(text[-MOST_CHARACTERS:])[-MOST_SENTENCES:]
        routings = await self.route(sentences) if sentences else []
        kinds = {routing.routes[0].intent for routing in routings if routing.routes}
        return next((effect for kind, effect in EFFECTS.items() if kind in kinds), Effect())


class FeelingExamples(Examples):
    def totals(self, scores: Floats) -> dict[str, float]:
        totals = super().totals(scores)
        return totals | {CHAT: TALK_WEIGHT * totals[CHAT]}


class CuedWording(Wording):
    """Sentences are also alike if they have the same sorts of cue word, such as a denied word for gladness.

    That carries the examples over to other words where there is no embedder for the language.
    """

    def __init__(self, examples: Sequence[str]) -> None:
        super().__init__(examples)
        self._cues = Wording([_cues_in(text) for text in examples])

    def likeness(self, text: str) -> Floats:
        return (super().likeness(text) + self._cues.likeness(_cues_in(text))) / 2

    def of_example(self, index: int) -> Floats:
        return (super().of_example(index) + self._cues.of_example(index)) / 2


def _cues_in(text: str) -> str:
    """A denial counts only just before a cue, and "you" or a question only beside one."""
    sorts, pattern = _cue_words()
    cues: dict[str, None] = {}
    denied_to = -1
    for word in pattern.finditer(text):
        sort = sorts.get(_key(word[0]), "other")
        if sort == "denial":
            denied_to = word.end() + (_HAN_DENIAL_REACH if has_han(word[0]) else _DENIAL_REACH)
        elif sort != "other":
            cues[f"not{sort}" if word.start() <= denied_to and sort not in _FRAMING else sort] = None
    return " ".join(sorted(cues)) if cues.keys() - _FRAMING else ""


def _key(word: str) -> str:
    return re.sub("['’]", "", word.casefold())


@cache
def _cue_words() -> tuple[dict[str, str], re.Pattern[str]]:
    tables = (locales.table("feelings.cues", language) for language in locales.languages())
    sorts = {word: sort for table in tables for sort, words in table.items() for word in words}
    return {_key(word): sort for word, sort in sorts.items()}, re.compile(any_of(sorts), re.IGNORECASE)


@cache
def _examples(language: str) -> Examples:
    topics = {kind: effect.emotion for kind, effect in EFFECTS.items()}
    kinds = locales.table("feelings.kinds", language)
    labelled = [(topics.get(kind) or CHAT, kind, each) for kind, sentences in kinds.items() for each in sentences]
    return FeelingExamples(labelled, CuedWording)
