"""Which memories are still to be embedded, and storing their vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, func, insert, select, update

from voice_agent.storage.items import on_shelf, text_of, with_messages
from voice_agent.storage.tables import memories, memory_vectors, messages, partitions


@dataclass(frozen=True)
class Unread:
    seq: int
    speaker: str | None
    text: str


def embedders(connection: Connection) -> list[str]:
    """The names that memories are marked with, found by hopping along the index."""
    names: list[str] = []
    least = select(func.min(memories.c.embedder))
    while (name := connection.scalar(least.where(memories.c.embedder > (names[-1] if names else "")))) is not None:
        names.append(name)
    return names


def marked(connection: Connection, embedder: str, limit: int) -> list[Unread]:
    """The newest that this embedder read last. An empty name gives those that none has read."""
    query = with_messages().where(memories.c.embedder == embedder).order_by(memories.c.seq.desc()).limit(limit)
    return [Unread(row.seq, row.speaker, text_of(row)) for row in connection.execute(query)]


def unread(connection: Connection, seqs: Sequence[int], embedder: str) -> list[Unread]:
    rows = connection.execute(with_messages().where(memories.c.seq.in_(seqs)))
    return [Unread(row.seq, row.speaker, text_of(row)) for row in rows if row.embedder != embedder]


def store(connection: Connection, embedder: str, read: Sequence[tuple[Unread, bytes | None]]) -> None:
    """None is for a text that the embedder cannot read. A memory that has changed meanwhile is left for next time."""
    query = with_messages().where(memories.c.seq.in_([each.seq for each, _ in read]))
    current = {row.seq: row for row in connection.execute(query)}
    kept = {
        each.seq: vector for each, vector in read if each.seq in current and text_of(current[each.seq]) == each.text
    }
    if not kept:
        return
    changed = partitions.c.seq.in_({current[seq].partition for seq in kept})
    connection.execute(update(partitions).where(changed).values(revision=partitions.c.revision + 1))
    revision = select(partitions.c.revision).where(partitions.c.seq == memories.c.partition).scalar_subquery()
    connection.execute(update(memories).where(memories.c.seq.in_(kept)).values(embedder=embedder, revision=revision))
    connection.execute(delete(memory_vectors).where(memory_vectors.c.memory.in_(kept)))
    if rows := [{"memory": seq, "vector": vector} for seq, vector in kept.items() if vector]:
        connection.execute(insert(memory_vectors), rows)


def last_said(connection: Connection, limit: int) -> Sequence[str]:
    """The latest messages of all users, whose language decides which embedder is needed."""
    query = select(messages.c.text).filter_by(role="user").order_by(messages.c.seq.desc()).limit(limit)
    return connection.scalars(query).all()


def count_read(connection: Connection, user: str, persona: str, embedder: str) -> int:
    query = select(func.count()).where(on_shelf(user, persona), memories.c.embedder == embedder)
    return connection.scalars(query).one()
