"""Adding, rewording and removing memories. Every writer comes through here, so that these hold after each commit:

- the word index matches the text;
- no note outlives the words that it was derived from, unless the user has pinned or corrected it;
- of the facts with one key, all but the latest are superseded, with the same exception;
- the partition's counts tell readers in any process what has changed.
"""

import json
import time as clock
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, or_, select, update

from voice_agent.storage import terms, words
from voice_agent.storage.items import USUAL_IMPORTANCE, Kind, Progress, batches
from voice_agent.storage.tables import (
    dismissed_notes,
    memories,
    memory_recalls,
    memory_sources,
    memory_vectors,
    messages,
    partitions,
)

Values = dict[str, Any]
_OPTIONAL = "message_seq", "text", "scope", "key", "last_used", "digest", "subjects", "expires", "corrected"
_BLANK: Values = dict.fromkeys(_OPTIONAL) | {
    "shared": False,
    "superseded": False,
    "importance": USUAL_IMPORTANCE,
    "pinned": False,
    "uses": 0,
    "embedder": "",
}
_PROTECTED = or_(memories.c.pinned, memories.c.corrected.is_not(None))


@dataclass(frozen=True)
class Partition:
    """A partition that is being changed, and the revision that the change has."""

    seq: int
    revision: int


def claim(connection: Connection, user: str, persona: str) -> Partition:
    owners = {"user_id": user, "persona_id": persona}
    if old := connection.execute(select(partitions).filter_by(**owners)).first():
        connection.execute(update(partitions).filter_by(seq=old.seq).values(revision=old.revision + 1))
        return Partition(old.seq, old.revision + 1)
    connection.execute(insert(partitions).values(owners | {"revision": 1, "removals": 0}))
    return Partition(connection.scalars(select(partitions.c.seq).filter_by(**owners)).one(), 1)


def row(id: str, kind: Kind, time: datetime, situation: Sequence[str] = (), **values: Any) -> Values:
    listed = json.dumps(list(situation), ensure_ascii=False) if situation else None
    return (
        _BLANK
        | {"id": id, "kind": kind, "time": time.isoformat(), "epoch": time.timestamp(), "situation": listed}
        | {"origin": "given" if kind == "fact" else None}
        | values
    )


def seqs_of(connection: Connection, partition: int, ids: Sequence[str]) -> dict[str, int]:
    query = select(memories.c.id, memories.c.seq).filter_by(partition=partition)
    return {id: seq for some in batches(ids) for id, seq in connection.execute(query.where(memories.c.id.in_(some)))}


def add(connection: Connection, partition: Partition, new: Sequence[tuple[Values, str]]) -> list[int]:
    """Each is a `row` and the text to find it by."""
    if not new:
        return []
    indexed = [terms.terms(text) for _, text in new]
    ours = {"partition": partition.seq, "revision": partition.revision}
    rows: list[Values] = [
        values | ours | {"length": len(found), "traits": terms.traits(text)}
        for (values, text), found in zip(new, indexed, strict=True)
    ]
    connection.execute(insert(memories), rows)
    known = seqs_of(connection, partition.seq, [values["id"] for values in rows])
    seqs = [known[values["id"]] for values in rows]
    words.put(connection, partition.seq, list(zip(seqs, indexed, strict=True)))
    settle(connection, partition, {values["key"] for values in rows})
    return seqs


def link(connection: Connection, note: int, sources: Iterable[int]) -> None:
    if rows := [{"note": note, "source": source} for source in set(sources)]:
        connection.execute(insert(memory_sources), rows)


def change(connection: Connection, partition: Partition, seqs: Sequence[int], **values: Any) -> None:
    for some in batches(seqs):
        connection.execute(
            update(memories).where(memories.c.seq.in_(some)).values(revision=partition.revision, **values)
        )


def mark(connection: Connection, partition: Partition, ids: Sequence[str], progress: Progress) -> None:
    """For messages. One that is withheld stays so."""
    ours = update(memories).filter_by(partition=partition.seq).where(memories.c.digest != "withheld")
    for some in batches(ids):
        connection.execute(ours.where(memories.c.id.in_(some)).values(digest=progress, revision=partition.revision))


def put_up_for_review(connection: Connection, partition: Partition, id: str) -> None:
    """For a message that has been digested. An imported one is not, since that would be a burst of paid calls."""
    connection.execute(
        update(memories).filter_by(partition=partition.seq, id=id, digest="done").values(digest="review")
    )


def index(connection: Connection, partition: Partition, seq: int, text: str) -> None:
    found = terms.terms(text)
    change(connection, partition, [seq], length=len(found), traits=terms.traits(text))
    words.put(connection, partition.seq, [(seq, found)])


