"""What a conversation tells whoever is watching it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from voice_agent.persona.life import Status
from voice_agent.storage.messages import Message

State = Literal["idle", "listening", "thinking", "speaking"]


@dataclass(frozen=True)
class StateChanged:
    before: State
    state: State


@dataclass(frozen=True)
class UserWords:
    text: str
    final: bool


@dataclass(frozen=True)
class ClauseStarted:
    message_id: str
    text: str
    seconds: float
    spoken: bool  # or only shown


@dataclass(frozen=True)
class ClauseHeard:
    text: str


@dataclass(frozen=True)
class MessageSaved:
    message: Message


@dataclass(frozen=True)
class MessageRemoved:
    id: str


@dataclass(frozen=True)
class Latency:
    stages: dict[str, float]  # seconds, in order


@dataclass(frozen=True)
class Notice:
    code: str
    text: str


@dataclass(frozen=True)
class StatusChanged:
    persona_id: str
    status: Status


@dataclass(frozen=True)
class PersonaChanged:
    persona_id: str


@dataclass(frozen=True)
class GroupChanged:
    guests: tuple[str, ...]  # persona ids
    speaker: str  # the host or guest who has the floor, or had it last


@dataclass(frozen=True)
class ListeningChanged:
    mode: str
    awake: bool
    muted: bool


@dataclass(frozen=True)
class MuteRequested:
    """From outside the client, which should do the same to its own microphone."""

    muted: bool


@dataclass(frozen=True)
class Replaced:
    """A newer call of the same user has taken over."""


Event = (
    StateChanged
    | UserWords
    | ClauseStarted
    | ClauseHeard
    | MessageSaved
    | MessageRemoved
    | Latency
    | Notice
    | StatusChanged
    | PersonaChanged
    | GroupChanged
    | ListeningChanged
    | MuteRequested
    | Replaced
)
Listener = Callable[[Event], None]
