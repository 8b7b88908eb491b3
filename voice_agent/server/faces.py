"""A persona's earlier faces. The routes touch files, so they are plain functions, which FastAPI runs in threads."""

from pathlib import Path
from urllib.parse import quote

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import Field

from voice_agent.errors import VoiceAgentError
from voice_agent.files import file_inside
from voice_agent.persona.faces import ORIGINAL, Face, earlier_face, earlier_faces, restore_face
from voice_agent.persona.listing import PersonaDetail, persona_detail
from voice_agent.persona.model import PICTURE_TYPES
from voice_agent.schema import ApiModel
from voice_agent.server.context import TheApp, file_response

router = APIRouter()

# An SVG from a card is a stranger's document. Opened by its address, it must not run as our origin.
_INERT = {"Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'"}


class EarlierFace(ApiModel):
    id: str
    original: bool = Field(description="It is the one that a bundled persona comes with.")
    picture: str | None = Field(description="The address of a picture of it.")
    sprites: int = Field(description="How many it has.")
    vrm: bool = Field(description="It has a 3D model.")


@router.get("/personas/{id}/faces")
def list_earlier_faces(id: str, app: TheApp) -> list[EarlierFace]:
    """Newest first, without the one that it has now."""
    url = f"/api/personas/{quote(app.personas.listing(id).summary.id, safe='')}/faces"
    return [
        EarlierFace(
            id=each,
            original=each == ORIGINAL,
            picture=f"{url}/{each}/picture" if _picture_of(face) else None,
            sprites=len(face.sprites),
            vrm=face.vrm is not None,
        )
        for each, (face, _) in earlier_faces(app.personas, id).items()
    ]


@router.get("/personas/{id}/faces/{face}/picture", **file_response(*PICTURE_TYPES.values()))
def earlier_picture(id: str, face: str, app: TheApp) -> FileResponse:
    found, folder = earlier_face(app.personas, id, face)
    return picture_response(folder, _picture_of(found), "That face has no picture.")


@router.post("/personas/{id}/faces/{face}/restore")
def restore_earlier_face(id: str, face: str, app: TheApp) -> PersonaDetail:
    """The persona's other fields stay as they are."""
    return persona_detail(app.personas, restore_face(app.personas, id, face), app.active_persona_id)


def picture_response(folder: Path, path: Path | None, absent: str) -> FileResponse:
    if path is None or not file_inside(folder, folder / path):
        raise VoiceAgentError(absent, "not_found")
    return FileResponse(folder / path, media_type=PICTURE_TYPES[path.suffix.lower()], headers=_INERT)


def _picture_of(face: Face) -> Path | None:
    return next((path for path in map(Path, face.paths) if path.suffix.lower() in PICTURE_TYPES), None)
