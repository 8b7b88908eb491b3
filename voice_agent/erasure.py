"""What removed members and deleted personas leave behind, and finding whose memory a name means."""

import asyncio
import io
import json
import shutil
import zipfile
from collections import Counter
from collections.abc import Collection
from functools import partial
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection

from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.memory import records
from voice_agent.persona.folder import fold, free_id, slug
from voice_agent.schema import ApiModel
from voice_agent.storage import edits, members, ownership
from voice_agent.storage.members import LOCAL_USER, Member
from voice_agent.storage.ownership import DataOwner, Rows

RemovedKind = Literal["member", "persona"]
ARCHIVE_FORMAT, ARCHIVE_VERSION = "voice-agent-data", 1
_MOST_NAMED = 12


class Removed(ApiModel):
    """A removed member or a deleted persona whose data is still stored."""

    kind: RemovedKind
    id: str
    name: str
    memories: int
    can_return: bool = Field(description="A member whose name nobody has taken since.")

    @property
    def owner(self) -> DataOwner:
        return DataOwner("user" if self.kind == "member" else "persona", self.id)


async def removed(app: App) -> list[Removed]:
    present = {each.summary.id for each in await asyncio.to_thread(app.personas.listings)}
    trashed = set((await asyncio.to_thread(app.personas.trash)).values())
    names = await app.members.names(removed=True)

    def work(connection: Connection) -> list[Removed]:
        of_user, of_persona = Counter[str](), Counter[str]()
        for (user, persona), count in ownership.memory_counts(connection).items():
            of_user[user] += count
            of_persona[persona] += 0 if ownership.is_made_up(user) else count
        found = [
            Removed(kind="member", id=name, name=name, memories=of_user[name], can_return=members.is_name(name))
            for name in names
        ]
        for id in sorted((ownership.persona_ids(connection) | trashed) - present):
            if not ownership.is_made_up(id):
                name = ownership.last_name_of(connection, id) or id
                found.append(Removed(kind="persona", id=id, name=name, memories=of_persona[id], can_return=False))
        return found

    return await app.database.peek(work)


async def find_removed(app: App, kind: RemovedKind, name: str) -> Removed:
    """By id, or else by name, in any letter case."""
    every = [each for each in await removed(app) if each.kind == kind]
    found = [each for each in every if fold(each.id) == fold(name)]
    found = found or [each for each in every if fold(each.name) == fold(name)]
    if len(found) == 1:
        return found[0]
    what = "removed member" if kind == "member" else "deleted persona"
    problem = f"There is {'more than one' if found else 'no'} {what} named {name[:100]!r}."
    raise VoiceAgentError(f"{problem} {_there_are([each.id for each in found or every])}".rstrip(), "not_found")


async def export(app: App, owner: DataOwner) -> bytes:
    """A ZIP file, with a memory export for each conversation, and all the other rows in data.json."""
    pairs = await app.database.read(partial(ownership.memory_counts, owner=owner))
    files: dict[str, bytes] = {}
    for user, persona in (pair for pair, count in pairs.items() if count):
        files[free_id(persona if owner.kind == "user" else user, files)] = await app.memory.export_lines(user, persona)

    def pack(connection: Connection) -> bytes:
        data = {"format": ARCHIVE_FORMAT, "version": ARCHIVE_VERSION, owner.kind: owner.id}
        tables = ownership.dump(connection, owner, _feature_rows(app, owner))
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("data.json", json.dumps(data | {"tables": tables}, ensure_ascii=False, indent=1))
            for name, lines in files.items():
                archive.writestr(f"memory/{name}.jsonl", lines)
        return packed.getvalue()

    return await app.database.peek(pack)


