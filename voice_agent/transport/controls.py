"""What a client's messages do to its call."""

from dataclasses import dataclass

from pydantic import BaseModel

from voice_agent.call.group.guests import Guests
from voice_agent.call.session import Session
from voice_agent.call.wake_gate import Mode
from voice_agent.dialogue.asking_again import ask_once
from voice_agent.dialogue.events import Event, MuteRequested
from voice_agent.transport import rtvi


@dataclass
class ClientState:
    """What a client says only once, and expects to hold when it rebuilds its connection."""

    ready: bool = False
    muted: bool = False
    mode: Mode | None = None  # None is the one in the settings
    push_to_talk: bool | None = None  # it overrides the mode, which holds again once it is off

    def apply(self, call: Session) -> None:
        mode = self.mode or call.conversation.profile().listening
        if self.push_to_talk:
            mode = "push-to-talk"
        elif self.push_to_talk is False and mode == "push-to-talk":
            mode = "open"
        call.mute(self.muted)
        call.set_mode(mode)

    def follow(self, event: Event) -> None:
        if isinstance(event, MuteRequested):
            self.muted = event.muted


async def control(call: Session, client: ClientState, body: BaseModel, guests: Guests) -> None:
    match body:
        case rtvi.SendText(options=options) if options and not options.run_immediately:
            await call.note(body.content)
        case rtvi.SendText(options=options, message_id=str(id)):
            exchange = await ask_once(call.party.addressee(body.content), body.content, id)
            call.play(exchange, aloud=options.audio_response if options else True)
        case rtvi.SendText(options=options):
            call.write(body.content, aloud=options.audio_response if options else True)
        case rtvi.TrackStatus(receiver_index=0):
            client.muted = not body.enabled
            call.mute(client.muted)
        case rtvi.PushToTalk():
            client.push_to_talk = body.enabled
            client.apply(call)
        case rtvi.Listening():
            client.mode, client.push_to_talk = body.mode, None
            client.apply(call)
        case rtvi.Wake():
            call.wake()
        case rtvi.Hold():
            call.hold_button(body.down)
        case rtvi.Interrupt():
            call.interrupt()
        case rtvi.Correct():
            await call.redo(body.text, body.message_id)
        case rtvi.Regenerate():
            await call.redo(None, body.message_id)
        case rtvi.Invite():
            await guests.invite(call, body.persona)
        case rtvi.Dismiss():
            await guests.dismiss(call, body.persona)
