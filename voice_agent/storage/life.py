"""Scenes and moods. These take a connection, so that a read and the write that follows it share a transaction.

Times are in UTC, because Python subtracts and compares two times in one zone by the wall clock.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any, Literal, TypeVar

from sqlalchemy import Connection, Select, Table, delete, insert, select, update

from voice_agent.storage.tables import moods, scene_changes, scene_events, scenes

MAX_CHANGES = 1000  # kept for each persona
_TIMES = ("as_of", "since", "time", "until")

Cause = Literal["schedule", "event", "event_end", "page", "api", "edit"]


@dataclass(frozen=True)
class Scene:
    as_of: datetime
    state: str
    since: datetime
    scheduled: str  # what the schedule last asked for, which a manual move or an event may be overriding
    note: str = ""  # from the event that set the state
    until: datetime | None = None  # when the running event ends
    resume: str | None = None  # the state to go to then


@dataclass(frozen=True)
class SceneEvent:
    id: str
    state: str
    time: datetime
    until: datetime | None = None
    note: str = ""


@dataclass(frozen=True)
class SceneChange:
    time: datetime
    previous: str
    state: str
    cause: Cause
    note: str = ""


@dataclass(frozen=True)
class Mood:
    as_of: datetime
    idle_seconds: int  # since the user last spoke or cared for it
    health: float
    energy: float
    hunger: float
    happiness: float
    resting: bool
    emotion: str  # the last one that it felt; the vitals take over as this fades
    intensity: float
    last_care: str | None  # a care action that the model has not been told of


_Record = TypeVar("_Record", Scene, SceneEvent, SceneChange, Mood)


def load_mood(connection: Connection, user: str, persona: str) -> Mood | None:
    query = select(moods).filter_by(user_id=user, persona_id=persona)
    return next(iter(_load(connection, Mood, query)), None)


def save_mood(connection: Connection, user: str, persona: str, mood: Mood) -> None:
    _save(connection, moods, _values(mood), user_id=user, persona_id=persona)


def load_scene(connection: Connection, persona: str) -> Scene | None:
    return next(iter(_load(connection, Scene, select(scenes).filter_by(persona_id=persona))), None)


def save_scene(connection: Connection, persona: str, scene: Scene, changes: Sequence[SceneChange]) -> None:
    _save(connection, scenes, _values(scene), persona_id=persona)
    if changes:
        connection.execute(insert(scene_changes), [_values(change) | {"persona_id": persona} for change in changes])
        seq, ours = scene_changes.c.seq, scene_changes.c.persona_id == persona
        last_unwanted = select(seq).where(ours).order_by(seq.desc()).offset(MAX_CHANGES).limit(1).scalar_subquery()
        connection.execute(delete(scene_changes).where(ours, seq <= last_unwanted))


def load_changes(connection: Connection, persona: str, limit: int) -> list[SceneChange]:
    """The latest ones, oldest first."""
    query = select(scene_changes).filter_by(persona_id=persona).order_by(scene_changes.c.seq.desc()).limit(limit)
    return _load(connection, SceneChange, query)[::-1]


def load_events(connection: Connection, persona: str) -> list[SceneEvent]:
    """Soonest first, and those at the same time in the order of queueing."""
    query = select(scene_events).filter_by(persona_id=persona).order_by(scene_events.c.seq)
    return sorted(_load(connection, SceneEvent, query), key=lambda event: event.time)


def add_event(connection: Connection, persona: str, event: SceneEvent) -> None:
    connection.execute(insert(scene_events).values(_values(event) | {"persona_id": persona}))


def remove_events(connection: Connection, persona: str, ids: Sequence[str]) -> int:
    query = delete(scene_events).filter_by(persona_id=persona).where(scene_events.c.id.in_(ids))
    return connection.execute(query).rowcount


def _load(connection: Connection, kind: type[_Record], query: Select[Any]) -> list[_Record]:
    def value(name: str, stored: Any) -> Any:
        return datetime.fromisoformat(stored) if stored and name in _TIMES else stored

    rows = connection.execute(query).mappings()
    return [kind(**{field.name: value(field.name, row[field.name]) for field in fields(kind)}) for row in rows]


def _values(record: _Record) -> dict[str, Any]:
    return {name: value.isoformat() if value and name in _TIMES else value for name, value in asdict(record).items()}


def _save(connection: Connection, table: Table, values: dict[str, Any], **key: str) -> None:
    if not connection.execute(update(table).filter_by(**key).values(values)).rowcount:
        connection.execute(insert(table).values(values | key))
