"""The ledger's schema. The records in `ledger_store.py` and `bounty_store.py` say what the columns mean."""

from sqlalchemy import CheckConstraint, Column, Index, Integer, Table, Text, UniqueConstraint, text

from voice_agent.storage.tables import metadata

balances = Table(
    "ledger_balances",
    metadata,
    Column("account", Text, primary_key=True),
    Column("asset", Text, primary_key=True),
    Column("amount", Integer, nullable=False),
    CheckConstraint("amount >= 0", name="ck_ledger_balances_amount"),
)

# The other side of the books: all that each source has given (negative) and each sink has taken (positive).
flows = Table(
    "ledger_flows",
    metadata,
    Column("account", Text, primary_key=True),
    Column("asset", Text, primary_key=True),
    Column("amount", Integer, nullable=False),
)

entries = Table(
    "ledger_entries",
    metadata,
    Column("account", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("key", Text),
    Column("kind", Text, nullable=False),
    Column("time", Text, nullable=False),  # ISO 8601 with an offset
    Column("moves", Text, nullable=False),  # a JSON list of [giver, taker, asset, amount]
    UniqueConstraint("account", "key", name="uq_ledger_entries_key"),
)

# Small facts that outlive the journal, such as the day of the last check-in.
marks = Table(
    "ledger_marks",
    metadata,
    Column("account", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

bounties = Table(
    "bounties",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("poster", Text, nullable=False),
    Column("key", Text),
    Column("good", Text, nullable=False),
    Column("amount", Integer, nullable=False),
    Column("reward", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("holder", Text),
    Column("posted", Text, nullable=False),  # ISO 8601 with an offset
    Column("seconds_left", Integer, nullable=False),
    UniqueConstraint("poster", "key", name="uq_bounties_key"),
    Index(
        "uq_bounties_holder",
        "holder",
        unique=True,
        sqlite_where=text("state = 'claimed'"),
        postgresql_where=text("state = 'claimed'"),
    ),
    sqlite_autoincrement=True,
)
