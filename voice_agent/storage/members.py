"""Who the users are: the owner, and the household's members. Only a hash of each member's token is kept."""

import hashlib
import itertools
import secrets
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import regex
from sqlalchemy import Column, Connection, Row, Table, Text, UniqueConstraint, delete, insert, select, update

from voice_agent.errors import VoiceAgentError
from voice_agent.storage import ownership
from voice_agent.storage.database import Database
from voice_agent.storage.tables import metadata

LOCAL_USER = "local"
# Tells a member's token from any other at a glance.
TOKEN_PREFIX = "member-"
MAX_NAME_CHARACTERS = 40
# Users that the program makes up for itself begin with a control character, so no member can be one.
_NAME = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N} .'’·_-]*")
_RESERVED = {LOCAL_USER, "owner"}

members = Table(
    "members",
    metadata,
    Column("folded", Text, primary_key=True),  # the name, whatever its letter case
    Column("name", Text, nullable=False),  # the user id of everything that is theirs
    Column("token_hash", Text),  # none once revoked: the row stays for as long as their data does
    Column("issued", Text, nullable=False),  # ISO 8601 in UTC
    Column("persona_id", Text),
    UniqueConstraint("token_hash", name="uq_members_token"),
)


def is_owner(user: str) -> bool:
    """Whether what this user says may change things for everybody, or be told of URLs and paths.

    Only the local user's may. One that the owner names in a request could be anyone, such as a guest on a chat bridge.
    """
    return user == LOCAL_USER


@dataclass(frozen=True)
class Member:
    name: str
    issued: datetime
    persona_id: str | None
    token_hash: str = field(repr=False)


class Members:
    """Nothing is cached, so a server sees at once what a command has changed."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def listing(self) -> list[Member]:
        query = select(members).where(members.c.token_hash.is_not(None)).order_by(members.c.folded)
        return await self._database.read(lambda connection: list(map(_member, connection.execute(query))))

    async def names(self, removed: bool) -> list[str]:
        """Of the present members, or of those who were removed and have not been erased."""
        held = members.c.token_hash.is_(None) if removed else members.c.token_hash.is_not(None)
        query = select(members.c.name).where(held).order_by(members.c.folded)
        return await self._database.read(lambda connection: list(connection.scalars(query)))

    async def find(self, token: str) -> Member | None:
        return await self._holder(_hash(token)) if token.startswith(TOKEN_PREFIX) else None

    async def still_holds(self, member: Member) -> bool:
        """Whether the token that they came in with is still theirs."""
        return await self._holder(member.token_hash) is not None

    async def add(
        self,
        name: str,
        persona_id: str | None = None,
        returning: bool = False,
        reassign: Callable[[Connection, str, str], None] = ownership.reassign,
    ) -> tuple[Member, str]:
        """The member and their token, which cannot be had again.

        One who is `returning` finds their data again. Otherwise, the data of a removed member of that name is given
        to `reassign`, with a name that no member can have.
        """
        name = _checked(name)

        def work(connection: Connection) -> tuple[Member, str]:
            row = _named(connection, name)
            if row and row.token_hash:
                raise VoiceAgentError(f"{row.name} is already a member. Renew their link instead.", "name_taken")
            if returning and not row:
                raise VoiceAgentError(f"There is no removed member named {name!r}.", "not_found")
            if row and not returning:
                names = (f"{row.name} (former{f' {number}' * (number > 1)})" for number in itertools.count(1))
                former = next(each for each in names if not _named(connection, each))
                connection.execute(update(members).filter_by(name=row.name).values(name=former, folded=_folded(former)))
                reassign(connection, row.name, former)
            if not returning:
                connection.execute(
                    insert(members).values(folded=_folded(name), name=name, issued="", persona_id=persona_id)
                )
            return _issue(connection, name)

        return await self._database.write(work)

    async def renew(self, name: str) -> tuple[Member, str]:
        """A new token, in place of the old one."""
        return await self._database.write(lambda connection: _issue(connection, _current(connection, name).name))

    async def revoke(self, name: str) -> Member:
        def work(connection: Connection) -> Member:
            member = _current(connection, name)
            connection.execute(update(members).filter_by(name=member.name).values(token_hash=None))
            return member

        return await self._database.write(work)

    async def choose_persona(self, user: str, persona_id: str) -> None:
        """It does nothing for a user who is no member."""
        change = update(members).filter_by(name=user).values(persona_id=persona_id)
        await self._database.write(lambda connection: connection.execute(change).close())

    async def _holder(self, token_hash: str) -> Member | None:
        """Beside the database's own thread, so that nobody waits at the door for a long import."""
        query = select(members).filter_by(token_hash=token_hash)
        row = await self._database.peek(lambda connection: connection.execute(query).first())
        return _member(row) if row else None


def is_name(name: str) -> bool:
    """Whether a member could have it, which none can once it says "(former)"."""
    return len(name) <= MAX_NAME_CHARACTERS and bool(_NAME.fullmatch(name))


def erase(connection: Connection, owner: ownership.DataOwner) -> None:
    """A removed member's row, or the members' choice of a deleted persona."""
    if owner.kind == "persona":
        connection.execute(update(members).filter_by(persona_id=owner.id).values(persona_id=None))
    elif not connection.execute(delete(members).filter_by(name=owner.id, token_hash=None)).rowcount:
        raise VoiceAgentError(f"{owner.id} has just become a member again.", "conflict")


def _checked(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not is_name(name):
        raise VoiceAgentError(
            f"A member's name has up to {MAX_NAME_CHARACTERS} letters and digits, with spaces or . ' _ - between them.",
            "invalid",
        )
    if _folded(name) in _RESERVED:
        raise VoiceAgentError(f"The name {name!r} is reserved. Choose another.", "name_taken")
    return name


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _hash(token: str) -> str:
    """A token is 192 random bits, so it needs neither salt nor a slow hash."""
    return "sha256:" + hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _named(connection: Connection, name: str) -> Row[Any] | None:
    return connection.execute(select(members).filter_by(folded=_folded(name))).first()


def _current(connection: Connection, name: str) -> Member:
    row = _named(connection, name.encode(errors="replace").decode())
    if not row or not row.token_hash:
        raise VoiceAgentError(f"There is no member named {name[:MAX_NAME_CHARACTERS]!r}.", "not_found")
    return _member(row)


def _issue(connection: Connection, name: str) -> tuple[Member, str]:
    # 192 bits. A right token is never rate-limited, so only its length keeps it from being guessed.
    token = TOKEN_PREFIX + secrets.token_hex(24)
    fresh = {"token_hash": _hash(token), "issued": datetime.now(UTC).isoformat(timespec="seconds")}
    connection.execute(update(members).filter_by(folded=_folded(name)).values(fresh))
    return _current(connection, name), token


def _member(row: Row[Any]) -> Member:
    return Member(row.name, datetime.fromisoformat(row.issued), row.persona_id, row.token_hash)
