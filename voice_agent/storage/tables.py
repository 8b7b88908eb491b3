"""The current schema. Every change to it needs a migration in `migrations/versions`."""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
)

metadata = MetaData()
# PostgreSQL cannot store a null character. Unicode sets this code point aside for a program's internal use.
NULL_STAND_IN = "\ufdd0"


class Prose(TypeDecorator[str]):
    """What somebody said. It comes back with any null character that it had."""

    impl = Text
    cache_ok = True

    def result_processor(self, dialect: Dialect, coltype: Any) -> Any:
        return None if dialect.name == "sqlite" else lambda text: text and text.replace(NULL_STAND_IN, "\0")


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
    Column("text", Prose, nullable=False),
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

# All that one user and one persona remember is on one partition. A reader's copy is current if these counts match.
partitions = Table(
    "shelves",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("persona_id", Text, nullable=False),
    Column("revision", Integer, nullable=False),  # rises with every change
    Column("removals", Integer, nullable=False),  # rises with every deletion
    UniqueConstraint("user_id", "persona_id", name="uq_shelves_owners"),
    sqlite_autoincrement=True,
)

# A row for each message and each note. `Item` in `items.py` says what most columns mean.
memories = Table(
    "memories",
    metadata,
    Column("seq", Integer, primary_key=True),  # also its row in the word index, which `words.py` keeps
    Column("shelf", Integer, ForeignKey("shelves.seq"), key="partition", nullable=False),
    Column("id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("message_seq", Integer, ForeignKey("messages.seq")),
    Column("text", Prose),  # a note's; a message's is in `messages`
    Column("time", Text, nullable=False),  # ISO 8601 with the user's offset
    Column("epoch", Float, nullable=False),  # the same in seconds, for comparing
    Column("scope", Text),
    Column("key", Text),
    Column("situation", Text),  # a JSON list
    Column("superseded", Boolean, nullable=False),
    Column("importance", Float, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("uses", Integer, nullable=False),
    Column("last_used", Float),  # in seconds, like `epoch`
    Column("digest", Text),  # a message's: see `items.Progress`
    Column("length", Integer, nullable=False),  # in terms
    Column("traits", Integer, nullable=False),  # see `terms.Trait`
    Column("embedder", Text, nullable=False),  # the last one to read it, or empty
    Column("revision", Integer, nullable=False),  # the partition's, when this last changed
    Column("origin", Text),  # a fact's, once it has been examined
    Column("subjects", Text),  # with spaces between
    Column("expires", Float),  # in seconds, like `epoch`
    Column("corrected", Float),
    Column("shared", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("partition", "id", name="uq_memories_id"),
    Index("ix_memories_origin", "origin", "kind"),
    Index("ix_memories_shared", "shared", "partition"),
    Index("ix_memories_message", "message_seq"),
    Index("ix_memories_revision", "partition", "revision"),
    Index("ix_memories_kind", "partition", "kind", "epoch"),
    Index("ix_memories_digest", "digest", "partition", "message_seq"),
    Index("ix_memories_embedder", "embedder"),
    sqlite_autoincrement=True,
)

memory_sources = Table(
    "memory_sources",
    metadata,
    Column("note", Integer, ForeignKey("memories.seq", ondelete="CASCADE"), primary_key=True),
    Column("source", Integer, ForeignKey("memories.seq", ondelete="CASCADE"), primary_key=True),
    Index("ix_memory_sources_source", "source"),
)

memory_vectors = Table(
    "memory_vectors",
    metadata,
    Column("memory", Integer, ForeignKey("memories.seq", ondelete="CASCADE"), primary_key=True),
    Column("vector", LargeBinary, nullable=False),  # signed bytes; only the direction counts
)

memory_recalls = Table(
    "memory_recalls",
    metadata,
    Column("shelf", Integer, ForeignKey("shelves.seq"), key="partition", primary_key=True),
    Column("reply_id", Text, primary_key=True),
    Column("memory", Integer, ForeignKey("memories.seq", ondelete="CASCADE"), primary_key=True),
    Index("ix_memory_recalls_memory", "memory"),
)

# Seeds and world knowledge that the user deleted, so that loading them again does not bring them back.
dismissed_notes = Table(
    "dismissed_notes",
    metadata,
    Column("shelf", Integer, ForeignKey("shelves.seq"), key="partition", primary_key=True),
    Column("id", Text, primary_key=True),
)

# One row.
memory_state = Table(
    "memory_state",
    metadata,
    Column("terms_version", Integer, nullable=False),  # the `terms.VERSION` that the word index was made with
    Column("unscrubbed", Integer, nullable=False),  # acts of forgetting whose bytes may still be in the files
)
