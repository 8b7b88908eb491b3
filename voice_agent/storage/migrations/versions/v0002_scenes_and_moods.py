"""Scenes and moods."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "scenes",
        sa.Column("persona_id", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("as_of", "state", "since", "note", "scheduled")),
        sa.Column("until", sa.Text),
        sa.Column("resume", sa.Text),
    )
    op.create_table(
        "scene_events",
        sa.Column("seq", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("id", "persona_id", "state", "time", "note")),
        sa.Column("until", sa.Text),
        sa.UniqueConstraint("persona_id", "id", name="uq_scene_events_id"),
        sqlite_autoincrement=True,
    )
    texts = ("persona_id", "time", "previous", "state", "cause", "note")
    op.create_table(
        "scene_changes",
        sa.Column("seq", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_scene_changes_order", "scene_changes", ["persona_id", "seq"])
    op.create_table(
        "moods",
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("persona_id", sa.Text, primary_key=True),
        sa.Column("as_of", sa.Text, nullable=False),
        sa.Column("idle_seconds", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Float, nullable=False) for name in ("health", "energy", "hunger", "happiness")),
        sa.Column("resting", sa.Boolean, nullable=False),
        sa.Column("emotion", sa.Text, nullable=False),
        sa.Column("intensity", sa.Float, nullable=False),
        sa.Column("last_care", sa.Text),
    )
