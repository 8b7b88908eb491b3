"""Where else the words of a message are stored: in other personas' copies of it, and in what was derived from it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, and_, func, literal, select

from voice_agent.storage import items
from voice_agent.storage.messages import OVERHEARD, Message
from voice_agent.storage.tables import memories, memory_recalls, memory_sources, messages, partitions


class MessagePlace(NamedTuple):
    memory: int  # its row in the word index
    id: str
    role: str


def copies(connection: Connection, user: str, persona: str, ids: Sequence[str] | None) -> dict[str, set[str]]:
    """By persona, what the others in a group call stored of these messages, or of all for None.

    A copy has the same id and time, but is in its hearer's own conversation. A message that was imported into two
    personas keeps its conversation, so it is no copy.
    """
    ours, theirs = messages.alias(), messages.alias()
    plain = func.replace(ours.c.id, OVERHEARD, "")
    same = and_(
        theirs.c.user_id == user,
        theirs.c.persona_id.in_(_others(connection, user, persona)),
        theirs.c.id.in_([plain, literal(OVERHEARD).concat(plain)]),
        theirs.c.time == ours.c.time,
        theirs.c.conversation_id != ours.c.conversation_id,
    )
    query = select(theirs.c.persona_id, theirs.c.id).select_from(ours.join(theirs, same))
    query = query.where(ours.c.user_id == user, ours.c.persona_id == persona)
    found: dict[str, set[str]] = defaultdict(set)
    for each in [query] if ids is None else [query.where(ours.c.id.in_(some)) for some in items.batches(ids)]:
        for hearer, id in connection.execute(each):
            found[hearer].add(id)
    return dict(found)


def copies_of(connection: Connection, user: str, persona: str, gone: Message) -> dict[str, set[str]]:
    """As `copies`, for a message that its own persona no longer has."""
    plain = gone.id.removeprefix(OVERHEARD)
    query = select(messages.c.persona_id, messages.c.id).filter_by(user_id=user, time=gone.time.isoformat())
    query = query.where(
        messages.c.persona_id.in_(_others(connection, user, persona)),
        messages.c.id.in_([plain, OVERHEARD + plain]),
        messages.c.conversation_id != gone.conversation_id,
    )
    return {hearer: {id} for hearer, id in connection.execute(query)}


def places(connection: Connection, user: str, persona: str) -> list[MessagePlace]:
    """Every message, oldest first, without its text."""
    query = select(memories.c.seq, messages.c.id, messages.c.role).select_from(messages.join(memories))
    query = query.where(messages.c.user_id == user, messages.c.persona_id == persona).order_by(messages.c.seq)
    return list(map(MessagePlace._make, connection.execute(query).all()))


def derived(connection: Connection, user: str, persona: str, ids: Sequence[str]) -> set[str]:
    """The notes that were made from these messages."""
    source = memories.alias()
    query = select(memories.c.id).join(memory_sources, memory_sources.c.note == memories.c.seq)
    query = query.join(source, source.c.seq == memory_sources.c.source)
    partition = select(partitions.c.seq).filter_by(user_id=user, persona_id=persona).scalar_subquery()
    query = query.where(source.c.partition == partition)
    return {id for some in items.batches(ids) for id in connection.scalars(query.where(source.c.id.in_(some)))}


def recallers(connection: Connection, user: str, persona: str, ids: Collection[str]) -> set[str]:
    """The replies whose prompts recalled one of these memories."""
    query = select(memory_recalls.c.reply_id).join(memories, memories.c.seq == memory_recalls.c.memory)
    query = query.where(items.on_shelf(user, persona))
    return {id for some in items.batches(list(ids)) for id in connection.scalars(query.where(memories.c.id.in_(some)))}


def _others(connection: Connection, user: str, persona: str) -> Sequence[str]:
    query = select(partitions.c.persona_id).where(partitions.c.user_id == user, partitions.c.persona_id != persona)
    return connection.scalars(query).all()
