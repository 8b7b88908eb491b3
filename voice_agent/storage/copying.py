"""Copying a SQLite database into an empty PostgreSQL one, and checking the copy before it is kept."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, MetaData, Table, delete, func, select, text

from voice_agent.errors import VoiceAgentError
from voice_agent.storage import words
from voice_agent.storage.database import Database
from voice_agent.storage.tables import NULL_STAND_IN, memories, memory_state

_ROWS_AT_ONCE = 2000
_WORDS = "memory_words"
Row = Sequence[Any]


async def copy(source: Database, target: Database) -> dict[str, int]:
    """Returns how many rows each table has. It is all or nothing, and nobody can write to either meanwhile."""
    if not target.server:
        raise VoiceAgentError("Name the PostgreSQL database to copy to, in VOICE_AGENT_DATABASE_URL.", "invalid")
    if not source.exists:
        raise VoiceAgentError(f"There is nothing to copy: {source.name} does not exist.", "not_found")
    return await target.write(lambda new: source.hold_still(lambda old: _copy(old, new, target.name)))


def _copy(old: Connection, new: Connection, name: str) -> dict[str, int]:
    found = MetaData()
    found.reflect(old, only=lambda table, _: not table.startswith((_WORDS, "alembic_")))
    tables = found.sorted_tables
    new.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    new.execute(delete(memory_state))  # the one row that an empty database has
    if used := [table.name for table in tables if new.scalar(select(func.count()).select_from(table))]:
        raise VoiceAgentError(
            f"The database {name} is not empty: {used[0]} has rows. Copy into a new one, before a server starts on it.",
            "conflict",
        )
    for table in tables:
        columns = ", ".join(map(new.dialect.identifier_preparer.quote, table.c.keys()))
        _load(new, f"{table.name} ({columns})", _rows(old, table))
    _load(new, _WORDS, _words(old))
    # Numbers that were used and deleted are not used again.
    for table_name, last in old.exec_driver_sql("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
        if table_name in found.tables:
            (key,) = found.tables[table_name].primary_key
            new.execute(select(func.setval(func.pg_get_serial_sequence(table_name, key.name), last)))

    counts = {table.name: _compare(table.name, _rows(old, table), _rows(new, table)) for table in tables}
    counts[_WORDS] = _compare(_WORDS, _words(old), _stream(new, text(f"SELECT seq, terms FROM {_WORDS}")))
    new.exec_driver_sql(f"ANALYZE {', '.join(counts)}")
    return counts


def _load(new: Connection, into: str, rows: Iterable[Row]) -> None:
    driver: Any = new.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(f"COPY {into} FROM STDIN") as stream:
        for row in rows:
            stream.write_row(row)


def _stream(connection: Connection, query: Any) -> Iterable[Row]:
    return connection.execute(query, execution_options={"yield_per": _ROWS_AT_ONCE})


def _rows(connection: Connection, table: Table) -> Iterator[Row]:
    for row in _stream(connection, select(table)):
        yield [each.replace("\0", NULL_STAND_IN) if isinstance(each, str) else each for each in row]


def _words(old: Connection) -> Iterator[Row]:
    for seq, partition in _stream(old, select(memories.c.seq, memories.c.partition)):
        yield seq, [f"{partition}:{term}" for term in words.terms_of(old, seq)]


def _compare(table: str, old: Iterable[Row], new: Iterable[Row]) -> int:
    if (before := _fingerprint(old)) != _fingerprint(new):
        raise VoiceAgentError(
            f"The copy of the table {table} differs from the original, so nothing was kept.", "storage"
        )
    return before[0]


def _fingerprint(rows: Iterable[Row]) -> tuple[int, int]:
    """How many there are, and a checksum of every value that does not depend on the rows' order."""
    count = total = 0
    for row in rows:
        count, total = count + 1, total + int.from_bytes(hashlib.sha256(repr(tuple(row)).encode()).digest())
    return count, total
