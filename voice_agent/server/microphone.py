"""Muting a call from outside its page, as a hotkey tool does."""

from fastapi import APIRouter
from pydantic import BaseModel, Field, StrictBool

from voice_agent.call.session import Session
from voice_agent.call.wake_gate import Mode
from voice_agent.dialogue.events import MuteRequested
from voice_agent.schema import ApiModel
from voice_agent.server.context import TheApp, TheUser, call_of, for_members

router = APIRouter(prefix="/microphone")


class MicrophoneChange(BaseModel):
    muted: StrictBool


class MicrophoneState(ApiModel):
    mode: Mode
    awake: bool = Field(description="False while it waits for its wake word.")
    muted: bool


@router.get("")
@for_members
async def get_microphone(app: TheApp, user: TheUser) -> MicrophoneState:
    return _describe(call_of(app, user))


@router.put("")
@for_members
async def set_microphone(change: MicrophoneChange, app: TheApp, user: TheUser) -> MicrophoneState:
    return _mute(call_of(app, user), change.muted)


@router.post("/toggle")
@for_members
async def toggle_microphone(app: TheApp, user: TheUser) -> MicrophoneState:
    call = call_of(app, user)
    return _mute(call, not call.muted)


def _mute(call: Session, muted: bool) -> MicrophoneState:
    """It holds at once, even for a client that takes no notice of being told."""
    call.mute(muted)
    call.emit(MuteRequested(muted))
    return _describe(call)


def _describe(call: Session) -> MicrophoneState:
    return MicrophoneState(mode=call.wake_gate.mode, awake=not call.wake_gate.dozing, muted=call.muted)
