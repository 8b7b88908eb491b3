"""What is remembered, and the user's say over it."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, StringConstraints

from voice_agent.dialogue.events import MessageRemoved, MessageSaved
from voice_agent.dialogue.window import MOST_MESSAGES
from voice_agent.errors import VoiceAgentError
from voice_agent.memory import Item, Kind, Names, Selection
from voice_agent.memory.records import MAX_TEXT_CHARACTERS
from voice_agent.memory.wire import MAX_QUERY_CHARACTERS, MAX_RESULTS, hits_json, item_json, read_kinds
from voice_agent.server.context import TheApp, TheCaller, TheUser, for_members

router = APIRouter(prefix="/memory")
MAX_HISTORY = 100  # earlier versions shown with a fact


async def _owners(app: TheApp, caller: TheCaller, user: TheUser, persona: str = "") -> tuple[str, str]:
    """An empty value is the same as none."""
    return user, app.personas.get(caller.persona(persona) or app.persona_name).id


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


@router.get("/search")
@for_members
async def search(
    app: TheApp,
    owners: Owners,
    kinds: Kinds,
    q: Annotated[str, Query(min_length=1, max_length=MAX_QUERY_CHARACTERS)],
    k: Annotated[int, Query(ge=1, le=MAX_RESULTS)] = 10,
) -> dict[str, Any]:
    return hits_json(await app.memory.search(*owners, q, k, kinds))


@router.post("/import")
@for_members
async def import_lines(request: Request, app: TheApp, owners: Owners) -> dict[str, int]:
    profile = app.profile(*owners)
    names = Names(profile.user_name, profile.persona.name)
    return asdict(await app.memory.import_lines(*owners, await request.body(), names))


@router.get("/export")
@for_members
async def export_lines(app: TheApp, owners: Owners) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="memory.jsonl"'}
    return Response(await app.memory.export_lines(*owners), media_type="application/x-ndjson", headers=headers)


@router.get("/status")
@for_members
async def status(app: TheApp, caller: TheCaller, owners: Owners) -> dict[str, Any]:
    found = await app.memory.status(*owners)
    return asdict(found) | {"notice": found.notice and caller.worded("embeddings", found.notice)}


@router.get("/recalled")
@for_members
async def recalled(app: TheApp, owners: Owners, reply: str) -> dict[str, Any]:
    await _item(app, owners, reply)
    return {"items": list(map(item_json, await app.memory.recalled_by(*owners, reply)))}


@router.get("/items")
@for_members
async def list_items(
    app: TheApp,
    owners: Owners,
    kinds: Kinds,
    pinned: bool | None = None,
    limit: Annotated[int, Query(ge=1, le=MAX_RESULTS)] = 50,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> dict[str, Any]:
    which = Selection(kinds, pinned=pinned)
    items = await app.memory.browse(*owners, which, limit, offset)
    total = sum((await app.memory.count(*owners, which)).values())
    return {"items": list(map(item_json, items)), "total": total, "more": offset + len(items) < total}


@router.get("/items/{id:path}")
@for_members
async def show(id: str, app: TheApp, owners: Owners) -> dict[str, Any]:
    item = await _item(app, owners, id)
    versions = Selection(["fact"], key=item.key, superseded=True)
    history = await app.memory.browse(*owners, versions, MAX_HISTORY) if item.key else []
    return item_json(item) | {
        "history": [item_json(each) for each in history if each.id != id],
        "source_messages": list(map(item_json, await app.memory.get(*owners, item.sources))),
    }


@router.patch("/items/{id:path}")
@for_members
async def edit(id: str, body: Edit, app: TheApp, owners: Owners) -> dict[str, Any]:
    item = await app.memory.edit(*owners, id, text=body.text, pinned=body.pinned)
    if body.text is not None and item.kind == "message":
        conversation = await app.conversation(*owners)
        await conversation.resume()
        # An open chat would take an older message for a new one.
        for message in await conversation.log.latest(MOST_MESSAGES):
            if message.id == id:
                conversation.publish(MessageSaved(message))
    return item_json(item)


@router.delete("/items/{id:path}")
@for_members
async def forget(id: str, app: TheApp, owners: Owners, sources: bool = False) -> dict[str, int]:
    item = await _item(app, owners, id)
    conversation = await app.conversation(*owners)
    count = await app.memory.forget(*owners, [id], sources=sources)
    await conversation.resume()
    for gone in [id] if item.kind == "message" else item.sources if sources else ():
        conversation.publish(MessageRemoved(gone))
    return {"forgotten": count}


@router.delete("")
@for_members
async def forget_all(
    app: TheApp, owners: Owners, everything: Annotated[bool, Query(alias="all")] = False
) -> dict[str, int]:
    if not everything:
        raise VoiceAgentError("This forgets everything for the user and persona. Add all=true to mean it.", "invalid")
    conversation = await app.conversation(*owners)
    shown = await conversation.log.latest(MAX_RESULTS)
    count = await app.memory.forget_all(*owners)
    await conversation.resume()
    for message in shown:
        conversation.publish(MessageRemoved(message.id))
    return {"forgotten": count}


async def _item(app: TheApp, owners: tuple[str, str], id: str) -> Item:
    for item in await app.memory.get(*owners, [id]):
        return item
    raise VoiceAgentError(f"There is no memory with the id {id!r}.", "not_found")
