"""Each user's lists. They are the same for every persona."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import Boolean, Column, Connection, Index, Integer, Table, Text, delete, func, insert, select, update

from voice_agent import locales
from voice_agent.errors import VoiceAgentError
from voice_agent.nlu.words import pattern
from voice_agent.storage.database import Database
from voice_agent.storage.tables import metadata

BUILT_IN = ("shopping", "todo", "notes")  # their keys; they are always there
MOST_LISTS = 50  # besides those
MOST_ITEMS = 500  # on one list
MAX_ITEM_CHARACTERS = 500
MAX_NAME_CHARACTERS = 40

lists = Table(
    "lists",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
)
list_items = Table(
    "list_items",
    metadata,
    Column("id", Integer, primary_key=True),  # never used again, so an item that is put back takes its old place
    Column("user_id", Text, nullable=False),
    Column("list_key", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("done", Boolean, nullable=False),
    Index("ix_list_items_list", "user_id", "list_key"),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class ListItem:
    id: int
    text: str
    done: bool = False


@dataclass(frozen=True)
class ItemList:
    key: str
    name: str
    items: Sequence[ListItem] = ()


@dataclass(frozen=True)
class ListChange:
    """The items that were touched, as they were and as they are. `Lists.revert` goes back by it."""

    name: str
    before: Sequence[ListItem] = ()
    after: Sequence[ListItem] = ()
    created: bool = False  # the list itself

    def packed(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def unpacked(cls, data: Any) -> "ListChange":
        before, after = ([ListItem(**item) for item in data[side]] for side in ("before", "after"))
        return cls(data["name"], before, after, data["created"])


class ListFull(VoiceAgentError):
    def __init__(self, what: str, most: int) -> None:
        super().__init__(f"The limit is {most} {what}. Remove some first.", "too_large")
        self.what, self.most = what, most


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def key_of(name: str) -> str:
    """Any name of a built-in list, in any language, gives its key."""
    name = folded(name)
    return next((key for key in BUILT_IN if name == key or pattern(f"lists.{key}").fullmatch(name)), name)


def title_of(name: str, language: str) -> str:
    """As it is said: "shopping list", "notes", "packing list"."""
    key = key_of(name)
    return locales.line(language, f"lists.{key}") if key in BUILT_IN else locales.line(language, "lists.own", name=name)


class Lists:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self, user: str) -> list[ItemList]:
        """The built-in ones first."""

        def work(connection: Connection) -> list[ItemList]:
            own = connection.execute(select(lists).filter_by(user_id=user).order_by(lists.c.key))
            names = {key: key for key in BUILT_IN} | {row.key: row.name for row in own}
            return [ItemList(key, name, _items(connection, user, key)) for key, name in names.items()]

        return await self._database.read(work)

    async def add(self, user: str, name: str, texts: Sequence[str]) -> ListChange:
        """The list is made if need be. What is on it already is not added again, but is no longer ticked."""
        name = _checked(name, "A list's name", MAX_NAME_CHARACTERS)
        if "/" in name or not name.strip("."):  # it is part of a route's path
            raise VoiceAgentError("A list's name cannot hold a slash, or be all dots.", "invalid")
        wanted: dict[str, str] = {}
        for text in texts:
            wanted.setdefault(folded(text), _checked(text, "An item", MAX_ITEM_CHARACTERS))
        key = key_of(name)

        def work(connection: Connection) -> ListChange:
            created, items = _create(connection, user, name), _items(connection, user, key)
            there = {folded(item.text): item for item in items}
            if len(items) + len(wanted.keys() - there.keys()) > MOST_ITEMS:
                raise ListFull("items", MOST_ITEMS)
            before, after = [], []
            for same, text in wanted.items():
                if (item := there.get(same)) is None:
                    row = insert(list_items).values(user_id=user, list_key=key, text=text, done=False)
                    after.append(ListItem(connection.scalars(row.returning(list_items.c.id)).one(), text))
                elif item.done:
                    connection.execute(update(list_items).filter_by(id=item.id).values(done=False))
                    before.append(item)
                    after.append(replace(item, done=False))
            return ListChange(name, before, after, created)

        return await self._database.write(work, user)

    async def edit(
        self, user: str, name: str, ids: Sequence[int], done: bool | None = None, text: str | None = None
    ) -> ListChange:
        """Ids that are not on this list are passed over."""
        values: dict[str, Any] = {} if done is None else {"done": done}
        if text is not None:
            values["text"] = _checked(text, "An item", MAX_ITEM_CHARACTERS)

        def work(connection: Connection) -> ListChange:
            before = [item for item in _items(connection, user, key_of(name)) if item.id in ids]
            for item in before if values else ():
                connection.execute(update(list_items).filter_by(id=item.id).values(values))
            return ListChange(name, before, [replace(item, **values) for item in before])

        return await self._database.write(work, user)

    async def remove(self, user: str, name: str, ids: Sequence[int] | None, whole: bool = False) -> ListChange:
        """With no `ids`, every item. With `whole`, the list too, unless it is built in."""
        key = key_of(name)

        def work(connection: Connection) -> ListChange:
            before = [item for item in _items(connection, user, key) if ids is None or item.id in ids]
            connection.execute(delete(list_items).where(list_items.c.id.in_(item.id for item in before)))
            if whole:
                connection.execute(delete(lists).filter_by(user_id=user, key=key))
            return ListChange(name, before)

        return await self._database.write(work, user)

    async def revert(self, user: str, change: ListChange) -> None:
        """Whatever else has been done to the list since then stays."""
        key = key_of(change.name)

        def work(connection: Connection) -> None:
            ids = [item.id for item in (*change.before, *change.after)]
            connection.execute(delete(list_items).filter_by(user_id=user).where(list_items.c.id.in_(ids)))
            if len(items := _items(connection, user, key)) + len(change.before) > MOST_ITEMS:
                raise ListFull("items", MOST_ITEMS)
            if change.created and not items:
                connection.execute(delete(lists).filter_by(user_id=user, key=key))
            elif change.before or not change.after:
                _create(connection, user, change.name)
            for item in change.before:
                connection.execute(insert(list_items).values(user_id=user, list_key=key, **asdict(item)))

        await self._database.write(work, user)


def _items(connection: Connection, user: str, key: str) -> list[ListItem]:
    rows = connection.execute(select(list_items).filter_by(user_id=user, list_key=key).order_by(list_items.c.id))
    return [ListItem(row.id, row.text, row.done) for row in rows]


def _create(connection: Connection, user: str, name: str) -> bool:
    """Whether it is new."""
    key = key_of(name)
    if key in BUILT_IN or connection.execute(select(lists).filter_by(user_id=user, key=key)).first():
        return False
    if connection.execute(select(func.count()).select_from(lists).filter_by(user_id=user)).scalar_one() >= MOST_LISTS:
        raise ListFull("lists", MOST_LISTS)
    connection.execute(insert(lists).values(user_id=user, key=key, name=name))
    return True


def _checked(text: str, what: str, most: int) -> str:
    text = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())
    if not 0 < len(text) <= most:
        raise VoiceAgentError(f"{what} has 1 to {most} characters.", "invalid")
    return text
