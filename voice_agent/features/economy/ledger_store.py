"""Balances, the journal and marks. `economy/ledger.py` has the rules.

The statements are built once, since a simulated year runs them some hundred thousand times.
"""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Table, and_, bindparam, func, select

from voice_agent.features.economy.tables import balances, entries, flows, marks

KEPT_ENTRIES = 500  # for each account, and so also how long a key is known


class Move(NamedTuple):
    giver: str
    taker: str
    asset: str
    amount: int


@dataclass(frozen=True)
class JournalEntry:
    account: str  # whose deed it was
    number: int  # counts up within the account
    key: str | None
    kind: str
    time: datetime
    moves: tuple[Move, ...]


def _adding(table: Table) -> Any:
    row = and_(table.c.account == bindparam("who"), table.c.asset == bindparam("what"))
    return table.update().where(row).values(amount=table.c.amount + bindparam("change"))


_ADD = {table: (_adding(table), table.insert()) for table in (balances, flows)}
_HELD = (
    select(balances.c.asset, balances.c.amount)
    .where(balances.c.account == bindparam("who"), balances.c.amount > 0)
    .order_by(balances.c.asset)
)
_OWN = entries.c.account == bindparam("who")
_LAST = select(func.max(entries.c.number)).where(_OWN)
_KEYED = select(entries).where(_OWN, entries.c.key == bindparam("wanted"))
_RECORD = entries.insert()
_PRUNE = entries.delete().where(_OWN, entries.c.number <= bindparam("oldest"))
_THE_MARK = and_(marks.c.account == bindparam("who"), marks.c.name == bindparam("what"))
_MARK = select(marks.c.value).where(_THE_MARK)
_REMARK = marks.update().where(_THE_MARK).values(value=bindparam("new"))


def held(connection: Connection, account: str) -> dict[str, int]:
    return {asset: amount for asset, amount in connection.execute(_HELD, {"who": account})}  # noqa: C416


def add(connection: Connection, account: str, asset: str, change: int, outside: bool) -> None:
    """`outside` is for a source or a sink. Any other balance that would go below zero fails the transaction."""
    update, insert = _ADD[flows if outside else balances]
    if not connection.execute(update, {"who": account, "what": asset, "change": change}).rowcount:
        connection.execute(insert, {"account": account, "asset": asset, "amount": change})


def totals(connection: Connection, outside: bool) -> dict[tuple[str, str], int]:
    """By account and asset."""
    return {(row.account, row.asset): row.amount for row in connection.execute(select(flows if outside else balances))}


def record(
    connection: Connection, account: str, key: str | None, kind: str, time: datetime, moves: tuple[Move, ...]
) -> JournalEntry:
    number = (connection.execute(_LAST, {"who": account}).scalar() or 0) + 1
    row = {"account": account, "number": number, "key": key, "kind": kind}
    connection.execute(_RECORD, row | {"time": time.isoformat(), "moves": json.dumps(moves)})
    if number > KEPT_ENTRIES:
        connection.execute(_PRUNE, {"who": account, "oldest": number - KEPT_ENTRIES})
    return JournalEntry(account, number, key, kind, time, moves)


def keyed(connection: Connection, account: str, key: str) -> JournalEntry | None:
    row = connection.execute(_KEYED, {"who": account, "wanted": key}).first()
    return _entry(row) if row else None


def latest(connection: Connection, account: str, limit: int = KEPT_ENTRIES) -> list[JournalEntry]:
    """Newest first."""
    query = select(entries).where(entries.c.account == account).order_by(entries.c.number.desc()).limit(limit)
    return [_entry(row) for row in connection.execute(query)]


def mark(connection: Connection, account: str, name: str) -> str | None:
    return connection.execute(_MARK, {"who": account, "what": name}).scalar()


def set_mark(connection: Connection, account: str, name: str, value: str) -> None:
    if not connection.execute(_REMARK, {"who": account, "what": name, "new": value}).rowcount:
        connection.execute(marks.insert(), {"account": account, "name": name, "value": value})


def _entry(row: Row[Any]) -> JournalEntry:
    moves = tuple(Move(*move) for move in json.loads(row.moves))
    return JournalEntry(row.account, row.number, row.key, row.kind, datetime.fromisoformat(row.time), moves)
