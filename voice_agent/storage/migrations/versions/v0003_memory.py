"""Memory."""

import sqlalchemy as sa
from alembic import op

from voice_agent.storage import words

revision = "0003"
down_revision = "0002"


def _key(name: str, table: str, ondelete: str | None = None) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.seq", ondelete=ondelete), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "shelves",
        sa.Column("seq", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("user_id", "persona_id")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("revision", "removals")),
        sa.UniqueConstraint("user_id", "persona_id", name="uq_shelves_owners"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "memories",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("shelf", sa.Integer, sa.ForeignKey("shelves.seq"), nullable=False),
        sa.Column("message_seq", sa.Integer, sa.ForeignKey("messages.seq")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("id", "kind", "time", "embedder")),
        *(sa.Column(name, sa.Float, nullable=False) for name in ("epoch", "importance")),
        *(sa.Column(name, sa.Boolean, nullable=False) for name in ("superseded", "pinned")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("uses", "length", "traits", "revision")),
        sa.Column("last_used", sa.Float),
        *(sa.Column(name, sa.Text) for name in ("digest", "scope", "key", "situation", "text")),
        sa.UniqueConstraint("shelf", "id", name="uq_memories_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_memories_message", "memories", ["message_seq"])
    op.create_index("ix_memories_revision", "memories", ["shelf", "revision"])
    op.create_index("ix_memories_kind", "memories", ["shelf", "kind", "epoch"])
    op.create_index("ix_memories_digest", "memories", ["digest", "shelf", "message_seq"])
    op.create_index("ix_memories_embedder", "memories", ["embedder"])
    op.create_table("memory_sources", _key("note", "memories", "CASCADE"), _key("source", "memories", "CASCADE"))
    op.create_index("ix_memory_sources_source", "memory_sources", ["source"])
    op.create_table(
        "memory_vectors", _key("memory", "memories", "CASCADE"), sa.Column("vector", sa.LargeBinary, nullable=False)
    )
    op.create_table(
        "memory_recalls",
        _key("shelf", "shelves"),
        sa.Column("reply_id", sa.Text, primary_key=True),
        _key("memory", "memories", "CASCADE"),
    )
    op.create_index("ix_memory_recalls_memory", "memory_recalls", ["memory"])
    op.create_table("dismissed_notes", _key("shelf", "shelves"), sa.Column("id", sa.Text, primary_key=True))
    state = op.create_table(
        "memory_state", *(sa.Column(name, sa.Integer, nullable=False) for name in ("terms_version", "unscrubbed"))
    )
    # Version 0 is stale, so the messages that are already there get indexed.
    op.bulk_insert(state, [{"terms_version": 0, "unscrubbed": 0}])
    words.create_tables(op.get_bind())
