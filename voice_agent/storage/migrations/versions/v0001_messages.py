"""Messages."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    texts = ("id", "user_id", "persona_id", "conversation_id", "role", "speaker", "time", "text")
    op.create_table(
        "messages",
        sa.Column("seq", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        sa.Column("heard", sa.Integer, nullable=False),
        sa.UniqueConstraint("user_id", "persona_id", "id", name="uq_messages_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_messages_order", "messages", ["user_id", "persona_id", "seq"])
