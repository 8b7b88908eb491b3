"""The guests of a call."""

from fastapi import APIRouter

from voice_agent.conversation.call.call import Call
from voice_agent.server.context import TheApp, TheUser, call_of, for_members

router = APIRouter()


@router.get("/call/guests")
@for_members
async def guests(app: TheApp, user: TheUser) -> dict[str, list[str]]:
    return _listing(app.calls.of(user))


@router.put("/call/guests/{persona}")
@for_members
async def invite(persona: str, app: TheApp, user: TheUser) -> dict[str, list[str]]:
    call = call_of(app, user)
    await call.chair.invite(persona)
    return _listing(call)


@router.delete("/call/guests/{persona}")
@for_members
async def dismiss(persona: str, app: TheApp, user: TheUser) -> dict[str, list[str]]:
    call = call_of(app, user)
    await call.chair.dismiss(persona)
    return _listing(call)


def _listing(call: Call | None) -> dict[str, list[str]]:
    return {"guests": [seat.persona.id for seat in call.group.guests] if call else []}
