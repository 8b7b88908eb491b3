"""What a client's messages do to its call."""

from dataclasses import dataclass

from pydantic import BaseModel

from voice_agent.conversation.call import Call
from voice_agent.transport import rtvi


@dataclass
class ClientState:
    """What a client says only once, and expects to hold when it rebuilds its connection."""

    ready: bool = False
    muted: bool = False
    push_to_talk: bool = False

    def apply(self, call: Call) -> None:
        call.mute(self.muted)
        call.set_push_to_talk(self.push_to_talk)


async def control(call: Call, client: ClientState, body: BaseModel) -> None:
    match body:
        case rtvi.SendText(options=options) if options and not options.run_immediately:
            await call.note(body.content)
        case rtvi.SendText(options=options):
            call.write(body.content, aloud=options.audio_response if options else True)
        case rtvi.TrackStatus(receiver_index=0):
            client.muted = not body.enabled
            client.apply(call)
        case rtvi.PushToTalk():
            client.push_to_talk = body.enabled
            client.apply(call)
        case rtvi.Hold():
            call.hold_button(body.down)
        case rtvi.Interrupt():
            call.interrupt()
        case rtvi.Correct():
            await call.redo(body.text)
        case rtvi.Regenerate():
            await call.redo()
