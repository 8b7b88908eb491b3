"""The current schema. Every change to it needs a migration in `migrations/versions`."""

from sqlalchemy import Boolean, Column, Float, Index, Integer, MetaData, Table, Text, UniqueConstraint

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

# In the tables below, times are ISO 8601 in UTC. The records in `life.py` say what each column means.
scenes = Table(
    "scenes",
    metadata,
    Column("persona_id", Text, primary_key=True),
    Column("as_of", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("since", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("scheduled", Text, nullable=False),
    Column("until", Text),
    Column("resume", Text),
)

scene_events = Table(
    "scene_events",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("id", Text, nullable=False),
    Column("persona_id", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("until", Text),
    UniqueConstraint("persona_id", "id", name="uq_scene_events_id"),
    sqlite_autoincrement=True,
)

scene_changes = Table(
    "scene_changes",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("persona_id", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("previous", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("cause", Text, nullable=False),
    Column("note", Text, nullable=False),
    Index("ix_scene_changes_order", "persona_id", "seq"),
    sqlite_autoincrement=True,
)

moods = Table(
    "moods",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("persona_id", Text, primary_key=True),
    Column("as_of", Text, nullable=False),
    Column("idle_seconds", Integer, nullable=False),
    Column("health", Float, nullable=False),
    Column("energy", Float, nullable=False),
    Column("hunger", Float, nullable=False),
    Column("happiness", Float, nullable=False),
    Column("resting", Boolean, nullable=False),
    Column("emotion", Text, nullable=False),
    Column("intensity", Float, nullable=False),
    Column("last_care", Text),
)
