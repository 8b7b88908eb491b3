"""The town in the database: moving it on, keeping what happened, and reading that back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection

from voice_agent.errors import VoiceAgentError
from voice_agent.features.economy import Deed
from voice_agent.features.town import chores, living
from voice_agent.features.town import store as store
from voice_agent.features.town.state import NOTABLE, TICK, VERSION, Entry, TownState
from voice_agent.features.town.tick import PendingChoice, TickInput
from voice_agent.features.town.words import LANGUAGES, sentence
from voice_agent.features.town.world import World
from voice_agent.memory.learning import LearningMemory
from voice_agent.memory.learning.terms import sentences
from voice_agent.persona.macros import expand_for_speech, names_for
from voice_agent.storage.terms import terms

# After so many days, what is less important than this is dropped from the record and from memory.
KEPT = ((14, NOTABLE), (60, 0.7), (365, 2.0))
MEMORY_PREFIX = "town-"
_LEAST_REMEMBERED = 0.4
_MOST_BACKSTORY = 40  # sentences


@dataclass
class TickResults:
    """What some ticks gave rise to."""

    entries: list[Entry] = field(default_factory=list)
    deeds: list[Deed] = field(default_factory=list)
    pending_choices: list[PendingChoice] = field(default_factory=list)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _dump(value: TownState | Entry) -> str:
    kind: type = type(value)
    return _adapter(kind).dump_json(value, exclude_defaults=True).decode()


def midnight(tick: datetime) -> datetime:
    return datetime.combine(tick.date(), time())


def found(seed: int, start: datetime) -> TownState:
    return TownState(seed, start - TICK, start.date())


def load(connection: Connection) -> TownState | None:
    if not (stored := store.load_state(connection)):
        return None
    if stored[0] > VERSION:
        raise VoiceAgentError("The town was saved by a newer voice-agent. Upgrade to open it.", "storage")
    try:
        state: TownState = _adapter(TownState).validate_json(stored[1])
    except ValidationError as error:
        raise VoiceAgentError("The town's state in the database is damaged.", "storage") from error
    return state


def entry_of(found: store.EntryRow) -> Entry:
    entry: Entry = _adapter(Entry).validate_json(found.body)
    return entry


def between(
    connection: Connection, since: datetime, until: datetime, least: float = 0, limit: int = 2000
) -> list[Entry]:
    rows = store.entries(connection, limit, since=since, until=until, least=least)
    return sorted(map(entry_of, rows), key=lambda entry: entry.time)


def live(
    connection: Connection, world: World, state: TownState, ticks: int, outside: TickInput, to_dilemma: bool = False
) -> TickResults:
    """Move `state` on and store it. The ledger, the record and the memories change in the same transaction.

    With `to_dilemma`, it stops early at one.
    """
    stretch, day = TickResults(), state.day
    for _ in range(ticks):
        tick = living.step(world, state, outside)
        stretch.deeds += chores.run(connection, tick)
        stretch.entries += tick.entries
        stretch.pending_choices += tick.pending_choices
        if to_dilemma and tick.pending_choices:
            break
    store.save_state(connection, VERSION, state.time, _dump(state))
    store.add_entries(connection, [(e.time, e.importance, _terms(e), _dump(e)) for e in stretch.entries])
    _remember(connection, world, stretch.entries)
    for days, below in KEPT if state.day != day else ():
        store.prune(connection, world.members, state.time.replace(tzinfo=world.zone) - timedelta(days=days), below)
    return stretch


def remove_resident(connection: Connection, resident: str) -> None:
    """So that a newcomer with that id is a stranger to all."""
    if state := load(connection):
        state.residents.pop(resident, None)
        state.talks = [talk for talk in state.talks if resident not in talk.entry.own]
        for mind in state.residents.values():
            mind.fondness.pop(resident, None)
            mind.met.pop(resident, None)
            mind.cross_with = [other for other in mind.cross_with if other != resident]
        store.save_state(connection, VERSION, state.time, _dump(state))


async def seed_memories(memory: LearningMemory, world: World, knowledge: Sequence[str] = ()) -> None:
    for member in world.members.values():
        persona, names = member.persona, names_for(member.persona, None)
        past = [*sentences(persona.backstory)[:_MOST_BACKSTORY], *persona.memories]
        await memory.load_given(store.OWNER, member.id, "seed", [expand_for_speech(each, names) for each in past])
        await memory.load_given(store.OWNER, member.id, "world", [*world.layout.rules, *knowledge])


def _terms(entry: Entry) -> list[str]:
    return sorted(set(terms(" ".join(entry.text.values()))))


def _remember(connection: Connection, world: World, entries: Sequence[Entry]) -> None:
    notes: dict[str, list[tuple[str, datetime, float, str]]] = defaultdict(list)
    for entry in (entry for entry in entries if entry.importance >= _LEAST_REMEMBERED):
        for resident, text in entry.own.items():
            when = entry.time.replace(tzinfo=world.zone)
            notes[resident] += [
                (f"{MEMORY_PREFIX}{entry.id}-{language}", when, entry.importance, sentence(text[language]))
                for language in LANGUAGES
            ]
    for resident, new in notes.items():
        store.remember(connection, resident, new)
