"""Opening a call: SmallWebRTC signalling, or a WebSocket."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, WebSocket, WebSocketDisconnect
from pydantic import AliasChoices, BaseModel, Field

from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.schema import ApiModel, absent_if_none
from voice_agent.server.context import Caller, ReadyApp, TheApp, TheCaller, TheConnections, for_members, require_ready
from voice_agent.server.relay import where_the_call_is
from voice_agent.settings import Name
from voice_agent.storage.members import Member
from voice_agent.transport import rtvi
from voice_agent.transport.base import Admission
from voice_agent.transport.connections import ConnectionManager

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


class SdpAnswer(ApiModel):
    sdp: str
    type: Literal["answer"] = "answer"
    pc_id: str = Field(description="The connection's id, for its candidates and for a later offer.")


class CandidatesAccepted(ApiModel):
    status: Literal["ok"] = "ok"


class IceServer(ApiModel):
    """As a browser's RTCPeerConnection takes it."""

    urls: str | list[str]
    username: str | None = absent_if_none("For a TURN server.")
    credential: str | None = absent_if_none("For a TURN server.")


@router.post("/offer")
@for_members
async def offer(body: Offer, caller: TheCaller, app: ReadyApp, connections: TheConnections) -> SdpAnswer:
    """Open a WebRTC call. On its data channel, each RTVI `server-message` holds a `CallEvent`."""
    going_on = body.pc_id if not body.restart_pc else None
    if going_on and (answer := await _renegotiate(app, connections, going_on, caller.member, body.sdp)):
        return answer
    admission = await _admission(app, caller, body.options or CallOptions())
    pc_id, sdp = await connections.answer(body.sdp, admission, body.pc_id)
    return SdpAnswer(sdp=sdp, pc_id=pc_id)


@router.patch("/offer")
@for_members
async def add_candidates(
    body: Candidates, caller: TheCaller, app: TheApp, connections: TheConnections
) -> CandidatesAccepted:
    candidates = [(each.candidate or "", each.sdp_mid, each.sdp_mline_index) for each in body.candidates]
    if accepted := await _add_candidates(app, connections, body.pc_id, caller.member, candidates):
        return accepted
    raise VoiceAgentError("There is no connection with that pc_id.", "not_found")


@router.websocket("/call")
@for_members
async def call(
    socket: WebSocket,
    options: Annotated[CallOptions, Query()],
    caller: TheCaller,
    app: TheApp,
    connections: TheConnections,
) -> None:
    """A browser cannot read why a handshake was refused, so the socket is accepted first."""
    await socket.accept()
    try:
        await connections.carry(socket, await _admission(require_ready(app), caller, options))
    except VoiceAgentError as error:
        with suppress(WebSocketDisconnect):
            refusal = {"error": caller.worded(error.code, str(error)), "code": error.code, "fatal": True}
            await socket.send_text(rtvi.message("error", refusal))
            await socket.close()


@router.get("/ice-servers")
@for_members
async def ice_servers(connections: TheConnections) -> list[IceServer]:
    servers = connections.ice.ice_servers()
    return [IceServer.model_validate(each) if each.username else IceServer(urls=each.urls) for each in servers]


@where_the_call_is
async def _renegotiate(
    _: App, connections: ConnectionManager, pc_id: str, member: str | None, sdp: str
) -> SdpAnswer | None:
    peer = connections.peer(pc_id, member)
    return SdpAnswer(sdp=await peer.answer(sdp), pc_id=peer.id) if peer else None


@where_the_call_is
async def _add_candidates(
    _: App,
    connections: ConnectionManager,
    pc_id: str,
    member: str | None,
    candidates: Sequence[tuple[str, str | None, int | None]],
) -> CandidatesAccepted | None:
    if (peer := connections.peer(pc_id, member)) is None:
        return None
    for each in candidates:
        await peer.add_candidate(*each)
    return CandidatesAccepted()


async def _still_member(app: App, member: Member) -> bool:
    """A call goes on while the database is away."""
    try:
        return await app.members.still_holds(member)
    except VoiceAgentError:
        return True


async def _admission(app: App, caller: Caller, options: CallOptions) -> Admission:
    user = caller.user(options.user)
    still_member = partial(_still_member, app, caller.membership) if caller.membership else None
    return Admission(
        user,
        await app.call_factory(user, caller.persona(options.persona)),
        app.guests,
        not options.resume,
        still_member,
    )
