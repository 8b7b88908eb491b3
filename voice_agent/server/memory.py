"""What is remembered, and the user's say over it."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from voice_agent import erasure
from voice_agent.dialogue.events import MessageSaved
from voice_agent.dialogue.window import MOST_MESSAGES
from voice_agent.errors import VoiceAgentError
from voice_agent.memory import Item, Kind, Names, Selection
from voice_agent.memory.records import MAX_TEXT_CHARACTERS
from voice_agent.memory.results import State
from voice_agent.memory.wire import (
    MAX_QUERY_CHARACTERS,
    MAX_RESULTS,
    MemoryItem,
    SearchResults,
    memory_item,
    read_kinds,
)
from voice_agent.schema import ApiModel, api_row
from voice_agent.server.context import TheApp, TheCaller, TheUser, file_response, for_members

router = APIRouter(prefix="/memory")
MAX_HISTORY = 100  # earlier versions shown with a fact


async def _owners(app: TheApp, caller: TheCaller, user: TheUser, persona: str = "") -> tuple[str, str]:
    """An empty value is the same as none. The persona may be a deleted one."""
    return user, await erasure.find_persona(app, caller.persona(persona) or app.persona_name)


async def _kinds(kind: Annotated[list[str] | None, Query()] = None) -> list[Kind]:
    return read_kinds(kind or [])


Owners = Annotated[tuple[str, str], Depends(_owners)]
Kinds = Annotated[list[Kind], Depends(_kinds)]


class Edit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: (
        Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT_CHARACTERS)] | None
    ) = None
    pinned: bool | None = None
    shared: bool | None = Field(default=None, description="Whether the user's other personas are told a fact too.")


class IntendedChange(BaseModel):
    """A correction if it has a `text`, and otherwise a deletion."""

    model_config = ConfigDict(extra="forbid")

    id: str
    sources: bool = False
    text: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_TEXT_CHARACTERS)] | None = None


class Consequences(ApiModel):
    removed: list[MemoryItem] = Field(description="What would be erased, oldest first.")
    withheld: list[MemoryItem] = Field(description="Messages that would stay, but never be shown to a model again.")


@api_row
class MemoryItemDetail(MemoryItem):
    history: Annotated[list[MemoryItem], Field(description="A fact's superseded versions.")]
    source_messages: list[MemoryItem]


class MemoryPage(ApiModel):
    items: list[MemoryItem]
    total: int = Field(description="How many match, on all pages.")
    more: bool


class RecalledItems(ApiModel):
    items: list[MemoryItem] = Field(description="The memories that the reply's prompt held.")


class MemoryStatus(ApiModel):
    embeddings: State
    model: str | None = Field(description="The embedding model.")
    counts: dict[str, int] = Field(description="By kind.")
    waiting: int = Field(description="How many are still to be embedded. Keywords find them meanwhile.")
    notice: str | None = Field(description="What is wrong with the embeddings.")


class ImportCounts(ApiModel):
    added: int
    skipped: int = Field(description="Lines that were there already.")


class ForgottenCount(ApiModel):
    forgotten: int


@router.get("/search")
@for_members
async def search(
    app: TheApp,
    owners: Owners,
    kinds: Kinds,
    q: Annotated[str, Query(min_length=1, max_length=MAX_QUERY_CHARACTERS)],
    k: Annotated[int, Query(ge=1, le=MAX_RESULTS)] = 10,
    matching: Annotated[bool, Query(description="Leave out those that have nothing to do with `q`.")] = False,
) -> SearchResults:
    return SearchResults.of(await app.memory.search(*owners, q, k, kinds, matching))


@router.post("/import")
@for_members
async def import_lines(
    request: Request,
    app: TheApp,
    owners: Owners,
    force: Annotated[bool, Query(description="Take it even if it is another persona's export.")] = False,
) -> ImportCounts:
    profile = app.profile(*owners)
    if not force and (doubt := await erasure.foreign_origin(app, owners[1], await request.body())):
        raise VoiceAgentError(f"{doubt} Add force=true to import it all the same.", "other_persona")
    names = Names(profile.user_name, profile.persona.name)
    return ImportCounts.model_validate(await app.memory.import_lines(*owners, await request.body(), names))


@router.get("/export", **file_response("application/x-ndjson"))
@for_members
async def export_lines(app: TheApp, owners: Owners) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="memory.jsonl"'}
    return Response(await app.memory.export_lines(*owners), media_type="application/x-ndjson", headers=headers)


@router.get("/status")
@for_members
async def status(app: TheApp, caller: TheCaller, owners: Owners) -> MemoryStatus:
    found = MemoryStatus.model_validate(await app.memory.status(*owners))
    return found.model_copy(update={"notice": found.notice and caller.worded("embeddings", found.notice)})


@router.get("/recalled")
@for_members
async def recalled(app: TheApp, owners: Owners, reply: str) -> RecalledItems:
    await _item(app, owners, reply)
    return RecalledItems(items=list(map(memory_item, await app.memory.recalled_by(*owners, reply))))


@router.get("/items")
@for_members
async def list_items(
    app: TheApp,
    owners: Owners,
    kinds: Kinds,
    pinned: bool | None = None,
    limit: Annotated[int, Query(ge=1, le=MAX_RESULTS)] = 50,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> MemoryPage:
    which = Selection(kinds, pinned=pinned)
    items = await app.memory.browse(*owners, which, limit, offset)
    total = sum((await app.memory.count(*owners, which)).values())
    return MemoryPage(items=list(map(memory_item, items)), total=total, more=offset + len(items) < total)


@router.get("/items/{id:path}")
@for_members
async def show(id: str, app: TheApp, owners: Owners) -> MemoryItemDetail:
    item = await _item(app, owners, id)
    versions = Selection(["fact"], key=item.key, superseded=True)
    history = await app.memory.browse(*owners, versions, MAX_HISTORY) if item.key else []
    return MemoryItemDetail(
        **memory_item(item),
        history=[memory_item(each) for each in history if each.id != id],
        source_messages=list(map(memory_item, await app.memory.get(*owners, item.sources))),
    )


@router.post("/preview")
@for_members
async def preview(body: IntendedChange, app: TheApp, owners: Owners) -> Consequences:
    fallout = await app.eraser.preview(*owners, await _item(app, owners, body.id), body.text, sources=body.sources)
    removed, withheld = (
        [memory_item(item) for item in sorted(some.values(), key=lambda item: item.time.timestamp())]
        for some in (fallout.removed, fallout.withheld)
    )
    return Consequences(removed=removed, withheld=withheld)


@router.patch("/items/{id:path}")
@for_members
async def edit(id: str, body: Edit, app: TheApp, owners: Owners) -> MemoryItem:
    if body.text is not None:
        await app.eraser.correct(*owners, await _item(app, owners, id), body.text)
    item = await app.memory.edit(*owners, id, pinned=body.pinned, shared=body.shared)
    if body.text is not None and item.kind == "message" and (conversation := app.conversations.get(owners)):
        await conversation.resume()
        # An open chat would take an older message for a new one.
        for message in await conversation.log.latest(MOST_MESSAGES):
            if message.id == id:
                conversation.publish(MessageSaved(message))
    return memory_item(item)


@router.delete("/items/{id:path}")
@for_members
async def forget(id: str, app: TheApp, owners: Owners, sources: bool = False) -> ForgottenCount:
    await _item(app, owners, id)
    return ForgottenCount(forgotten=(await app.eraser.forget(*owners, [id], sources=sources)).count)


@router.delete("")
@for_members
async def forget_all(
    app: TheApp,
    owners: Owners,
    everything: Annotated[bool, Query(alias="all")] = False,
    every_persona: Annotated[bool, Query(description="With all personas, deleted ones included.")] = False,
    belongings: Annotated[bool, Query(description="Also remove the user's reminders and lists.")] = False,
) -> ForgottenCount:
    if not everything:
        raise VoiceAgentError("This forgets everything for the user and persona. Add all=true to mean it.", "invalid")
    user, persona = owners
    gone = await app.eraser.forget_all(user, await app.eraser.personas_of(user) if every_persona else [persona])
    if belongings:
        await app.eraser.remove_belongings(user)
    return ForgottenCount(forgotten=gone.count)


async def _item(app: TheApp, owners: tuple[str, str], id: str) -> Item:
    for item in await app.memory.get(*owners, [id]):
        return item
    raise VoiceAgentError(f"There is no memory with the id {id!r}.", "not_found")
