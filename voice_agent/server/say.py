"""Speech for scripts and home automation."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from voice_agent.dialogue.wire import MessageText
from voice_agent.schema import ApiModel
from voice_agent.server.context import TheApp, TheCaller, for_members
from voice_agent.settings import Name

router = APIRouter()


class Announcement(BaseModel):
    text: MessageText
    user: Name | None = None


class QueuePosition(ApiModel):
    ahead: int = Field(description="How many announcements are waiting before this one.")


@router.post("/say")
@for_members
async def say(body: Announcement, app: TheApp, caller: TheCaller) -> QueuePosition:
    return QueuePosition(ahead=app.announcer.say(caller.user(body.user), body.text))
