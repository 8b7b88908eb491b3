"""Controlling a call from outside its page, as a script does: its microphone, its guests, and announcements."""

from typing import Literal, TypeVar

from fastapi import APIRouter
from pydantic import BaseModel, Field, StrictBool

from voice_agent.app import App
from voice_agent.call.wake_gate import Mode
from voice_agent.dialogue.events import MuteRequested
from voice_agent.dialogue.wire import MessageText
from voice_agent.errors import VoiceAgentError
from voice_agent.schema import ApiModel
from voice_agent.server.context import TheApp, TheCaller, TheConnections, TheUser, for_members
from voice_agent.server.relay import where_the_call_is
from voice_agent.settings import Name
from voice_agent.transport.connections import ConnectionManager

router = APIRouter()
T = TypeVar("T")


class MicrophoneChange(BaseModel):
    muted: StrictBool


class MicrophoneState(ApiModel):
    mode: Mode
    awake: bool = Field(description="False while it waits for its wake word.")
    muted: bool


class GuestList(ApiModel):
    guests: list[str] = Field(description="Persona ids.")


class Announcement(BaseModel):
    text: MessageText
    user: Name | None = None


class QueuePosition(ApiModel):
    ahead: int = Field(description="How many announcements are waiting before this one.")


@router.get("/microphone")
@for_members
async def get_microphone(app: TheApp, connections: TheConnections, user: TheUser) -> MicrophoneState:
    return _in_a_call(await _microphone(app, connections, user, None))


@router.put("/microphone")
@for_members
async def set_microphone(
    change: MicrophoneChange, app: TheApp, connections: TheConnections, user: TheUser
) -> MicrophoneState:
    return _in_a_call(await _microphone(app, connections, user, change.muted))


@router.post("/microphone/toggle")
@for_members
async def toggle_microphone(app: TheApp, connections: TheConnections, user: TheUser) -> MicrophoneState:
    return _in_a_call(await _microphone(app, connections, user, "toggle"))


@router.get("/call/guests")
@for_members
async def guests(app: TheApp, connections: TheConnections, user: TheUser) -> GuestList:
    return await _guests(app, connections, user) or GuestList(guests=[])


@router.put("/call/guests/{persona}")
@for_members
async def invite(persona: str, app: TheApp, connections: TheConnections, user: TheUser) -> GuestList:
    return _in_a_call(await _guests(app, connections, user, joining=persona))


@router.delete("/call/guests/{persona}")
@for_members
async def dismiss(persona: str, app: TheApp, connections: TheConnections, user: TheUser) -> GuestList:
    return _in_a_call(await _guests(app, connections, user, leaving=persona))


@router.post("/say")
@for_members
async def say(body: Announcement, app: TheApp, connections: TheConnections, caller: TheCaller) -> QueuePosition:
    user = caller.user(body.user)
    # With no call on any server, the announcer says so.
    return await _say(app, connections, user, body.text) or QueuePosition(ahead=app.announcer.say(user, body.text))


@where_the_call_is
async def _microphone(
    app: App, _: ConnectionManager, user: str, muted: bool | Literal["toggle"] | None
) -> MicrophoneState | None:
    """A change holds at once, even for a client that takes no notice of being told."""
    if (call := app.calls.of(user)) is None:
        return None
    if muted is not None:
        call.mute(not call.muted if muted == "toggle" else muted)
        call.emit(MuteRequested(call.muted))
    return MicrophoneState(mode=call.wake_gate.mode, awake=not call.wake_gate.dozing, muted=call.muted)


@where_the_call_is
async def _guests(app: App, _: ConnectionManager, user: str, joining: str = "", leaving: str = "") -> GuestList | None:
    if (call := app.calls.of(user)) is None:
        return None
    if joining:
        await app.guests.invite(call, joining)
    if leaving:
        await app.guests.dismiss(call, leaving)
    return GuestList(guests=app.guests.of(call))


@where_the_call_is
async def _say(app: App, _: ConnectionManager, user: str, text: str) -> QueuePosition | None:
    return QueuePosition(ahead=app.announcer.say(user, text)) if app.calls.of(user) else None


def _in_a_call(result: T | None) -> T:
    if result is None:
        raise VoiceAgentError("There is no call under way. Start one first.", "conflict")
    return result
