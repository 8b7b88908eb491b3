"""All the rows of one user or one persona, in whichever table they are.

A table says whose a row is with a column `user_id` or `persona_id`. The tables are read from the database, so a new
one is covered at once, and so is one of a feature that is not loaded.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, MetaData, Table, delete, func, inspect, select, update

from voice_agent.storage.messages import OVERHEARD
from voice_agent.storage.tables import memories, messages, partitions

Rows = Mapping[Table, ColumnElement[bool]]
_MEMORY_TABLES = (messages.name, partitions.name)  # these are exported as memories, and emptied by `memory_writer`
_MEMBERS = "members"  # its `persona_id` is a member's choice, and does not make the row the persona's


@dataclass(frozen=True)
class DataOwner:
    kind: Literal["user", "persona"]
    id: str

    @property
    def column(self) -> str:
        return f"{self.kind}_id"


def is_made_up(id: str) -> bool:
    """Whether the program made this user or persona for its own use."""
    return not id[:1].isprintable()


def persona_ids(connection: Connection) -> set[str]:
    """Those that anything is stored for."""
    tables = [table for table in _tables(connection, "persona_id") if table.name != messages.name]
    return {id for table in tables for id in connection.scalars(select(table.c.persona_id).distinct())}


def memory_counts(connection: Connection, owner: DataOwner | None = None) -> dict[tuple[str, str], int]:
    """By user and persona. A pair that has forgotten everything is there with 0."""
    count = select(func.count()).where(memories.c.partition == partitions.c.seq).scalar_subquery()
    query = select(partitions.c.user_id, partitions.c.persona_id, count).order_by(partitions.c.seq)
    if owner:
        query = query.where(partitions.c[owner.column] == owner.id)
    return {(user, persona): count for user, persona, count in connection.execute(query)}


def last_name_of(connection: Connection, persona: str) -> str | None:
    """What the persona was called when it last spoke."""
    query = select(messages.c.speaker).filter_by(persona_id=persona, role="assistant")
    query = query.where(~messages.c.id.startswith(OVERHEARD)).order_by(messages.c.seq.desc()).limit(1)
    name: str | None = connection.scalar(query)
    return name


def dump(connection: Connection, owner: DataOwner, more: Rows) -> dict[str, list[dict[str, Any]]]:
    """All but the memories, by table. `more` are the rows that no column shows to be the owner's."""
    found = {
        table.name: [dict(row) for row in connection.execute(select(table).where(ours)).mappings()]
        for table, ours in {**_rows(connection, owner), **more}.items()
        if table.name not in _MEMORY_TABLES
    }
    return {name: rows for name, rows in found.items() if rows}


def erase(connection: Connection, owner: DataOwner, more: Rows) -> None:
    """The owner's memories must have been forgotten first."""
    emptied = select(partitions.c.seq).where(partitions.c[owner.column] == owner.id)
    for table in _tables(connection, "shelf"):
        if table.name != memories.name:
            connection.execute(delete(table).where(table.c.shelf.in_(emptied)))
    for table, ours in {**_rows(connection, owner), **more}.items():
        connection.execute(delete(table).where(ours))


def reassign(connection: Connection, user: str, to: str) -> None:
    """Make all that is one user's another's, who has nothing yet."""
    sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("PRAGMA defer_foreign_keys=ON" if sqlite else "SET CONSTRAINTS ALL DEFERRED")
    for table, ours in _rows(connection, DataOwner("user", user)).items():
        connection.execute(update(table).where(ours).values(user_id=to))


def _rows(connection: Connection, owner: DataOwner) -> Rows:
    return {table: table.c[owner.column] == owner.id for table in _tables(connection, owner.column)}


def _tables(connection: Connection, column: str) -> list[Table]:
    """Those with this column. One that refers to another comes before it."""
    found = MetaData()
    names = [
        name
        for (_, name), columns in inspect(connection).get_multi_columns().items()
        if name != _MEMBERS and any(each["name"] == column for each in columns)
    ]
    found.reflect(connection, only=names)
    return [table for table in reversed(found.sorted_tables) if table.name in names]
