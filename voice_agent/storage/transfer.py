"""Memories whole, with all that is stored about them, for export and import."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, insert, select

from voice_agent.storage import items, memory_writer
from voice_agent.storage.items import ASIDES, Aside, Kind, Origin, Scope, batches, on_shelf, time_of, with_messages
from voice_agent.storage.tables import dismissed_notes, memories, memory_recalls, messages, partitions


@dataclass(frozen=True, slots=True)
class Record:
    """As `Item`, but a message has its whole text."""

    kind: Kind
    id: str
    time: datetime
    text: str
    role: str | None
    speaker: str | None
    conversation: str | None
    heard: int | None  # characters, unless all were
    recalled: tuple[str, ...]
    scope: Scope | None
    key: str | None
    situation: tuple[str, ...]
    sources: tuple[str, ...]
    importance: float
    pinned: bool
    uses: int
    last_used: datetime | None
    origin: Origin | None
    subjects: tuple[str, ...]
    expires: datetime | None
    corrected: datetime | None
    shared: bool
    aside: Aside | None
    line: int = 0  # in the file that it came from

    @property
    def heard_text(self) -> str:
        return self.text[: self.heard].strip()


def dismissed(connection: Connection, user: str, persona: str) -> list[str]:
    return sorted(
        connection.scalars(select(dismissed_notes.c.id).join(partitions).filter_by(user_id=user, persona_id=persona))
    )


def dump(connection: Connection, user: str, persona: str) -> Iterator[Record]:
    """Messages as they were said, then notes as they were made."""
    recalled: dict[str, list[str]] = defaultdict(list)
    query = select(memory_recalls.c.reply_id, memories.c.id).join(memories, memories.c.seq == memory_recalls.c.memory)
    for reply, id in connection.execute(query.where(on_shelf(user, persona)).order_by(memories.c.id)):
        recalled[reply].append(id)
    order = memories.c.message_seq.is_(None), memories.c.message_seq, memories.c.seq
    seqs = connection.scalars(select(memories.c.seq).where(on_shelf(user, persona)).order_by(*order)).all()
    for some in batches(seqs):
        rows = connection.execute(with_messages().where(memories.c.seq.in_(some)).order_by(*order)).all()
        sources = items.sources_of(connection, [row.seq for row in rows if row.kind != "message"])
        for row in rows:
            text = row.text if row.said is None else row.said
            yield Record(
                kind=row.kind,
                id=row.id,
                time=datetime.fromisoformat(row.time),
                text=text,
                role=row.role,
                speaker=row.speaker,
                conversation=row.conversation_id,
                heard=None if row.heard == len(text) else row.heard,
                recalled=tuple(recalled.get(row.id, ())),
                scope=row.scope,
                key=row.key,
                situation=tuple(json.loads(row.situation or "[]")),
                sources=tuple(sources.get(row.seq, ())),
                importance=row.importance,
                pinned=row.pinned,
                uses=row.uses,
                last_used=time_of(row.last_used),
                origin=row.origin,
                subjects=tuple((row.subjects or "").split()),
                expires=time_of(row.expires),
                corrected=time_of(row.corrected),
                shared=row.shared,
                aside=row.digest if row.digest in ASIDES else None,
            )


def stored_texts(
    connection: Connection, user: str, persona: str, ids: Sequence[str]
) -> dict[str, tuple[Kind, str, float]]:
    """The kind, text and time in seconds, by id."""
    query = with_messages().where(on_shelf(user, persona))
    rows = (row for some in batches(ids) for row in connection.execute(query.where(memories.c.id.in_(some))))
    return {row.id: (row.kind, items.text_of(row), row.epoch) for row in rows}


def latest_time(connection: Connection, user: str, persona: str) -> float | None:
    query = select(func.max(memories.c.epoch)).where(on_shelf(user, persona), memories.c.kind == "message")
    latest: float | None = connection.scalar(query)
    return latest


def add_messages(
    connection: Connection, user: str, persona: str, records: Sequence[Record], earlier: bool
) -> list[int]:
    """After all other messages or, if `earlier`, before them all, where they stay out of the working context."""
    partition = memory_writer.claim(connection, user, persona)
    if not (new := _missing(connection, partition, records)):
        return []
    owners = {"user_id": user, "persona_id": persona}
    first = min(connection.scalar(select(func.min(messages.c.seq))) or 0, 0) - len(new)
    rows = [
        owners
        | {"id": each.id, "conversation_id": each.conversation, "role": each.role, "speaker": each.speaker}
        | {
            "time": each.time.isoformat(),
            "text": each.text,
            "heard": len(each.text) if each.heard is None else each.heard,
        }
        | ({"seq": first + index} if earlier else {})
        for index, each in enumerate(new)
    ]
    connection.execute(insert(messages), rows)
    query = (
        select(messages.c.id, messages.c.seq).filter_by(**owners).where(messages.c.id.in_([each.id for each in new]))
    )
    seqs = {row.id: row.seq for row in connection.execute(query)}
    return memory_writer.add(
        connection,
        partition,
        [(_row(each, message_seq=seqs[each.id], digest=each.aside or "imported"), each.heard_text) for each in new],
    )


def add_notes(connection: Connection, user: str, persona: str, records: Sequence[Record]) -> list[int]:
    """A note is left out if one of its sources has been forgotten meanwhile."""
    partition = memory_writer.claim(connection, user, persona)
    sources = memory_writer.seqs_of(connection, partition.seq, list({id for each in records for id in each.sources}))
    new = [each for each in _missing(connection, partition, records) if sources.keys() >= set(each.sources)]
    seqs = memory_writer.add(connection, partition, [(_row(each, text=each.text), each.text) for each in new])
    for seq, each in zip(seqs, new, strict=True):
        memory_writer.link(connection, seq, (sources[id] for id in each.sources))
    return seqs


def add_recalls(connection: Connection, user: str, persona: str, replies: Sequence[Record]) -> None:
    partition = memory_writer.claim(connection, user, persona).seq
    seqs = memory_writer.seqs_of(connection, partition, list({id for each in replies for id in each.recalled}))
    query = select(memory_recalls.c.reply_id, memory_recalls.c.memory).filter_by(partition=partition)
    old = connection.execute(query.where(memory_recalls.c.reply_id.in_([each.id for each in replies])))
    new = {(each.id, seqs[id]) for each in replies for id in each.recalled if id in seqs} - {
        (row[0], row[1]) for row in old
    }
    if new:
        connection.execute(
            insert(memory_recalls), [{"partition": partition, "reply_id": id, "memory": seq} for id, seq in new]
        )


def add_dismissed(connection: Connection, user: str, persona: str, ids: Sequence[str]) -> None:
    if new := set(ids) - set(dismissed(connection, user, persona)):
        partition = memory_writer.claim(connection, user, persona).seq
        connection.execute(insert(dismissed_notes), [{"partition": partition, "id": id} for id in new])


def _missing(connection: Connection, partition: memory_writer.Partition, records: Sequence[Record]) -> list[Record]:
    stored = memory_writer.seqs_of(connection, partition.seq, [each.id for each in records])
    return [each for each in records if each.id not in stored]


def _row(record: Record, **more: object) -> memory_writer.Values:
    kept = {
        name: getattr(record, name) for name in ("scope", "key", "importance", "pinned", "uses", "origin", "shared")
    }
    times = {name: getattr(record, name) for name in ("last_used", "expires", "corrected")}
    kept |= {name: time and time.timestamp() for name, time in times.items()}
    kept |= {"subjects": " ".join(record.subjects) or None}
    return memory_writer.row(record.id, record.kind, record.time, record.situation, **kept, **more)
