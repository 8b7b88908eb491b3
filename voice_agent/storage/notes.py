"""Writing notes, and the record of which messages have been digested into them."""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import Connection, and_, or_, select

from voice_agent.storage import items, memory_writer
from voice_agent.storage.items import USUAL_IMPORTANCE, Item, NoteKind, Origin, Progress, Scope, on_shelf, with_messages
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
    origin: Origin = "given"
    subjects: Sequence[str] = ()
    expires: datetime | None = None
    retires: Sequence[str] = ()  # the ids of the facts that become its history


def add(
    connection: Connection,
    user: str,
    persona: str,
    notes: Sequence[Note],
    digested: Sequence[Message] = (),
    progress: Progress = "done",
) -> bool:
    read = [*digested, *(source for note in notes for source in note.sources)]
    found = items.by_id(connection, user, persona, [each.id for each in read])
    stored = {item.id: item.text for item in found if item.aside != "withheld"}
    if any(stored.get(each.id) != each.heard_text for each in read):
        return False
    partition = memory_writer.claim(connection, user, persona)
    seqs = memory_writer.seqs_of(connection, partition.seq, list(stored))
    for note in notes:
        if not (id := _stored_as(connection, partition.seq, note)):
            id = uuid.uuid4().hex
            fact = _fact_values(note) if note.kind == "fact" else {}
            row = memory_writer.row(
                id, note.kind, note.time, note.situation, text=note.text, importance=note.importance, **fact
            )
            (seq,) = memory_writer.add(connection, partition, [(row, note.text)])
            memory_writer.link(connection, seq, (seqs[source.id] for source in note.sources))
        if note.retires:
            _retire(connection, partition, *items.by_id(connection, user, persona, [id, *note.retires]))
    memory_writer.mark(connection, partition, [each.id for each in digested], progress)
    return True


def _fact_values(note: Note) -> memory_writer.Values:
    return {
        "scope": note.scope or "episodic",
        "key": note.key,
        "origin": note.origin,
        "subjects": " ".join(note.subjects) or None,
        "expires": note.expires.timestamp() if note.expires else None,
    }


def _retire(connection: Connection, partition: memory_writer.Partition, new: Item, *older: Item) -> None:
    """They get one key, so an old fact is believed again if the remark that retired it is forgotten."""
    if not (old := [fact for fact in older if not fact.protected and not fact.superseded and fact.id != new.id]):
        return
    keys = [fact.key for fact in (*old, new) if fact.key]
    facts = select(memories.c.seq).filter_by(partition=partition.seq, kind="fact")
    seqs = memory_writer.seqs_of(connection, partition.seq, [fact.id for fact in (new, *old)])
    history = connection.scalars(facts.where(memories.c.key.in_(keys))).all()
    key = keys[0] if keys else uuid.uuid4().hex
    memory_writer.change(connection, partition, [*seqs.values(), *history], key=key)
    # It is wanted wherever they were.
    scopes = {fact.scope for fact in (new, *old)}
    subjects = dict.fromkeys(each for fact in (new, *old) for each in fact.subjects if each != "plan" or fact is new)
    memory_writer.change(
        connection,
        partition,
        [seqs[new.id]],
        scope=next(scope for scope in get_args(Scope) if scope in scopes),
        subjects=" ".join(subjects) or None,
        shared=new.shared or any(fact.shared and fact.sources == new.sources for fact in old),
    )
    memory_writer.settle(connection, partition, [key])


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


def pending(connection: Connection, user: str, persona: str, limit: int, progress: Progress) -> list[Message]:
    query = select(messages).join(memories).where(on_shelf(user, persona), memories.c.digest == progress)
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


def _stored_as(connection: Connection, partition: int, note: Note) -> str | None:
    """The id of the same note from the same messages, or of a current fact that says no less.

    A fact that is said again is news if it was superseded, if it is a plan, or if a change has been told of since.
    """
    ours = with_messages().where(memories.c.partition == partition, memories.c.kind == note.kind)
    same = items.load(connection, ours.where(memories.c.text == note.text)).values()
    sources = {source.id for source in note.sources}
    for old in same:
        if set(old.sources) == sources:
            return old.id
    for old in same:
        if old.kind == "fact" and not old.superseded and not note.expires and not note.retires:
            since = and_(memories.c.epoch >= old.time.timestamp(), memories.c.id != old.id)
            told = or_(*map(memories.c.subjects.contains, ("change", *old.subjects)))
            if not connection.execute(ours.where(since, told).limit(1)).first():
                return old.id
    return None
