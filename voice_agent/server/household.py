"""The household's members, and what a caller may know of themselves."""

import asyncio

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from voice_agent import erasure
from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.schema import ApiModel
from voice_agent.server import addresses
from voice_agent.server.access import COOKIE
from voice_agent.server.addresses import Invitation, MemberInfo, invitation
from voice_agent.server.context import TheApp, TheCaller, TheConnections, file_response, for_members
from voice_agent.server.relay import where_the_call_is
from voice_agent.settings import Name
from voice_agent.transport.connections import ConnectionManager

router = APIRouter()


class NewMember(BaseModel):
    name: Name
    returning: bool = Field(default=False, description="A removed member, who gets their history back.")


class PersonaChoice(BaseModel):
    model_config = ConfigDict(extra="forbid")

    persona: Name


class Identity(ApiModel):
    user: str
    owner: bool
    persona: str = Field(description="The persona that they talk to.")
    open_to_household: bool = Field(description="The server asks for a token.")
    local_certificate: bool = Field(description="HTTPS uses the server's own certificate authority.")


class ChosenPersona(ApiModel):
    persona: str = Field(description="Its id.")


@router.get("/me")
@for_members
async def me(caller: TheCaller, app: TheApp, request: Request) -> Identity:
    return Identity(
        user=caller.user(),
        owner=caller.is_owner,
        persona=caller.persona() or app.persona_name,
        open_to_household=request.app.state.locked,
        local_certificate=addresses.serves_tls(app.settings) and app.settings.tls_cert is None,
    )


@router.patch("/me")
@for_members
async def choose(body: PersonaChoice, caller: TheCaller, app: TheApp, connections: TheConnections) -> ChosenPersona:
    """A member's own persona."""
    if not caller.member:
        raise VoiceAgentError("The owner's persona is a setting. Change it with PATCH /api/settings.", "conflict")
    persona_id = app.personas.get(body.persona).id
    await app.members.choose_persona(caller.member, persona_id)
    return await _switch(app, connections, caller.member, persona_id) or ChosenPersona(persona=persona_id)


@where_the_call_is
async def _switch(app: App, connections: ConnectionManager, user: str, persona_id: str) -> ChosenPersona | None:
    calls = [call for call in connections.calls() if call.conversation.user == user]
    for call in calls:
        call.switch(await app.conversation(user, persona_id))
    return ChosenPersona(persona=persona_id) if calls else None


@router.post("/sign-out", status_code=204)
@for_members
async def sign_out(response: Response) -> None:
    """Take the token out of this browser. It still works."""
    response.delete_cookie(COOKIE)


@router.get("/certificate", **file_response("application/x-x509-ca-cert"))
@for_members
async def certificate(app: TheApp) -> Response:
    """The local authority's, for a phone to trust."""
    from voice_agent.server.certificates import authority_der

    if (der := await asyncio.to_thread(authority_der, app.settings.data_dir)) is None:
        raise VoiceAgentError("This server has made no certificate.", "not_found")
    # Safari offers to install it only if it is not marked as an attachment.
    headers = {"Content-Disposition": 'inline; filename="voice-agent.crt"'}
    return Response(der, media_type="application/x-x509-ca-cert", headers=headers)


@router.get("/members")
async def list_members(app: TheApp) -> list[MemberInfo]:
    return list(map(MemberInfo.of, await app.members.listing()))


@router.post("/members", status_code=201)
async def add_member(body: NewMember, app: TheApp, request: Request) -> Invitation:
    member, token = await erasure.add_member(app, body.name, body.returning)
    return await asyncio.to_thread(invitation, member, token, _origin(request, app))


@router.post("/members/{name}/renew")
async def renew_member(name: Name, app: TheApp, connections: TheConnections, request: Request) -> Invitation:
    member, token = await app.members.renew(name)
    connections.dismiss(member.name)
    return await asyncio.to_thread(invitation, member, token, _origin(request, app))


@router.delete("/members/{name}", status_code=204)
async def revoke_member(name: Name, app: TheApp, connections: TheConnections) -> None:
    connections.dismiss((await app.members.revoke(name)).name)


def _origin(request: Request, app: TheApp) -> str:
    """An address by which the owner's browser has come from another machine is known to work."""
    if app.settings.public_url or addresses.is_loopback(request.url.hostname or "localhost"):
        return addresses.public_origin(app.settings)
    scheme = "https" if addresses.serves_tls(app.settings) else request.url.scheme
    return request.headers.get("origin") or f"{scheme}://{request.url.netloc}"
