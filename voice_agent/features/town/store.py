"""The town's state and record. The `town` package says what is in each `body`. Times are the town's, with no zone."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Column, Connection, Float, Index, Integer, Table, Text, delete, insert, or_, select

from voice_agent.storage import memory_writer
from voice_agent.storage.items import on_shelf
from voice_agent.storage.tables import memories, metadata

# Residents remember as this user. No user's name can hold a control character.
OWNER = "\x01town"

# One row.
town_state = Table(
    "town_state",
    metadata,
    Column("version", Integer, nullable=False),
    Column("time", Text, nullable=False),
    Column("body", Text, nullable=False),
)

town_entries = Table(
    "town_entries",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("time", Text, nullable=False),
    Column("importance", Float, nullable=False),
    Column("terms", Text, nullable=False),  # with a space before and after each
    Column("body", Text, nullable=False),
    Index("ix_town_entries_time", "time"),
    sqlite_autoincrement=True,
)

# News that a persona has brought up with a user.
town_told = Table(
    "town_told",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("persona_id", Text, primary_key=True),
    Column("topic", Integer, primary_key=True),
    Column("time", Text, nullable=False),
)


class EntryRow(NamedTuple):
    seq: int
    terms: str
    body: str


def load_state(connection: Connection) -> tuple[int, str] | None:
    row = connection.execute(select(town_state.c.version, town_state.c.body)).first()
    return (row.version, row.body) if row else None


def state_time(connection: Connection) -> str | None:
    time: str | None = connection.scalar(select(town_state.c.time))
    return time


def save_state(connection: Connection, version: int, time: datetime, body: str) -> None:
    connection.execute(delete(town_state))
    connection.execute(insert(town_state).values(version=version, time=time.isoformat(), body=body))


def add_entries(connection: Connection, new: Sequence[tuple[datetime, float, Collection[str], str]]) -> None:
    rows = [
        {"time": time.isoformat(), "importance": importance, "terms": f" {' '.join(terms)} ", "body": body}
        for time, importance, terms, body in new
    ]
    if rows:
        connection.execute(insert(town_entries), rows)


def entries(
    connection: Connection,
    limit: int,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    after: int | None = None,
    least: float = 0,
    terms: Collection[str] = (),
) -> list[EntryRow]:
    """Oldest first: the first `limit` that follow the seq `after`, or without one the last. Each has one of `terms`."""
    column = town_entries.c
    query = select(column.seq, column.terms, column.body).where(column.importance >= least, column.seq > (after or 0))
    if since:
        query = query.where(column.time >= since.isoformat())
    if until:
        query = query.where(column.time < until.isoformat())
    if terms:
        query = query.where(or_(*(column.terms.contains(f" {term} ", autoescape=True) for term in terms)))
    rows = connection.execute(query.order_by(column.seq.desc() if after is None else column.seq).limit(limit))
    return sorted(EntryRow(*row) for row in rows)


def told(connection: Connection, user: str, persona: str) -> set[int]:
    return set(connection.scalars(select(town_told.c.topic).filter_by(user_id=user, persona_id=persona)))


def note_told(connection: Connection, user: str, persona: str, topic: int, time: datetime) -> None:
    if topic not in told(connection, user, persona):
        connection.execute(
            insert(town_told).values(user_id=user, persona_id=persona, topic=topic, time=time.isoformat())
        )


def remember(connection: Connection, persona: str, notes: Sequence[tuple[str, datetime, float, str]]) -> None:
    """Each is an id, an aware time, an importance and a text."""
    rows = [
        (memory_writer.row(id, "fact", time, text=text, scope="episodic", importance=importance), text)
        for id, time, importance, text in notes
    ]
    memory_writer.add(connection, memory_writer.claim(connection, OWNER, persona), rows)


def prune(connection: Connection, personas: Collection[str], before: datetime, below: float) -> None:
    """Drop what is older than the aware time `before` and less important than `below`."""
    time = before.replace(tzinfo=None).isoformat()
    connection.execute(delete(town_entries).where(town_entries.c.time < time, town_entries.c.importance < below))
    connection.execute(delete(town_told).where(town_told.c.time < time))
    stale = memories.c.kind == "fact", memories.c.epoch < before.timestamp(), memories.c.importance < below
    for persona in personas:
        if ids := connection.scalars(select(memories.c.id).where(on_shelf(OWNER, persona), *stale)).all():
            memory_writer.remove(connection, memory_writer.claim(connection, OWNER, persona), ids)
