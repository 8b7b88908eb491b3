"""Controlling a call from outside its page, as a script does: its microphone, its guests, and announcements."""

from fastapi import APIRouter
from pydantic import BaseModel, Field, StrictBool

from voice_agent.call.session import Session
from voice_agent.call.wake_gate import Mode
from voice_agent.dialogue.events import MuteRequested
from voice_agent.dialogue.wire import MessageText
from voice_agent.schema import ApiModel
from voice_agent.server.context import TheApp, TheCaller, TheUser, call_of, for_members
from voice_agent.settings import Name

router = APIRouter()


class MicrophoneChange(BaseModel):
    muted: StrictBool


class MicrophoneState(ApiModel):
    mode: Mode
    awake: bool = Field(description="False while it waits for its wake word.")
    muted: bool


@router.get("/microphone")
@for_members
async def get_microphone(app: TheApp, user: TheUser) -> MicrophoneState:
    return _microphone_state(call_of(app, user))


@router.put("/microphone")
@for_members
async def set_microphone(change: MicrophoneChange, app: TheApp, user: TheUser) -> MicrophoneState:
    return _mute(call_of(app, user), change.muted)


@router.post("/microphone/toggle")
@for_members
async def toggle_microphone(app: TheApp, user: TheUser) -> MicrophoneState:
    call = call_of(app, user)
    return _mute(call, not call.muted)


def _mute(call: Session, muted: bool) -> MicrophoneState:
    """It holds at once, even for a client that takes no notice of being told."""
    call.mute(muted)
    call.emit(MuteRequested(muted))
    return _microphone_state(call)


def _microphone_state(call: Session) -> MicrophoneState:
    return MicrophoneState(mode=call.wake_gate.mode, awake=not call.wake_gate.dozing, muted=call.muted)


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


class Announcement(BaseModel):
    text: MessageText
    user: Name | None = None


class QueuePosition(ApiModel):
    ahead: int = Field(description="How many announcements are waiting before this one.")


@router.post("/say")
@for_members
async def say(body: Announcement, app: TheApp, caller: TheCaller) -> QueuePosition:
    return QueuePosition(ahead=app.announcer.say(caller.user(body.user), body.text))
