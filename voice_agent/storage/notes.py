"""Writing notes, and the record of which messages have been digested into them."""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, select

from voice_agent.storage import items, memory_writer
from voice_agent.storage.items import USUAL_IMPORTANCE, NoteKind, Scope, on_shelf, with_messages
from voice_agent.storage.messages import Message, message_of
from voice_agent.storage.tables import dismissed_notes, memories, messages, partitions

GivenKind = Literal["seed", "world"]


@dataclass(frozen=True)
class Note:
    """A note to be stored. `Item` says what the fields mean."""

    kind: NoteKind
    text: str
    time: datetime  # when its last source was said; this, not the order of storing, decides which fact is newer
    sources: Sequence[Message] = ()  # as they were when it was derived
    scope: Scope | None = None
    key: str | None = None
    situation: Sequence[str] = ()
    importance: float = USUAL_IMPORTANCE


def add(
    connection: Connection,
    user: str,
    persona: str,
    notes: Sequence[Note],
    digested: Sequence[Message],
    replace: Sequence[str],
) -> bool:
    read = [*digested, *(source for note in notes for source in note.sources)]
    stored = {item.id: item.text for item in items.by_id(connection, user, persona, [each.id for each in read])}
    if any(stored.get(each.id) != each.heard_text for each in read):
        return False
    partition = memory_writer.claim(connection, user, persona)
    memory_writer.remove(connection, partition, replace)
    seqs = memory_writer.seqs_of(connection, partition.seq, list(stored))
    for note in notes:
        if _is_stored(connection, partition.seq, note):
            continue
        fact = {"scope": note.scope or "episodic", "key": note.key} if note.kind == "fact" else {}
        row = memory_writer.row(
            uuid.uuid4().hex, note.kind, note.time, note.situation, text=note.text, importance=note.importance, **fact
        )
        (seq,) = memory_writer.add(connection, partition, [(row, note.text)])
        memory_writer.link(connection, seq, (seqs[source.id] for source in note.sources))
    memory_writer.change(connection, partition, [seqs[each.id] for each in digested], digest="done")
    return True


def load_given(
    connection: Connection, user: str, persona: str, kind: GivenKind, texts: Sequence[str], now: datetime
) -> int:
    """A given note's id is a hash of its first text, so it is still recognised once the user has corrected it."""
    wanted = {
        f"{kind}-{hashlib.sha256(text.encode()).hexdigest()[:24]}": text for text in map(str.strip, texts) if text
    }
    stored = set(connection.scalars(select(memories.c.id).where(on_shelf(user, persona), memories.c.kind == kind)))
    dismissed = select(dismissed_notes.c.id).join(partitions).filter_by(user_id=user, persona_id=persona)
    known = stored | set(connection.scalars(dismissed))
    new = [(memory_writer.row(id, kind, now, text=text), text) for id, text in wanted.items() if id not in known]
    gone = [id for id in stored - wanted.keys() if id.startswith(f"{kind}-")]
    if new or gone:
        partition = memory_writer.claim(connection, user, persona)
        memory_writer.remove(connection, partition, gone)
        memory_writer.add(connection, partition, new)
    return len(new)


def pending(connection: Connection, user: str, persona: str, limit: int) -> list[Message]:
    query = select(messages).join(memories).where(on_shelf(user, persona), memories.c.digest == "pending")
    rows = connection.execute(query.order_by(memories.c.message_seq).limit(limit)).mappings()
    return list(map(message_of, rows))


def said(connection: Connection, user: str, persona: str, ids: Sequence[str]) -> list[Message]:
    query = with_messages().where(on_shelf(user, persona), memories.c.kind == "message")
    rows = [row for some in items.batches(ids) for row in connection.execute(query.where(memories.c.id.in_(some)))]
    return [
        Message(
            row.id, row.conversation_id, row.role, row.speaker, datetime.fromisoformat(row.time), row.said, row.heard
        )
        for row in sorted(rows, key=lambda row: row.message_seq)
    ]


def owners(connection: Connection) -> list[tuple[str, str]]:
    held = select(memories).where(memories.c.partition == partitions.c.seq)
    query = select(partitions).where(held.exists())
    return [(row.user_id, row.persona_id) for row in connection.execute(query)]


def _is_stored(connection: Connection, partition: int, note: Note) -> bool:
    """From the same messages, or as a current fact. A superseded fact that is said again is news."""
    same = items.load(
        connection,
        with_messages().where(
            memories.c.partition == partition, memories.c.kind == note.kind, memories.c.text == note.text
        ),
    )
    sources = {source.id for source in note.sources}
    return any(set(old.sources) == sources or (old.kind == "fact" and not old.superseded) for old in same.values())
