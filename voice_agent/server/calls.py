"""SmallWebRTC signalling."""

from typing import Any, Literal

from fastapi import APIRouter
from pydantic import AliasChoices, BaseModel, Field

from voice_agent.server.context import ReadyApp, TheSwitchboard
from voice_agent.settings import Name

router = APIRouter()


class CallOptions(BaseModel):
    user: Name | None = None
    persona: Name | None = None
    resume: bool = False


class Offer(BaseModel):
    sdp: str = Field(max_length=200_000)
    type: Literal["offer"]
    pc_id: str | None = None
    restart_pc: bool | None = False
    options: CallOptions | None = Field(None, validation_alias=AliasChoices("requestData", "request_data"))


class Candidate(BaseModel):
    candidate: str | None = Field(None, max_length=1000)
    sdp_mid: str | None = None
    sdp_mline_index: int | None = None


class Candidates(BaseModel):
    pc_id: str
    candidates: list[Candidate] = Field(max_length=200)


@router.post("/offer")
async def offer(body: Offer, app: ReadyApp, switchboard: TheSwitchboard) -> dict[str, str]:
    options = body.options or CallOptions()
    open_call = await app.call_factory(options.user, options.persona)
    pc_id, sdp = await switchboard.answer(body.sdp, open_call, body.pc_id, bool(body.restart_pc), not options.resume)
    return {"sdp": sdp, "type": "answer", "pc_id": pc_id}


@router.patch("/offer")
async def add_candidates(body: Candidates, switchboard: TheSwitchboard) -> dict[str, str]:
    peer = switchboard.peer(body.pc_id)
    for each in body.candidates:
        await peer.add_candidate(each.candidate or "", each.sdp_mid, each.sdp_mline_index)
    return {"status": "ok"}


@router.get("/ice-servers")
async def ice_servers(switchboard: TheSwitchboard) -> list[dict[str, Any]]:
    return [
        {"urls": server.urls}
        | ({"username": server.username, "credential": server.credential} if server.username else {})
        for server in switchboard.ice.ice_servers()
    ]
