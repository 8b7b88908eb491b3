"""Members."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "members",
        sa.Column("folded", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("token_hash", sa.Text),
        sa.Column("issued", sa.Text, nullable=False),
        sa.Column("persona_id", sa.Text),
        sa.UniqueConstraint("token_hash", name="uq_members_token"),
    )
