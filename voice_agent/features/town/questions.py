"""What a user's words ask about a resident's life, if anything. No I/O."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Literal, cast

from voice_agent import locales
from voice_agent.features.town.world import World
from voice_agent.language import has_han
from voice_agent.memory.periods import find_periods
from voice_agent.memory.query import read_query
from voice_agent.nlu.intents import meant_in
from voice_agent.nlu.tidying import tidy
from voice_agent.nlu.words import any_of, has, tokens, without
from voice_agent.storage.terms import fold, terms

Subject = Literal["day", "now", "plans", "weather", "neighbour", "topic"]
_READ = 400  # characters from the end of a message, where its question usually is
_MOST_TERMS = 16
_CLAUSES_READ = 3
_BESIDES = 5  # words; with more around it, a question is not plain


@dataclass(frozen=True)
class LifeQuestion:
    subject: Subject
    language: str
    periods: tuple[tuple[datetime, datetime], ...] = ()
    neighbour: str | None = None
    topics: frozenset[str] = frozenset()
    of_its_past: bool = False  # it plainly asks what happened to the resident, or in town
    plain: bool = False  # the message is that question and little else
    tomorrow: bool = False
    where: bool = False  # the neighbour is now


def parse_question(text: str, world: World, resident: str, now: datetime) -> LifeQuestion | None:
    """`now` is the town's."""
    folded, language = fold(text[-_READ:]).replace("’", "'"), "zh" if has_han(text) else "en"
    aware = now.replace(tzinfo=world.zone)
    named = {id: _named(member.persona.names, folded) for id, member in world.members.items()}
    neighbour = next((id for id, name in named.items() if name and id != resident), None)
    if own := named.get(resident):
        folded = folded.replace(own, "").strip(" ,，")
    periods_meant = locales.table("town.periods")
    dated = re.sub(any_of(periods_meant), lambda found: periods_meant[found[0]], folded)
    spans = [
        (datetime.fromtimestamp(start, world.zone), datetime.fromtimestamp(end, world.zone))
        for start, end in find_periods(dated, aware)[0]
        if start <= aware.timestamp()
    ]
    periods = tuple((start.replace(tzinfo=None), end.replace(tzinfo=None)) for start, end in spans)[:1]
    if not neighbour and (found := _subject(folded)):
        subject, clause = found
        plain = len(tokens(folded)) - len(tokens(clause)) <= _BESIDES
        return LifeQuestion(subject, language, periods, plain=plain, tomorrow=has(clause, "town.tomorrow"))
    query = read_query(folded.replace(named[neighbour] or "", " ") if neighbour else folded, aware)
    asks, of_you = query.asks or has(folded, "town.asking"), has(folded, "town.of_you")
    if not asks or (query.of_user and not of_you and not has(folded, "town.telling") and not neighbour):
        return None
    topics = frozenset(sorted(query.topics - _general())[:_MOST_TERMS])
    past = of_you and (query.of_the_past or bool(periods) or has(folded, "town.witnessing"))
    short = len(folded) <= (20 if language == "zh" else 60)
    if neighbour:
        where = not periods and has(folded, "town.where")
        plain = short and (past or where) and len(_units(topics)) <= 1
        return LifeQuestion("neighbour", language, periods, neighbour, topics, past, plain, where=where)
    return LifeQuestion("topic", language, periods, None, topics, past, short and past) if topics else None


def overlap(topics: Collection[str], found: Collection[str]) -> float:
    """The share of the question's words that are there. A Chinese character counts only within a pair that is."""
    units = _units(topics)
    shared = {term for term in topics if term in found}
    paired = {each for term in shared if has_han(term) and len(term) > 1 for each in term}
    met = {term for term in units & shared if not has_han(term) or term in paired or len(units) == 1}
    return len(met) / len(units) if units else 0


def _subject(folded: str) -> tuple[Subject, str] | None:
    """And the clause that asks about it, the last one first."""
    for clause in reversed([each for each in re.split("[,.!?;，。！？]", folded) if each.strip()][-_CLAUSES_READ:]):
        meant = meant_in("town", tidy(clause))
        others = {word[0] for word in tokens(without(clause, "town.times", "town.asides").replace("'", ""))}
        if meant and not others.intersection(meant.unknown):
            return cast(Subject, meant.intent), clause
    return None


def _units(topics: Collection[str]) -> set[str]:
    return {term for term in topics if len(term) == 1 or not has_han(term)}


def _named(names: Collection[str], folded: str) -> str | None:
    longest_first = sorted(map(fold, names), key=len, reverse=True)
    return next((name for name in longest_first if re.search(rf"(?<![a-z]){re.escape(name)}(?![a-z])", folded)), None)


@cache
def _general() -> frozenset[str]:
    return frozenset(terms(" ".join(locales.words("town.general"))))
