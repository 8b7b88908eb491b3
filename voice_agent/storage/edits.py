"""What the user does to memories, and what recalling does to them."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, insert, select, update

from voice_agent.errors import VoiceAgentError
from voice_agent.storage import items, memory_writer
from voice_agent.storage.items import Item
from voice_agent.storage.tables import dismissed_notes, memories, memory_recalls, memory_state, messages


def edit(connection: Connection, user: str, persona: str, id: str, text: str | None, pinned: bool | None) -> Item:
    old = next(iter(items.by_id(connection, user, persona, [id])), None)
    if old is None:
        raise VoiceAgentError(f"There is no memory with the id {id!r}.", "not_found")
    partition = memory_writer.claim(connection, user, persona)
    seq = memory_writer.seqs_of(connection, partition.seq, [id])[id]
    if pinned is not None:
        memory_writer.change(connection, partition, [seq], pinned=pinned)
    if text is not None and text != old.text:
        if old.kind == "message":
            message = update(messages).filter_by(user_id=user, persona_id=persona, id=id)
            connection.execute(message.values(text=text, heard=len(text)))
        else:
            memory_writer.change(connection, partition, [seq], text=text)
        memory_writer.reword(connection, partition, id, text)
        owe_scrub(connection)
    return items.by_seq(connection, [seq])[seq]


def forget(connection: Connection, user: str, persona: str, ids: Sequence[str], sources: bool) -> int:
    found = items.by_id(connection, user, persona, list(dict.fromkeys(ids)))
    if not found:
        return 0
    partition = memory_writer.claim(connection, user, persona)
    # Without its history, or the fact that it replaced would be believed again.
    for key in {item.key for item in found if item.key and not item.superseded}:
        history = items.with_messages().where(
            memories.c.partition == partition.seq, memories.c.kind == "fact", memories.c.key == key
        )
        found += items.load(connection, history).values()
    known = set(connection.scalars(select(dismissed_notes.c.id).filter_by(partition=partition.seq)))
    if given := {item.id for item in found if item.kind in ("seed", "world")} - known:
        connection.execute(insert(dismissed_notes), [{"partition": partition.seq, "id": id} for id in given])
    doomed = {item.id for item in found} | {id for item in found if sources for id in item.sources}
    owe_scrub(connection)
    return memory_writer.remove(connection, partition, list(doomed))


def forget_some(connection: Connection, user: str, persona: str, limit: int) -> int:
    owe_scrub(connection)
    return memory_writer.remove_some(connection, memory_writer.claim(connection, user, persona), limit)


def note_recalled(
    connection: Connection, user: str, persona: str, reply_id: str, ids: Sequence[str], now: datetime
) -> None:
    partition = memory_writer.claim(connection, user, persona)
    noted = connection.scalars(select(memory_recalls.c.memory).filter_by(partition=partition.seq, reply_id=reply_id))
    if seqs := list(set(memory_writer.seqs_of(connection, partition.seq, ids).values()) - set(noted)):
        connection.execute(
            insert(memory_recalls), [{"partition": partition.seq, "reply_id": reply_id, "memory": seq} for seq in seqs]
        )
        memory_writer.change(connection, partition, seqs, uses=memories.c.uses + 1, last_used=now.timestamp())


def owe_scrub(connection: Connection, count: int = 1) -> None:
    connection.execute(update(memory_state).values(unscrubbed=memory_state.c.unscrubbed + count))


def scrubs_owed(connection: Connection) -> int:
    return int(connection.scalars(select(memory_state.c.unscrubbed)).one())
