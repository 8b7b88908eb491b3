"""The current schema. Every change to it needs a migration in `migrations/versions`."""

from sqlalchemy import Column, Index, Integer, MetaData, Table, Text, UniqueConstraint

metadata = MetaData()

messages = Table(
    "messages",
    metadata,
    Column("seq", Integer, primary_key=True),  # the order of speaking, which clocks cannot be trusted with
    Column("id", Text, nullable=False),
    Column("user_id", Text, nullable=False),
    Column("persona_id", Text, nullable=False),
    Column("conversation_id", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("speaker", Text, nullable=False),
    Column("time", Text, nullable=False),  # ISO 8601 with the user's offset
    Column("text", Text, nullable=False),
    Column("heard", Integer, nullable=False),  # how many characters of `text` were heard or shown
    UniqueConstraint("user_id", "persona_id", "id", name="uq_messages_id"),
    Index("ix_messages_order", "user_id", "persona_id", "seq"),
    sqlite_autoincrement=True,
)
