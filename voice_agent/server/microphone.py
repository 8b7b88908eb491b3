"""Muting a call from outside its page, as a hotkey tool does."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, StrictBool

from voice_agent.call.session import Session
from voice_agent.dialogue.events import MuteRequested
from voice_agent.server.context import TheApp, TheUser, call_of, for_members

router = APIRouter(prefix="/microphone")


class Change(BaseModel):
    muted: StrictBool


@router.get("")
@for_members
async def get_microphone(app: TheApp, user: TheUser) -> dict[str, Any]:
    return _describe(call_of(app, user))


@router.put("")
@for_members
async def set_microphone(change: Change, app: TheApp, user: TheUser) -> dict[str, Any]:
    return _mute(call_of(app, user), change.muted)


@router.post("/toggle")
@for_members
async def toggle_microphone(app: TheApp, user: TheUser) -> dict[str, Any]:
    call = call_of(app, user)
    return _mute(call, not call.muted)


def _mute(call: Session, muted: bool) -> dict[str, Any]:
    """It holds at once, even for a client that takes no notice of being told."""
    call.mute(muted)
    call.emit(MuteRequested(muted))
    return _describe(call)


def _describe(call: Session) -> dict[str, Any]:
    return {"mode": call.wake_gate.mode, "awake": not call.wake_gate.dozing, "muted": call.muted}
