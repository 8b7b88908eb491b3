"""RTVI 2 on the wire: what clients may say, and how a call's events are told. No I/O."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from voice_agent import __version__
from voice_agent.call.wake_gate import Mode
from voice_agent.dialogue import events
from voice_agent.dialogue.wire import MessageText, NewMessageId, call_event
from voice_agent.settings import Name
from voice_agent.tomlfile import first_problem

PROTOCOL_VERSION = "2.1.0"
Json = dict[str, Any]


class ClientReady(BaseModel):
    version: str | None = None


class _TextOptions(BaseModel):
    run_immediately: bool = True
    audio_response: bool = True


class SendText(BaseModel):
    content: MessageText
    message_id: NewMessageId | None = None
    options: _TextOptions | None = None


class Disconnect(BaseModel): ...


class TrackStatus(BaseModel):
    receiver_index: int
    enabled: bool


class Ping(BaseModel): ...


class Interrupt(BaseModel): ...


class Listening(BaseModel):
    mode: Mode | None  # None is the one in the settings


class Wake(BaseModel): ...


class PushToTalk(BaseModel):
    enabled: bool


class Hold(BaseModel):
    down: bool


class Regenerate(BaseModel):
    message_id: Name | None = None


class Correct(Regenerate):
    text: MessageText


class Invite(BaseModel):
    persona: Name


class Dismiss(BaseModel):
    persona: Name


class _Envelope(BaseModel):
    label: Literal["rtvi-ai"] | None = None
    type: str
    id: str | int | None = None
    data: Json | None = None
    message: Json | None = None


_MESSAGES: dict[str, type[BaseModel]] = {
    "client-ready": ClientReady,
    "send-text": SendText,
    "disconnect-bot": Disconnect,
}
_CLIENT_MESSAGES: dict[str, type[BaseModel]] = {
    "ping": Ping,
    "interrupt": Interrupt,
    "listening": Listening,
    "wake": Wake,
    "push-to-talk": PushToTalk,
    "hold": Hold,
    "correct": Correct,
    "regenerate": Regenerate,
    "invite": Invite,
    "dismiss": Dismiss,
}


@dataclass(frozen=True)
class ClientMessage:
    body: BaseModel | str  # or what is wrong with it
    id: str | int | None = None
    name: str | None = None  # of a client-message, which awaits a response


def parse(raw: str | bytes) -> ClientMessage | None:
    """None for what needs no answer: the client's pings, other signalling, and whatever is not RTVI."""
    try:
        envelope = _Envelope.model_validate_json(raw)
    except ValidationError:
        return None
    name, data = None, envelope.data
    if envelope.type == "signalling" and (envelope.message or {}).get("type") == "trackStatus":
        model: type[BaseModel] | None = TrackStatus
        data = envelope.message
    elif envelope.label is None:
        return None
    elif envelope.type == "client-message":
        name, data = str((data or {}).get("t"))[:80], (data or {}).get("d")
        model = _CLIENT_MESSAGES.get(name)
    else:
        model = _MESSAGES.get(envelope.type)
    if model is None:
        return ClientMessage(f"This server does not know {name or envelope.type[:80]!r}.", envelope.id)
    try:
        return ClientMessage(model.model_validate(data or {}), envelope.id, name)
    except ValidationError as error:
        return ClientMessage("{}: {}.".format(*first_problem(error)), envelope.id)


def message(kind: str, data: Json | None = None, id: str | int | None = None) -> str:
    fields = {"label": "rtvi-ai", "type": kind, "id": id, "data": data}
    return json.dumps({name: value for name, value in fields.items() if value is not None})


def bot_ready(id: str | int | None) -> str:
    about = {"library": "voice-agent", "library_version": __version__}
    return message("bot-ready", {"version": PROTOCOL_VERSION, "about": about}, id)


PEER_LEFT = json.dumps({"type": "signalling", "message": {"type": "peerLeft"}})


class Encoder:
    """Tells each event in RTVI's own terms where it has them, and as a `server-message` for our page."""

    def __init__(self, user: str) -> None:
        self._user = user
        self._segment = 0
        self._spoken = False

    def encode(self, event: events.Event) -> list[str]:
        ours = call_event(event)
        return [*self._standard(event), *([message("server-message", ours.model_dump(mode="json"))] if ours else [])]

    def _standard(self, event: events.Event) -> list[str]:
        match event:
            case events.StateChanged(before, state):
                who = {"listening": "user", "speaking": "bot"}
                changes = ((before, "stopped"), (state, "started"))
                return [message(f"{who[side]}-{verb}-speaking") for side, verb in changes if side in who]
            case events.UserWords(text, final):
                now = datetime.now(UTC).isoformat()
                data = {"text": text, "final": final, "timestamp": now, "user_id": self._user}
                return [message("user-transcription", data)]
            case events.ClauseStarted(text=text, spoken=spoken):
                self._segment, self._spoken = self._segment + 1, spoken
                return [self._output(text, "new", "", text)]
            case events.ClauseHeard(text) if self._spoken:
                return [self._output(text, "completed", text, ""), message("bot-tts-text", {"text": text})]
            case events.Latency(stages):
                times = [{"processor": stage, "value": seconds} for stage, seconds in stages.items()]
                return [message("metrics", {"processing": times})]
            case events.Notice(text=text):
                return [message("error", {"error": text, "fatal": False})]
        return []

    def _output(self, text: str, status: str, said: str, remaining: str) -> str:
        data = {"text": text, "aggregated_by": "sentence", "segment_id": self._segment, "will_be_spoken": self._spoken}
        progress = {"spoken_status": status, "spoken_progress": {"accumulated_text": said, "remaining_text": remaining}}
        return message("bot-output", data | progress if self._spoken else data)
