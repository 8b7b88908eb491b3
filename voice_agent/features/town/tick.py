"""One tick's working space: what comes in from outside, and what the tick gives rise to."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, TypeVar

from voice_agent.features.town.state import NOTABLE, Entry, EntryKind, TownState
from voice_agent.features.town.words import Part, Text, say
from voice_agent.features.town.world import World, checksum, seeded_rng

T = TypeVar("T")
MOST_FRESH, MOST_KNOWN, MOST_RECENT = 16, 120, 120
ChoreKind = Literal["tend", "check_in", "bounties", "work", "meal", "market", "project"]


@dataclass(frozen=True)
class Chore:
    """Something for the ledger to do."""

    kind: ChoreKind
    resident: str = ""
    good: str | None = None


@dataclass(frozen=True)
class PendingChoice:
    """Something that a model could decide. The routine has decided it too, so no answer is ever needed."""

    id: int
    kind: Literal["plan", "react", "talk"]
    resident: str
    importance: float
    deadline: datetime
    situation: Text
    options: Sequence[Text] = ()
    entry: Entry | None = None  # a talk's


@dataclass(frozen=True)
class Decision:
    """A model's, once it has been checked."""

    choices: Sequence[int] = ()  # indexes of a pending choice's options
    lines: Sequence[str] = ()
    language: str = "en"


@dataclass(frozen=True)
class TickInput:
    answers: Mapping[int, Decision] = field(default_factory=dict)
    scenes: Mapping[str, str] = field(default_factory=dict)  # those that are not as the schedule has them
    confidences: Mapping[str, str] = field(default_factory=dict)  # by resident, a memory that it may pass on


@dataclass
class Tick:
    world: World
    state: TownState
    outside: TickInput = field(default_factory=TickInput)
    entries: list[Entry] = field(default_factory=list)
    chores: list[Chore] = field(default_factory=list)
    pending_choices: list[PendingChoice] = field(default_factory=list)

    @property
    def now(self) -> datetime:
        return self.state.time

    def seeded_rng(self, *purpose: object) -> random.Random:
        return seeded_rng(self.state.seed, self.now, *purpose)

    def name(self, resident: str) -> Text:
        return self.world.members[resident].name

    def draft(self, kind: EntryKind, text: Text, importance: float, **details: Any) -> Entry:
        return Entry(self.state.next_id(), self.now, kind, text, importance, **details)

    def record(self, entry: Entry) -> Entry:
        self.entries.append(entry)
        for resident in entry.own:
            if entry.importance >= NOTABLE:
                self.learn(resident, entry)
        return entry

    def did(self, resident: str, kind: EntryKind, deed: Part, importance: float, **details: Any) -> Entry:
        """`deed` has no subject."""
        text = say("{who} {deed}", "{who}{deed}", who=self.name(resident), deed=deed)
        details = {"place": self.state.residents[resident].place} | details
        return self.record(self.draft(kind, text, importance, own={resident: mine(deed)}, **details))

    def learn(self, resident: str, entry: Entry) -> None:
        if not (mind := self.state.residents.get(resident)):
            return
        brief = replace(entry, lines=[])
        mind.fresh = [*(each for each in mind.fresh if each.topic != entry.topic), brief][-MOST_FRESH:]
        mind.known = [*mind.known, entry.topic][-MOST_KNOWN:]

    def warm(self, resident: str, other: str, change: float) -> None:
        """The fonder they are, the less a good moment adds."""
        if (mind := self.state.residents.get(resident)) and other in mind.fondness:
            old = mind.fondness[other]
            mind.fondness[other] = round(max(-1.0, old + change * (1 - max(old, 0) if change > 0 else 1)), 4)

    def unworn(self, resident: str, rng: random.Random, choices: Mapping[str, T], insist: bool = True) -> T | None:
        """One whose text the resident has not used lately; else the stalest, or unless `insist` none."""
        mind = self.state.residents[resident]
        age = {text: mind.recent.index(mark) if (mark := checksum(text)) in mind.recent else -1 for text in choices}
        if not choices or (not insist and -1 not in age.values()):
            return None
        text = rng.choice([text for text in choices if age[text] == min(age.values())])
        mind.recent = [*(mark for mark in mind.recent if mark != checksum(text)), checksum(text)][-MOST_RECENT:]
        return choices[text]


def mine(deed: Part) -> Text:
    return say("I {deed}", "我{deed}", deed=deed)


def as_known_by(entry: Entry, resident: str) -> Text:
    return entry.own.get(resident, entry.text)
