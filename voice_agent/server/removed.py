"""What removed members and deleted personas have left behind. These routes are the owner's."""

from urllib.parse import quote

from fastapi import APIRouter, Response

from voice_agent import erasure
from voice_agent.erasure import Removed, RemovedKind
from voice_agent.persona.folder import slug
from voice_agent.server.context import TheApp, file_response
from voice_agent.server.memory import ForgottenCount

router = APIRouter(prefix="/removed")


@router.get("")
async def list_removed(app: TheApp) -> list[Removed]:
    return await erasure.removed(app)


@router.get("/{kind}/{id}/export", **file_response("application/zip"))
async def export_removed(kind: RemovedKind, id: str, app: TheApp) -> Response:
    found = await erasure.find_removed(app, kind, id)
    disposition = f"attachment; filename=\"{kind}.zip\"; filename*=UTF-8''{quote(slug(found.id))}.zip"
    data = await erasure.export(app, found.owner)
    return Response(data, media_type="application/zip", headers={"Content-Disposition": disposition})


@router.delete("/{kind}/{id}")
async def erase_removed(kind: RemovedKind, id: str, app: TheApp) -> ForgottenCount:
    found = await erasure.find_removed(app, kind, id)
    return ForgottenCount(forgotten=await erasure.erase(app, found.owner))
