"""Who can be talked to."""

from typing import Any

from fastapi import APIRouter
from fastapi.responses import FileResponse

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.listing import describe_all
from voice_agent.server.context import TheApp

router = APIRouter()


@router.get("/personas")
async def list_personas(app: TheApp) -> list[dict[str, Any]]:
    return describe_all(app.personas, app.profile().persona.id)


@router.get("/personas/{id}/avatar")
async def avatar(id: str, app: TheApp) -> FileResponse:
    path = app.personas.get(id).avatar
    if path is None or not path.is_file():
        raise VoiceAgentError("That persona has no avatar.", "not_found")
    return FileResponse(path)
