"""Making the word index again, after an upgrade has changed what the terms of a text are."""

from datetime import datetime

from sqlalchemy import Connection, select, update

from voice_agent.storage import memory_writer, terms
from voice_agent.storage.items import text_of, with_messages
from voice_agent.storage.tables import memories, memory_state, messages, partitions


def rebuild_if_stale(connection: Connection) -> None:
    if connection.scalar(select(memory_state.c.terms_version)) == terms.VERSION:
        return
    for partition in connection.execute(select(partitions)).all():
        claimed = memory_writer.claim(connection, partition.user_id, partition.persona_id)
        for row in connection.execute(with_messages().where(memories.c.partition == partition.seq)).all():
            memory_writer.index(connection, claimed, row.seq, text_of(row))
    unseqs_in = select(messages).where(~select(memories).where(memories.c.message_seq == messages.c.seq).exists())
    for old in connection.execute(unseqs_in).all():
        values = memory_writer.row(
            old.id, "message", datetime.fromisoformat(old.time), message_seq=old.seq, digest="pending"
        )
        claimed = memory_writer.claim(connection, old.user_id, old.persona_id)
        memory_writer.add(connection, claimed, [(values, old.text[: old.heard])])
    connection.execute(update(memory_state).values(terms_version=terms.VERSION))
