"""Each user's preferences, and lists."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "preferences",
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("volume", sa.Integer, nullable=False),
        sa.Column("speech_rate", sa.Float, nullable=False),
        *(sa.Column(name, sa.Text) for name in ("name", "quiet_until")),
    )
    op.create_table(
        "lists",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("user_id", "key")),
        sa.Column("name", sa.Text, nullable=False),
    )
    op.create_table(
        "list_items",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("user_id", "list_key", "text")),
        sa.Column("done", sa.Boolean, nullable=False),
        sa.Index("ix_list_items_list", "user_id", "list_key"),
        sqlite_autoincrement=True,
    )