async def erase(app: App, owner: DataOwner) -> int:
    """Returns how many memories went. If it is cut short, the owner is still listed, and it can be asked again."""
    pairs = await app.database.read(partial(ownership.memory_counts, owner=owner))
    count = 0
    for user in dict.fromkeys(user for user, _ in pairs):
        gone = await app.eraser.forget_all(user, [persona for each, persona in pairs if each == user])
        count += 0 if ownership.is_made_up(user) else gone.count
    await app.telemetry.log.rewrite(lambda record: None if record.get(owner.kind) == owner.id else record)

    def work(connection: Connection) -> None:
        members.erase(connection, owner)
        for feature in app.features.values():
            feature.release(connection, owner)
        ownership.erase(connection, owner, _feature_rows(app, owner))
        edits.owe_scrub(connection)

    await app.database.write(work)
    await app.start_afresh(owner)
    await app.memory.scrub()
    if owner.kind == "persona":
        await asyncio.to_thread(_empty_trash, app, owner.id)
    return count


async def add_member(app: App, name: str, returning: bool = False) -> tuple[Member, str]:
    """Unless they are `returning`, they inherit nothing from a removed member of the same name."""
    moved: dict[str, str] = {}

    def reassign(connection: Connection, user: str, to: str) -> None:
        ownership.reassign(connection, user, to)
        for feature in app.features.values():
            feature.reassign(connection, user, to)
        moved[user] = to

    invited = await app.members.add(name, app.persona_name, returning, reassign)
    for user in moved:
        await app.start_afresh(DataOwner("user", user))
        await app.telemetry.log.rewrite(
            lambda record: record | {"user": moved[record["user"]]} if record.get("user") in moved else record
        )
    return invited


async def find_user(app: App, name: str, new: bool = False) -> str:
    """The user whom a command's `--user` means, in any letter case. With `new`, it may be one who has nothing yet."""
    counts = await app.database.read(ownership.memory_counts)
    household = [LOCAL_USER, *await app.members.names(removed=False), *await app.members.names(removed=True)]
    # Not one with an empty memory, which a slip of the letter case may have made.
    known = {*household, *(user for (user, _), count in counts.items() if count and not ownership.is_made_up(user))}
    alike = [name] if name in known else [each for each in (household if new else known) if fold(each) == fold(name)]
    if len(alike) == 1:
        return alike[0]
    if new or (not alike and any(user == name for user, _ in counts)):
        return name
    problem = f"There is {'more than one' if alike else 'no'} user named {name!r}."
    raise VoiceAgentError(f"{problem} {_there_are(alike or known)}", "not_found")


async def find_persona(app: App, name: str) -> str:
    """The id of a present persona, or else of a deleted one whose data is still stored."""
    try:
        return app.personas.get(name).id
    except VoiceAgentError as missing:
        if missing.code != "not_found":
            raise
        try:
            return (await find_removed(app, "persona", name)).id
        except VoiceAgentError:
            raise missing from None


async def foreign_origin(app: App, persona: str, data: bytes) -> str | None:
    """A sentence, if this is another persona's export. Once two memories are mixed, they cannot be told apart."""
    origin, ours = await asyncio.to_thread(records.origin_of, data), app.personas.get(persona)
    if (
        origin is None
        or origin.persona == ours.id
        or (origin.speaker and fold(origin.speaker) in map(fold, ours.names))
    ):
        return None
    other = origin.persona and (origin.speaker or origin.persona)
    # The first release did not note the persona, and a file written by hand may name any speaker.
    if other is None and origin.speaker:
        present = await asyncio.to_thread(app.personas.listings)
        names = [*(each.summary.name for each in present), *(each.name for each in await removed(app))]
        other = origin.speaker if slug(origin.speaker) in map(slug, names) else None
    return f"This is the memory of {other[:100]!r}, and not of {ours.name}." if other else None


def _feature_rows(app: App, owner: DataOwner) -> Rows:
    return {table: ours for feature in app.features.values() for table, ours in feature.rows_of(owner).items()}


def _empty_trash(app: App, persona: str) -> None:
    for folder in (folder for folder, id in app.personas.trash().items() if id == persona):
        try:
            folder.unlink() if folder.is_symlink() else shutil.rmtree(folder)
        except OSError as error:
            raise VoiceAgentError(f"Cannot remove {folder}: {error.strerror}.", "storage") from error


def _there_are(names: Collection[str]) -> str:
    shown, more = sorted(names)[:_MOST_NAMED], len(names) - _MOST_NAMED
    return f"There are: {', '.join(shown)}{f' and {more} more' * (more > 0)}." if names else ""
