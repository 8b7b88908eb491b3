"""Reading memories. A memory is a message, or a note: something derived from messages or given to the persona."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any, Literal, TypeVar, get_args

from sqlalchemy import ColumnElement, Connection, Row, Select, func, select

from voice_agent.storage.tables import memories, memory_recalls, memory_sources, messages, partitions

NoteKind = Literal["fact", "summary", "diary", "seed", "world"]
Kind = Literal["message", "fact", "summary", "diary", "seed", "world"]
Scope = Literal["general", "scenario", "episodic"]
# Whose words a fact is in: the user's, a model's, or those of a file or of the first release.
Origin = Literal["quote", "model", "given"]
# Why nothing is learned from a message. One is withheld if it holds words that the user has corrected or deleted in
# another memory. That mark is all that is kept of the retraction, so the words need not be.
Aside = Literal["withheld", "story", "roleplay"]
# How far learning has got with a message. One for "review" has its summary, but no model has looked at its facts. A
# "dismissed" one had a summary that the user deleted.
Progress = Literal["pending", "review", "done", "imported", "dismissed"] | Aside
T = TypeVar("T")

ASIDES: tuple[Aside, ...] = get_args(Aside)
USUAL_IMPORTANCE = 0.5
PERMANENT_USES = 5
_MOST_PARAMETERS = 900
_MOST_ANSWERS = 8  # to one message, in a group call


@dataclass(frozen=True)
class Item:
    id: str  # unique for a user and persona, across all kinds
    kind: Kind
    time: datetime
    text: str  # of a message, only what was heard
    role: str | None = None
    speaker: str | None = None
    conversation_id: str | None = None
    scope: Scope | None = None
    key: str | None = None  # of facts with the same key, the latest supersedes the others
    situation: tuple[str, ...] = ()  # words that bring up a scenario fact
    superseded: bool = False
    sources: tuple[str, ...] = ()  # the messages that a note was derived from
    importance: float = USUAL_IMPORTANCE  # 0 to 1
    pinned: bool = False
    uses: int = 0  # the replies that recalled it
    origin: Origin | None = None
    subjects: tuple[str, ...] = ()  # of a fact: the names of word lists in the locales' facts.toml
    expires: datetime | None = None  # when a plan is over
    corrected: datetime | None = None  # when the user last reworded a note
    shared: bool = False  # a fact that the user's other personas are told too
    aside: Aside | None = None

    @property
    def protected(self) -> bool:
        """Only the user can change it."""
        return self.pinned or self.corrected is not None

    @property
    def permanent(self) -> bool:
        """It does not sink in rank with time."""
        return self.pinned or self.uses >= PERMANENT_USES


def batches(values: Sequence[T], size: int = _MOST_PARAMETERS) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def time_of(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def on_shelf(user: str, persona: str) -> ColumnElement[bool]:
    return (
        memories.c.partition == select(partitions.c.seq).filter_by(user_id=user, persona_id=persona).scalar_subquery()
    )


def with_messages() -> Select[Any]:
    said = messages.c
    columns = said.role, said.speaker, said.conversation_id, said.text.label("said"), said.heard
    return select(memories, *columns).select_from(memories.outerjoin(messages))


def text_of(row: Row[Any]) -> str:
    return str(row.text if row.said is None else row.said[: row.heard].strip())


def load(connection: Connection, query: Select[Any]) -> dict[int, Item]:
    """By `seq`, in the order of the query, which is a narrowed `with_messages()`."""
    rows = connection.execute(query).all()
    sources = sources_of(connection, [row.seq for row in rows if row.kind != "message"])
    return {
        row.seq: Item(
            id=row.id,
            kind=row.kind,
            time=datetime.fromisoformat(row.time),
            text=text_of(row),
            role=row.role,
            speaker=row.speaker,
            conversation_id=row.conversation_id,
            scope=row.scope,
            key=row.key,
            situation=tuple(json.loads(row.situation or "[]")),
            superseded=row.superseded,
            sources=tuple(sources[row.seq]),
            importance=row.importance,
            pinned=row.pinned,
            uses=row.uses,
            origin=row.origin,
            subjects=tuple((row.subjects or "").split()),
            expires=time_of(row.expires),
            corrected=time_of(row.corrected),
            shared=row.shared,
            aside=row.digest if row.digest in ASIDES else None,
        )
        for row in rows
    }


def sources_of(connection: Connection, notes: Sequence[int]) -> dict[int, list[str]]:
    found: dict[int, list[str]] = defaultdict(list)
    query = select(memory_sources.c.note, memories.c.id).join(memories, memories.c.seq == memory_sources.c.source)
    for some in batches(notes):
        for note, id in connection.execute(
            query.where(memory_sources.c.note.in_(some)).order_by(memories.c.message_seq)
        ):
            found[note].append(id)
    return found


def by_seq(connection: Connection, seqs: Sequence[int]) -> dict[int, Item]:
    query = with_messages()
    return {
        seq: item
        for some in batches(seqs)
        for seq, item in load(connection, query.where(memories.c.seq.in_(some))).items()
    }


def by_id(connection: Connection, user: str, persona: str, ids: Sequence[str]) -> list[Item]:
    """Those that exist, in the order asked for."""
    query = with_messages().where(on_shelf(user, persona))
    found = {
        item.id: item
        for some in batches(ids)
        for item in load(connection, query.where(memories.c.id.in_(some))).values()
    }
    return [found[id] for id in ids if id in found]


@dataclass(frozen=True)
class Selection:
    kinds: Sequence[Kind] = ()  # none means all
    since: datetime | None = None
    until: datetime | None = None  # not included
    key: str | None = None
    pinned: bool | None = None
    superseded: bool | None = False  # None takes current facts and their history alike


def page(connection: Connection, user: str, persona: str, which: Selection, limit: int, offset: int) -> list[Item]:
    """Newest first."""
    order = memories.c.epoch.desc(), memories.c.message_seq.desc().nulls_last(), memories.c.seq.desc()
    seqs = select(memories.c.seq).where(on_shelf(user, persona), *_conditions(which)).order_by(*order)
    query = with_messages().where(memories.c.seq.in_(seqs.limit(limit).offset(offset))).order_by(*order)
    return list(load(connection, query).values())


def counts(connection: Connection, user: str, persona: str, which: Selection) -> dict[str, int]:
    query = select(memories.c.kind, func.count()).where(on_shelf(user, persona), *_conditions(which))
    return {row[0]: row[1] for row in connection.execute(query.group_by(memories.c.kind))}


def recalled_by(connection: Connection, user: str, persona: str, reply_id: str) -> list[Item]:
    partition = select(partitions.c.seq).filter_by(user_id=user, persona_id=persona).scalar_subquery()
    seqs = select(memory_recalls.c.memory).filter_by(partition=partition, reply_id=reply_id)
    query = with_messages().where(memories.c.seq.in_(seqs)).order_by(memories.c.epoch, memories.c.seq)
    return list(load(connection, query).values())


def derived_from(connection: Connection, user: str, persona: str, ids: Sequence[str]) -> list[Item]:
    """The notes that have one of these messages as a source."""
    query = select(memory_sources.c.note).join(memories, memories.c.seq == memory_sources.c.source)
    query = query.where(on_shelf(user, persona))
    notes = {seq for some in batches(ids) for seq in connection.scalars(query.where(memories.c.id.in_(some)))}
    return list(by_seq(connection, sorted(notes)).values())


def answers_to(connection: Connection, user: str, persona: str, id: str) -> list[Item]:
    """The replies between this message and the user's next."""
    ours = select(messages.c.id, messages.c.role).filter_by(user_id=user, persona_id=persona)
    position = select(messages.c.seq).filter_by(user_id=user, persona_id=persona, id=id).scalar_subquery()
    after = connection.execute(ours.where(messages.c.seq > position).order_by(messages.c.seq).limit(_MOST_ANSWERS))
    return by_id(connection, user, persona, [row.id for row in takewhile(lambda row: row.role != "user", after.all())])


def shared_with(connection: Connection, user: str, persona: str) -> Sequence[Row[str, int]]:
    """The current facts that the user's other personas share: each one's persona and `seq`."""
    others = partitions.c.user_id == user, partitions.c.persona_id != persona
    query = select(partitions.c.persona_id, memories.c.seq).join(memories)
    shared = query.where(*others, memories.c.shared, ~memories.c.superseded)
    return connection.execute(shared.order_by(memories.c.seq)).all()


def _conditions(which: Selection) -> Iterator[ColumnElement[bool]]:
    if which.kinds:
        yield memories.c.kind.in_(which.kinds)
    if which.since:
        yield memories.c.epoch >= which.since.timestamp()
    if which.until:
        yield memories.c.epoch < which.until.timestamp()
    for name in ("key", "pinned", "superseded"):
        if (value := getattr(which, name)) is not None:
            yield memories.c[name] == value