def reword(connection: Connection, partition: Partition, id: str, text: str) -> None:
    """Follow a memory's new text, which the caller has stored. A quote that is still in it stays."""
    seq = seqs_of(connection, partition.seq, [id])[id]
    outdated = or_(memories.c.kind != "fact", func.replace(text, memories.c.text, "") == text)
    _drop(connection, partition, _derived(connection, [seq], ~_PROTECTED, outdated), repend=True)
    index(connection, partition, seq, text)
    change(connection, partition, [seq], embedder="")
    mark(connection, partition, [id], "pending")
    connection.execute(delete(memory_vectors).filter_by(memory=seq))
    _count_removal(connection, partition)


def remove(connection: Connection, partition: Partition, ids: Sequence[str]) -> int:
    """Remove these and the notes that were derived from them. Returns how many went in all."""
    seqs = list(seqs_of(connection, partition.seq, ids).values())
    derived = list(set(_derived(connection, seqs)) - set(seqs))
    _drop(connection, partition, derived, repend=True)
    _drop(connection, partition, seqs, repend=False)  # a note that the user deletes is not to be made again
    return len(seqs) + len(derived)


def discard(connection: Connection, partition: Partition, notes: Sequence[str]) -> None:
    """Remove notes that are out of date. What is left of their sources is digested again."""
    _drop(connection, partition, list(seqs_of(connection, partition.seq, notes).values()), repend=True)


def detach(connection: Connection, partition: Partition, notes: Sequence[str], sources: Sequence[str]) -> None:
    """Let these notes outlive these messages."""
    links = delete(memory_sources).where(memory_sources.c.note.in_(seqs_of(connection, partition.seq, notes).values()))
    for some in batches(list(seqs_of(connection, partition.seq, sources).values())):
        connection.execute(links.where(memory_sources.c.source.in_(some)))


def remove_some(connection: Connection, partition: Partition, limit: int) -> int:
    """A step towards an empty partition. Notes go first, so that none is ever left without its sources."""
    query = select(memories.c.seq).filter_by(partition=partition.seq).limit(limit)
    seqs = connection.scalars(query.where(memories.c.kind != "message")).all() or connection.scalars(query).all()
    _drop(connection, partition, seqs, repend=False)
    if not seqs:
        connection.execute(delete(dismissed_notes).filter_by(partition=partition.seq))
    return len(seqs)


def _derived(connection: Connection, sources: Sequence[int], *conditions: ColumnElement[bool]) -> list[int]:
    query = select(memory_sources.c.note).join(memories, memories.c.seq == memory_sources.c.note).where(*conditions)
    return list(
        {
            note
            for some in batches(sources)
            for note in connection.scalars(query.where(memory_sources.c.source.in_(some)))
        }
    )


def _drop(connection: Connection, partition: Partition, seqs: Sequence[int], repend: bool) -> None:
    if not seqs:
        return
    keys: set[str | None] = set()
    orphans: set[int] = set()
    for some in batches(seqs):
        ours = memories.c.seq.in_(some)
        rows = connection.execute(select(memories.c.id, memories.c.key, memories.c.message_seq).where(ours)).all()
        keys |= {each.key for each in rows}
        if repend:
            orphans.update(connection.scalars(select(memory_sources.c.source).where(memory_sources.c.note.in_(some))))
        replies = memory_recalls.c.reply_id.in_([each.id for each in rows])
        connection.execute(delete(memory_recalls).where(memory_recalls.c.partition == partition.seq, replies))
        connection.execute(delete(memories).where(ours))
        connection.execute(delete(messages).where(messages.c.seq.in_([each.message_seq for each in rows])))
    words.drop(connection, seqs)
    _repend(connection, list(orphans))
    settle(connection, partition, keys)
    _count_removal(connection, partition)


def _count_removal(connection: Connection, partition: Partition) -> None:
    connection.execute(update(partitions).filter_by(seq=partition.seq).values(removals=partitions.c.removals + 1))


def _repend(connection: Connection, sources: Sequence[int]) -> None:
    """A message that a surviving summary covers would only be summarised twice."""
    note = memories.alias()
    covering = select(memory_sources).join(note, note.c.seq == memory_sources.c.note)
    covered = covering.where(memory_sources.c.source == memories.c.seq, note.c.kind == "summary").exists()
    for some in batches(sources):
        digested = memories.c.digest.in_(("review", "done", "imported"))
        connection.execute(
            update(memories).where(memories.c.seq.in_(some), digested, ~covered).values(digest="pending")
        )


def settle(connection: Connection, partition: Partition, keys: Collection[str | None]) -> None:
    """Decide which of the facts with each key is the latest. One that is dated in the future is as old as its row."""
    for key in filter(None, keys):
        query = select(*memories.c["seq", "epoch", "superseded"], _PROTECTED.label("protected"))
        ours = query.filter_by(partition=partition.seq, kind="fact", key=key)
        facts = connection.execute(ours.order_by(memories.c.seq)).all()
        now = clock.time()
        believable = [fact for fact in facts if fact.epoch <= now or fact is facts[-1]]
        latest = max(believable, key=lambda fact: (fact.epoch, fact.seq), default=None)
        for fact in facts:
            if fact.superseded != (superseded := fact is not latest and not fact.protected):
                change(connection, partition, [fact.seq], superseded=superseded)
