"""Speech for scripts and home automation."""

from fastapi import APIRouter
from pydantic import BaseModel

from voice_agent.app import LOCAL_USER
from voice_agent.conversation.wire import MessageText
from voice_agent.server.context import TheApp
from voice_agent.settings import Name

router = APIRouter()


class Line(BaseModel):
    text: MessageText
    user: Name | None = None


@router.post("/say")
async def say(body: Line, app: TheApp) -> dict[str, int]:
    return {"ahead": app.announcer.say(body.user or LOCAL_USER, body.text)}
