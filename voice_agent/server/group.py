"""The guests of a call."""

from fastapi import APIRouter
from pydantic import Field

from voice_agent.call.session import Session
from voice_agent.schema import ApiModel
from voice_agent.server.context import TheApp, TheUser, call_of, for_members

router = APIRouter()


class GuestList(ApiModel):
    guests: list[str] = Field(description="Persona ids.")


@router.get("/call/guests")
@for_members
async def guests(app: TheApp, user: TheUser) -> GuestList:
    return _listing(app.calls.of(user))


@router.put("/call/guests/{persona}")
@for_members
async def invite(persona: str, app: TheApp, user: TheUser) -> GuestList:
    call = call_of(app, user)
    await call.moderator.invite(persona)
    return _listing(call)


@router.delete("/call/guests/{persona}")
@for_members
async def dismiss(persona: str, app: TheApp, user: TheUser) -> GuestList:
    call = call_of(app, user)
    await call.moderator.dismiss(persona)
    return _listing(call)


def _listing(call: Session | None) -> GuestList:
    return GuestList(guests=[participant.persona.id for participant in call.group.guests] if call else [])
