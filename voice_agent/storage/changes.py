"""What a reader needs to keep its copy of a partition current. No text is in it."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, and_, case, func, select

from voice_agent.storage.tables import memories, memory_sources, memory_vectors, messages, partitions

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Version:
    partition: int
    revision: int
    removals: int


def version(connection: Connection, user: str, persona: str) -> Version | None:
    query = select(partitions.c.seq, partitions.c.revision, partitions.c.removals).filter_by(
        user_id=user, persona_id=persona
    )
    return Version(*row) if (row := connection.execute(query).first()) else None


def versions(connection: Connection, seqs: Collection[int]) -> set[Version]:
    query = select(partitions.c.seq, partitions.c.revision, partitions.c.removals).where(partitions.c.seq.in_(seqs))
    return {Version(*row) for row in connection.execute(query)}


def since(
    connection: Connection, partition: int, revision: int, embedder: str
) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """The memories added or changed after that revision, in no order, with their vectors from this embedder."""
    ours, said = memories.c, messages.c
    readable = and_(memory_vectors.c.memory == ours.seq, ours.embedder == embedder)
    source = select(func.max(memory_sources.c.source)).where(memory_sources.c.note == ours.seq).scalar_subquery()
    query = select(
        *ours["seq", "kind", "epoch", "scope", "situation", "superseded", "importance", "pinned", "uses"],
        *ours["length", "traits", "digest", "subjects", "origin", "corrected"],
        func.coalesce(ours.expires, math.inf).label("expires"),
        case((ours.kind == "fact", func.coalesce(source, 0)), else_=0).label("source"),
        func.coalesce(ours.message_seq, 0).label("order"),
        func.coalesce(ours.last_used, ours.epoch).label("touched"),
        *said["role", "speaker", "conversation_id"],
        memory_vectors.c.vector,
    ).select_from(memories.outerjoin(messages).outerjoin(memory_vectors, readable))
    return connection.execute(query.where(ours.partition == partition, ours.revision > revision)).partitions(
        _ROWS_AT_ONCE
    )


def last_spoken_to(connection: Connection) -> tuple[str, str] | None:
    query = select(messages.c.user_id, messages.c.persona_id).order_by(messages.c.seq.desc()).limit(1)
    return (row.user_id, row.persona_id) if (row := connection.execute(query).first()) else None
