"""The town's state and record."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "town_state",
        sa.Column("version", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("time", "body")),
    )
    op.create_table(
        "town_entries",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("time", sa.Text, nullable=False),
        sa.Column("importance", sa.Float, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("terms", "body")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_town_entries_time", "town_entries", ["time"])
    op.create_table(
        "town_told",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("user_id", "persona_id")),
        sa.Column("topic", sa.Integer, primary_key=True),
        sa.Column("time", sa.Text, nullable=False),
    )
