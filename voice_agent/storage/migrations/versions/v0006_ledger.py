"""Ledger."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _keys(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, primary_key=True) for name in names]


def upgrade() -> None:
    op.create_table(
        "ledger_balances",
        *_keys("account", "asset"),
        sa.Column("amount", sa.Integer, nullable=False),
        sa.CheckConstraint("amount >= 0", name="ck_ledger_balances_amount"),
    )
    op.create_table("ledger_flows", *_keys("account", "asset"), sa.Column("amount", sa.Integer, nullable=False))
    op.create_table(
        "ledger_entries",
        *_keys("account"),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("kind", "time", "moves")),
        sa.UniqueConstraint("account", "key", name="uq_ledger_entries_key"),
    )
    op.create_table("ledger_marks", *_keys("account", "name"), sa.Column("value", sa.Text, nullable=False))
    op.create_table(
        "bounties",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("poster", "good", "state", "posted")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("amount", "reward", "seconds_left")),
        *(sa.Column(name, sa.Text) for name in ("key", "holder")),
        sa.UniqueConstraint("poster", "key", name="uq_bounties_key"),
        sqlite_autoincrement=True,
    )
    claimed = sa.text("state = 'claimed'")
    op.create_index(
        "uq_bounties_holder", "bounties", ["holder"], unique=True, sqlite_where=claimed, postgresql_where=claimed
    )
