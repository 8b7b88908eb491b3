"""A request as a row of words, each with its classes from reminders.toml, in which a whole time is one word."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from voice_agent import locales
from voice_agent.nlu.grammar import Lexicon
from voice_agent.nlu.sounds import Likeness, likeness
from voice_agent.nlu.times import Phrase, times_in
from voice_agent.nlu.words import PUNCTUATION
from voice_agent.storage.terms import fold

_TRADITIONAL = re.compile("[後鐘點個時週禮號兩計鬧設麼還幫請記別刪訂訴]")
_WIDE = {code: code - 0xFEE0 for code in map(ord, "０１２３４５６７８９．")}
ASKING = ("remind", "wake", "tell", "call")
ANCHORS = (*ASKING, "kind", "kinds")
# These classes tell something about a word, but do not account for it.
_CONTENT = {"person", "doubt", "unread", "question", "intent", "dismiss", "memory", "told", "span", "except", "self"}
_CONTENT |= {"retracting", "recall"}


@dataclass(frozen=True, eq=False)
class Word:
    """A `time` is surely one, and a `maybe` may be. Either has a `phrase`. No list has a plain `word`."""

    text: str
    space: str  # that came before it
    classes: Mapping[str, Any]
    phrase: Phrase | None = None

    def of(self, *names: str) -> bool:
        return any(name in self.classes for name in names)

    @property
    def content(self) -> bool:
        """Whether it can be no part of a request's frame."""
        return self.of("word") or self.classes.keys() <= _CONTENT


def words_of(text: str) -> list[Word]:
    text = text.translate(_WIDE)
    text = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    text = fold(text) if _TRADITIONAL.search(text) else text
    tokens = _lexicon().tokens(text)
    spans: list[tuple[int, int, Mapping[str, Any], Phrase | None]] = []
    for phrase in times_in(text):
        # "One" in "the last one" is no time, nor is "a second" in "a second timer", nor 几分钟 in 还剩几分钟.
        classes = _OWN if phrase.weak or not text[phrase.start].isascii() else {"a"}
        if not any(
            each.start <= phrase.start and each.end >= phrase.end and each.classes.keys() & classes for each in tokens
        ):
            spans.append((phrase.start, phrase.end, {"maybe" if phrase.weak else "time": ""}, phrase))
    edges = [0, *(edge for start, end, *_ in spans for edge in (start, end)), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        for token in _lexicon().tokens(text[start:end]):
            own = token.classes if token.classes.keys() - _NUMERALS else {**token.classes, "word": ""}
            spans.append((start + token.start, start + token.end, own, None))
    spans.sort(key=lambda span: span[0])
    ends = [0, *(end for _, end, *_ in spans)]
    return [
        Word(text[start:end], text[before:start], classes, phrase)
        for (start, end, classes, phrase), before in zip(spans, ends, strict=False)
    ]


_OWN = {"another", "a", "one", "nth", "glue", "how_long", "verb", "last", "next"}
_NUMERALS = {"num", "nth", "hh", "mm", "digits", "yyyy", "han", "hhmm", "slashed", "iso"}


def text_of(words: Iterable[Word]) -> str:
    text = "".join(word.space + word.text for word in words)
    return re.sub(r"\s*([,，])(?:\s*[,，])*", r"\1", text).strip(PUNCTUATION)


def first(words: Sequence[Word], *names: str) -> int | None:
    return next((at for at, word in enumerate(words) if word.of(*names)), None)


def has(words: Iterable[Word], *names: str) -> bool:
    return any(word.of(*names) for word in words)


def has_class(text: str, name: str) -> bool:
    """Whether a word of this class is inside the text of a time, as "more" is in "five more minutes"."""
    return any(name in token.classes for token in _lexicon().tokens(text))


def by_sound(words: Sequence[Word], intent: str) -> list[Word]:
    """With a first word that no list has taken for a verb that sounds like it: "council the timer".

    Before "a timer for five minutes" it can hardly be any but "set", if the router thinks so too.
    """
    if len(words) > 2 and words[0].of("word") and words[1].of("a", "the", "all", "time") and words[0].text.isascii():
        verbs = locales.table("reminders.classes", "en")["verb"]
        fits = {verb: likeness(verbs[verb][0], words[0].text.casefold()) for verb in ("set", "cancel", "pause", "add")}
        if intent == "set" and words[1].of("a") and has(words, "time"):
            fits["set"] = Likeness.SAME
        if fits[best := max(fits, key=fits.__getitem__)] >= Likeness.LOOSE:
            return [replace(words[0], classes={"verb": best}), *words[1:]]
    return list(words)


@cache
def _lexicon() -> Lexicon:
    return Lexicon(locales.table("reminders.classes", language) for language in locales.languages())
