"""Speech for scripts and home automation."""

from fastapi import APIRouter
from pydantic import BaseModel

from voice_agent.conversation.wire import MessageText
from voice_agent.server.context import TheApp, TheCaller, for_members
from voice_agent.settings import Name

router = APIRouter()


class Line(BaseModel):
    text: MessageText
    user: Name | None = None


@router.post("/say")
@for_members
async def say(body: Line, app: TheApp, caller: TheCaller) -> dict[str, int]:
    return {"ahead": app.announcer.say(caller.user(body.user), body.text)}
