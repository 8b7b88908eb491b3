"""Which of a model's changes to the facts the user's words bear out. No I/O."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from voice_agent.memory.learning import facts
from voice_agent.memory.learning.support import claimed, negative, states
from voice_agent.memory.learning.terms import length, particulars, terms
from voice_agent.memory.subjects import CHANGE, SAFETY, SINGULAR, keywords
from voice_agent.nlu.words import has, pattern
from voice_agent.storage.items import Item, Scope
from voice_agent.storage.messages import Message
from voice_agent.storage.notes import Note

MOST_ADDED = 5
_AN_EVENT = re.compile(r"the user (?:\w+ed|went|had|was)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Claim:
    """A fact as a model wrote it."""

    text: str
    scope: Scope
    cues: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Statement:
    text: str
    source: Message
    place: int  # among the stretch's statements

    @cached_property
    def quote(self) -> Note:
        return facts.fact(self.text, self.source, "quote")

    @property
    def revises(self) -> bool:
        return CHANGE in self.quote.subjects or negative(self.text)

    def bears_on(self, text: str, subjects: Sequence[str]) -> bool:
        shared = sum(keywords(text).get(term, 0) for term in keywords(self.text))
        return shared > 0.5 or bool(SINGULAR.intersection(subjects, self.quote.subjects))


class Review:
    """A model may be as small as any, so nothing is done on its word alone."""

    def __init__(self, stretch: Sequence[Message], known: Sequence[Item]) -> None:
        said = [(text, each) for each in stretch if each.role == "user" for text in facts.statements(each.heard_text)]
        self._said = [_Statement(text, source, place) for place, (text, source) in enumerate(said)]
        self._names = [each.speaker for each in stretch]
        self._known = known
        self._retiring: dict[_Statement, list[Item]] = {}
        self._added: dict[str, Note] = {}

    @property
    def notes(self) -> tuple[Note, ...]:
        """What retires a fact is kept in the user's words, which cannot be wrong about what changed."""
        changes = (replace(said.quote, retires=[each.id for each in old]) for said, old in self._retiring.items())
        return *changes, *self._added.values()

    def retire(self, fact: Item, because: str) -> None:
        """`because` is meant to be the user's words."""
        wanted = terms(because)
        later = [each for each in self._said if self._after(each, fact) and length(each.text) <= facts.FACT_WORDS]
        said = max(reversed(later), key=lambda each: len(wanted & terms(each.text)), default=None)
        if said and wanted and 2 * len(wanted & terms(said.text)) >= len(wanted) and self._ends(said, fact):
            self._retiring.setdefault(said, []).append(fact)

    def add(self, claim: Claim) -> None:
        said = next((each for each in reversed(self._said) if states(each.text, claim.text, self._names)), None)
        if said is None:
            # "The user no longer works at the mill" has its words from an older fact and from the remark that ends it.
            for fact in self._known if negative(claim.text) or has(claim.text, "facts.change") else ():
                for each in self._said:
                    if (
                        each.revises
                        and claimed(claim.text) & terms(fact.text)
                        and each.bears_on(fact.text, fact.subjects)
                    ):
                        self.retire(fact, each.text)
            return
        if self._overtaken(said) or len(self._added) == MOST_ADDED or (said.revises and said in self._retiring):
            return
        quote = next((each for each in self._known if each.text == said.text), None)
        if quote and (quote.protected or quote.expires or not _says_all(claim.text, said.text)):
            return
        scope = "episodic" if _AN_EVENT.match(claim.text) and claim.scope == "general" else claim.scope
        note = facts.fact(claim.text, said.source, "model", scope)
        self._added[claim.text] = replace(note, situation=claim.cues, retires=[quote.id] if quote else [])

    def overtaken(self, sentence: str) -> bool:
        """Whether a sentence of a summary rests on a statement that the user went on to revise."""
        wanted = claimed(sentence)
        revises = negative(sentence) or has(sentence, "facts.change")
        # "I live in Leeds" and "I don't live in Leeds" have the same terms.
        fitting = [(len(wanted & terms(each.text)), each.revises == revises, each.place) for each in self._said]
        shared, _, place = max(fitting, default=(0, False, 0))
        return bool(shared) and self._overtaken(self._said[place])

    def _overtaken(self, said: _Statement) -> bool:
        subjects = set(said.quote.subjects)
        return any(
            each.bears_on(said.text, said.quote.subjects) and (each.revises or subjects & set(each.quote.subjects))
            for each in self._said[said.place + 1 :]
        )

    def _ends(self, said: _Statement, fact: Item) -> bool:
        """Whether the remark could make the fact untrue."""
        if fact.protected or len(SINGULAR.intersection(fact.subjects) - set(said.quote.subjects)) > 1:
            return False
        if SAFETY in fact.subjects:
            return said.revises and SAFETY in said.quote.subjects and claimed(fact.text) <= terms(said.text)
        if said.bears_on(fact.text, fact.subjects):
            return said.revises or bool(particulars(said.text) - terms(fact.text))
        # With no word in common, the model is believed only of a remark that can be about nothing else.
        elsewhere = any(said.bears_on(each.text, each.subjects) for each in self._known if self._after(said, each))
        return said.revises and not elsewhere and said not in self._retiring and "name" not in fact.subjects

    def _after(self, said: _Statement, fact: Item) -> bool:
        if own := [each.place for each in self._said if each.source.id in fact.sources]:
            return said.place > next((each.place for each in self._said if each.text == fact.text), own[-1])
        # One that is dated in the future was really said before.
        return not said.source.time.timestamp() < fact.time.timestamp() <= time.time()


def _says_all(claim: str, said: str) -> bool:
    """A restatement takes a quote's place only if it loses nothing."""
    marks = pattern("facts.change").findall(said)
    return terms(said) <= terms(claim) and all(each.casefold() in claim.casefold() for each in marks)
