"""The guests of a call."""

from fastapi import APIRouter
from pydantic import Field

from voice_agent.schema import ApiModel
from voice_agent.server.context import TheApp, TheUser, call_of, for_members

router = APIRouter()


class GuestList(ApiModel):
    guests: list[str] = Field(description="Persona ids.")


@router.get("/call/guests")
@for_members
async def guests(app: TheApp, user: TheUser) -> GuestList:
    return GuestList(guests=app.guests.of(app.calls.of(user)))


@router.put("/call/guests/{persona}")
@for_members
async def invite(persona: str, app: TheApp, user: TheUser) -> GuestList:
    call = call_of(app, user)
    await app.guests.invite(call, persona)
    return GuestList(guests=app.guests.of(call))


@router.delete("/call/guests/{persona}")
@for_members
async def dismiss(persona: str, app: TheApp, user: TheUser) -> GuestList:
    call = call_of(app, user)
    await app.guests.dismiss(call, persona)
    return GuestList(guests=app.guests.of(call))
