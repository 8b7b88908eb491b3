"""Making the word index again, after an upgrade has changed what the terms of a text are."""

from datetime import datetime

from sqlalchemy import Connection, select, update

from voice_agent.storage import shelving, terms
from voice_agent.storage.items import text_of, with_messages
from voice_agent.storage.tables import memories, memory_state, messages, shelves


def rebuild_if_stale(connection: Connection) -> None:
    if connection.scalar(select(memory_state.c.terms_version)) == terms.VERSION:
        return
    for shelf in connection.execute(select(shelves)).all():
        claimed = shelving.claim(connection, shelf.user_id, shelf.persona_id)
        for row in connection.execute(with_messages().where(memories.c.shelf == shelf.seq)).all():
            shelving.index(connection, claimed, row.seq, text_of(row))
    unshelved = select(messages).where(~select(memories).where(memories.c.message_seq == messages.c.seq).exists())
    for old in connection.execute(unshelved).all():
        values = shelving.row(
            old.id, "message", datetime.fromisoformat(old.time), message_seq=old.seq, digest="pending"
        )
        claimed = shelving.claim(connection, old.user_id, old.persona_id)
        shelving.add(connection, claimed, [(values, old.text[: old.heard])])
    connection.execute(update(memory_state).values(terms_version=terms.VERSION))
