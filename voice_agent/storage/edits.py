"""What the user does to memories, and what recalling does to them."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, insert, select, update

from voice_agent.storage import items, memory_writer
from voice_agent.storage.items import Item
from voice_agent.storage.memory_writer import Partition, Values
from voice_agent.storage.tables import dismissed_notes, memories, memory_recalls, memory_state, messages


def edit(connection: Connection, user: str, persona: str, old: Item, text: str | None, values: Values) -> Item:
    """`values` are for other columns than the text."""
    partition = memory_writer.claim(connection, user, persona)
    seq = memory_writer.seqs_of(connection, partition.seq, [old.id])[old.id]
    memory_writer.change(connection, partition, [seq], **values)
    if text is not None:
        if old.kind == "message":
            message = update(messages).filter_by(user_id=user, persona_id=persona, id=old.id)
            connection.execute(message.values(text=text, heard=len(text)))
        else:
            memory_writer.change(connection, partition, [seq], text=text)
        memory_writer.reword(connection, partition, old.id, text)
        owe_scrub(connection)
    memory_writer.settle(connection, partition, [old.key])
    return items.by_seq(connection, [seq])[seq]


def dismiss(connection: Connection, partition: Partition, ids: Collection[str]) -> None:
    """Seeds, world knowledge and diary entries with these ids are not to be made again."""
    known = connection.scalars(select(dismissed_notes.c.id).filter_by(partition=partition.seq))
    if new := set(ids).difference(known):
        connection.execute(insert(dismissed_notes), [{"partition": partition.seq, "id": id} for id in new])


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
