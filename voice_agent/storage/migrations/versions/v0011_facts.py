"""Facts that are quoted, corrected, shared or only true until a date."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("memories", sa.Column("origin", sa.Text))
    op.add_column("memories", sa.Column("subjects", sa.Text))
    op.add_column("memories", sa.Column("expires", sa.Float))
    op.add_column("memories", sa.Column("corrected", sa.Float))
    op.add_column("memories", sa.Column("shared", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_index("ix_memories_origin", "memories", ["origin", "kind"])
    op.create_index("ix_memories_shared", "memories", ["shared", "shelf"])
