"""The JSON shapes that the data channel and the HTTP routes share."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field, StringConstraints
from typing_extensions import TypedDict

from voice_agent.dialogue import events
from voice_agent.dialogue.exchange import is_unasked
from voice_agent.dialogue.pipeline import MAX_MESSAGE_CHARACTERS
from voice_agent.persona.life import Status
from voice_agent.schema import ApiModel, IsoText, api_row
from voice_agent.storage.messages import Message, Role

MessageText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MESSAGE_CHARACTERS)]
# A client's own id for a new message, by which one that is sent twice is stored once.
NewMessageId = Annotated[str, StringConstraints(pattern="^[0-9a-f]{32}$")]


@api_row
class HistoryMessage(TypedDict):
    id: str
    role: Role
    speaker: str
    text: Annotated[str, Field(description="Only what was heard, if it was interrupted.")]
    interrupted: bool
    time: IsoText
    overheard: NotRequired[Annotated[Literal[True], Field(description="It was said to another persona in a group.")]]
    unasked: NotRequired[Annotated[Literal[True], Field(description="It answers no message, as with a reminder.")]]


def history_message(message: Message) -> HistoryMessage:
    shown = HistoryMessage(
        id=message.id,
        role=message.role,
        speaker=message.speaker,
        text=message.heard_text,
        interrupted=message.interrupted,
        time=message.time.isoformat(),
    )
    if message.overheard:
        shown["overheard"] = True
    if is_unasked(message):
        shown["unasked"] = True
    return shown


class StateEvent(ApiModel):
    type: Literal["state"] = "state"
    state: events.State


class MessageEvent(ApiModel):
    """A message was stored, or one with this id was changed."""

    type: Literal["message"] = "message"
    message: HistoryMessage


class MessageRemovedEvent(ApiModel):
    type: Literal["message-removed"] = "message-removed"
    id: str


class CaptionEvent(ApiModel):
    """A clause of a reply has begun."""

    type: Literal["caption"] = "caption"
    message_id: str
    text: str
    duration_ms: int


class LatencyEvent(ApiModel):
    """The gap before a reply's first sound."""

    type: Literal["latency"] = "latency"
    total_ms: int
    stages: dict[str, int] = Field(description="Milliseconds, in order.")


class NoticeEvent(ApiModel):
    """Something has failed, and the user should be told."""

    type: Literal["notice"] = "notice"
    code: str
    text: str


class StatusEvent(ApiModel):
    type: Literal["status"] = "status"
    persona: str
    status: Status


class PersonaEvent(ApiModel):
    """The call is now with this persona."""

    type: Literal["persona"] = "persona"
    persona: str


class GroupEvent(ApiModel):
    type: Literal["group"] = "group"
    guests: tuple[str, ...] = Field(description="Persona ids.")
    speaker: str = Field(description="The host or guest who is speaking, or spoke last.")


class ListeningEvent(ApiModel):
    type: Literal["listening"] = "listening"
    mode: str = Field(json_schema_extra={"enum": ["open", "push-to-talk", "wake"]})
    awake: bool = Field(description="False while it waits for its wake word.")
    muted: bool


class MuteEvent(ApiModel):
    """The call was muted or unmuted from outside. The client should do the same to its own microphone."""

    type: Literal["mute"] = "mute"
    muted: bool


class ReplacedEvent(ApiModel):
    """A newer call of the same user has taken over."""

    type: Literal["replaced"] = "replaced"


CallEvent = (
    StateEvent
    | MessageEvent
    | MessageRemovedEvent
    | CaptionEvent
    | LatencyEvent
    | NoticeEvent
    | StatusEvent
    | PersonaEvent
    | GroupEvent
    | ListeningEvent
    | MuteEvent
    | ReplacedEvent
)


def call_event(event: events.Event) -> CallEvent | None:
    """None for an event that RTVI's own messages tell in full."""
    match event:
        case events.StateChanged(state=state):
            return StateEvent(state=state)
        case events.MessageSaved(message):
            return MessageEvent(message=history_message(message))
        case events.MessageRemoved(id):
            return MessageRemovedEvent(id=id)
        case events.ClauseStarted(message_id, text, seconds):
            return CaptionEvent(message_id=message_id, text=text, duration_ms=round(seconds * 1000))
        case events.Latency(stages):
            rounded = {stage: round(seconds * 1000) for stage, seconds in stages.items()}
            return LatencyEvent(total_ms=sum(rounded.values()), stages=rounded)
        case events.Notice(code, text):
            return NoticeEvent(code=code, text=text)
        case events.StatusChanged(persona_id, status):
            return StatusEvent(persona=persona_id, status=status)
        case events.PersonaChanged(persona_id):
            return PersonaEvent(persona=persona_id)
        case events.GroupChanged(guests, speaker):
            return GroupEvent(guests=guests, speaker=speaker)
        case events.ListeningChanged(mode, awake, muted):
            return ListeningEvent(mode=mode, awake=awake, muted=muted)
        case events.MuteRequested(muted):
            return MuteEvent(muted=muted)
        case events.Replaced():
            return ReplacedEvent()
    return None
