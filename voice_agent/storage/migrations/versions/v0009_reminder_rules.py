"""Reminders that are paused, or that repeat by more than a time and some weekdays."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("reminders", sa.Column("rule", sa.Text))
    op.add_column("reminders", sa.Column("paused", sa.Integer))
