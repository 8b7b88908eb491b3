"""Reminders, and what a persona has said unasked."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "reminders",
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("kind", "text", "language", "due", "created")),
        sa.Column("seconds", sa.Integer),
        *(sa.Column(name, sa.Text) for name in ("repeat", "claim", "claimed")),
    )
    op.create_table(
        "last_remarks",
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("time", sa.Text, nullable=False),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("message_seq", "ignored")),
    )
    op.create_table(
        "raised_topics",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("user_id", "persona_id", "topic")),
        sa.Column("time", sa.Text, nullable=False),
    )
