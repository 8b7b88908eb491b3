"""The log of what skills have done."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    texts = ("id", "user_id", "persona_id", "message_id", "skill", "key", "time", "outcome")
    op.create_table(
        "skill_runs",
        sa.Column("seq", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        sa.Column("read_only", sa.Boolean, nullable=False),
        sa.UniqueConstraint("id", name="uq_skill_runs_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_skill_runs_order", "skill_runs", ["user_id", "seq"])
    op.create_index("ix_skill_runs_message", "skill_runs", ["message_id"])
    op.create_table(
        "skill_details",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("message_seq", sa.Integer, sa.ForeignKey("messages.seq", ondelete="CASCADE"), nullable=False),
        sa.Column("previous", sa.Integer, sa.ForeignKey("skill_details.seq", ondelete="CASCADE")),
        sa.Column("run", sa.Integer, sa.ForeignKey("skill_runs.seq", ondelete="CASCADE")),
        sa.Column("body", sa.Text),
        sqlite_autoincrement=True,
    )
    for column in ("message_seq", "previous", "run"):
        op.create_index(f"ix_skill_details_{column}", "skill_details", [column])
