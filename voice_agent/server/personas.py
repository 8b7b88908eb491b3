"""Who can be talked to: listing, editing, importing and exporting personas.

Routes that touch files are plain functions, which FastAPI runs in threads.
"""

import asyncio
import re
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from pydantic import Field

from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.files import file_inside
from voice_agent.persona.cards import Container, Spec, export_card, import_card, import_lorebook
from voice_agent.persona.editing import create_persona, delete_persona, update_persona
from voice_agent.persona.faces import change_face, check_size, check_vrm
from voice_agent.persona.folder import slug
from voice_agent.persona.listing import PersonaDetail, PersonaSummary, persona_detail, persona_summaries
from voice_agent.persona.model import PICTURE_TYPES
from voice_agent.schema import ApiModel
from voice_agent.server.context import TheApp, TheCaller, file_response, for_members
from voice_agent.server.faces import picture_response

router = APIRouter()

_PICTURE = file_response(*PICTURE_TYPES.values())


class ImportedPersona(PersonaDetail):
    warnings: list[str] = Field(description="What the card held that could not be kept as it was.")


class LoreCounts(ApiModel):
    id: str = Field(description="The persona's.")
    added: int
    skipped: int = Field(description="Entries that it had already.")


@router.get("/personas")
@for_members
def list_personas(app: TheApp, caller: TheCaller) -> list[PersonaSummary]:
    return [
        each.model_copy(update={"problem": caller.worded("bad_file", each.problem)}) if each.problem else each
        for each in persona_summaries(app.personas, caller.persona() or app.active_persona_id)
    ]


@router.post("/personas", status_code=201)
def create(fields: dict[str, Any], app: TheApp) -> PersonaDetail:
    return _describe(app, create_persona(app.personas, fields))


@router.post("/personas/import", status_code=201)
async def import_persona(request: Request, app: TheApp, name: str | None = None) -> ImportedPersona:
    imported = await asyncio.to_thread(import_card, app.personas, await _upload(request), name)
    detail = await asyncio.to_thread(_describe, app, imported.id)
    return ImportedPersona(**dict(detail), warnings=list(imported.warnings))


@router.post("/personas/import/lorebook")
async def import_lore(request: Request, app: TheApp, into: str) -> LoreCounts:
    """Add the entries of a lorebook, or of a card's, to the persona `into`."""
    return LoreCounts.model_validate(
        await asyncio.to_thread(import_lorebook, app.personas, await _upload(request), into)
    )


@router.get("/personas/{id}")
def show(id: str, app: TheApp) -> PersonaDetail:
    return _describe(app, id)


@router.put("/personas/{id}")
def update(id: str, changes: dict[str, Any], app: TheApp) -> PersonaDetail:
    return _describe(app, update_persona(app.personas, id, changes))


@router.delete("/personas/{id}", status_code=204)
def delete(id: str, app: TheApp) -> None:
    delete_persona(app.personas, id, app.active_persona_id)


@router.get("/personas/{id}/export", **file_response("image/png", "application/json"))
def export(id: str, app: TheApp, spec: Spec = "v3", format: Container = "png") -> Response:
    persona = app.personas.get(id)
    stem = slug(persona.name)
    ascii_stem = stem if re.fullmatch("[a-z0-9_-]+", stem) else "persona"
    disposition = f"attachment; filename=\"{ascii_stem}.{format}\"; filename*=UTF-8''{quote(stem)}.{format}"
    return Response(
        export_card(app.personas, persona.id, spec, format),
        media_type="image/png" if format == "png" else "application/json",
        headers={"Content-Disposition": disposition},
    )


@router.get("/personas/{id}/avatar", **_PICTURE)
@for_members
def avatar(id: str, app: TheApp) -> FileResponse:
    listing = app.personas.listing(id)
    return picture_response(listing.folder, listing.summary.avatar, "That persona has no avatar.")


@router.get("/personas/{id}/sprites/{emotion}", **_PICTURE)
@for_members
def sprite(id: str, emotion: str, app: TheApp) -> FileResponse:
    listing = app.personas.listing(id)
    return picture_response(listing.folder, listing.summary.sprites.get(emotion), "That persona has no such sprite.")


@router.get("/personas/{id}/vrm", **file_response("model/gltf-binary"))
@for_members
def model(id: str, app: TheApp) -> FileResponse:
    listing = app.personas.listing(id)
    if listing.summary.vrm is None:
        raise VoiceAgentError("That persona has no VRM model.", "not_found")
    path = listing.folder / listing.summary.vrm
    if not file_inside(listing.folder, path):
        raise VoiceAgentError(f"There is no file {listing.summary.vrm} in the persona's folder.", "not_found")
    check_size(path.stat().st_size)
    check_vrm(path.read_bytes())
    return FileResponse(path, media_type="model/gltf-binary")


@router.put("/personas/{id}/face")
async def put_face(id: str, request: Request, app: TheApp, emotion: str | None = None) -> PersonaDetail:
    changed = await asyncio.to_thread(change_face, app.personas, id, await _upload(request), emotion)
    return await asyncio.to_thread(_describe, app, changed)


async def _upload(request: Request) -> bytes:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise VoiceAgentError("Send the file itself as the body, not as a form.", "bad_request")
    return await request.body()


def _describe(app: App, id: str) -> PersonaDetail:
    return persona_detail(app.personas, id, app.active_persona_id)
