"""What the turn machine asks a call to do."""

from dataclasses import dataclass
from enum import Enum, auto


@dataclass(frozen=True)
class Span:
    start: int
    end: int


@dataclass(frozen=True)
class Transcribe:
    span: Span
    silence: int  # how much of the span's end came after the last speech
    voice: float  # the detector's highest probability in the turn
    before: str = ""  # the turn's settled words
    over_reply: bool = False
    preview: bool = False  # only for the caption, so it may be answered with nothing
    head_start: Span | None = None  # a preview under way that lacks only the last of the sound, and is now given up


@dataclass(frozen=True)
class Abandon:
    span: Span


@dataclass(frozen=True)
class Show:
    """The words so far. Empty text withdraws them."""

    text: str


@dataclass(frozen=True)
class Draft:
    text: str


@dataclass(frozen=True)
class Keep:
    """Words that are stored, and not answered."""

    text: str


@dataclass(frozen=True)
class AskAgain:
    """Somebody spoke, and no words could be made out."""


class Order(Enum):
    """What to do with the reply."""

    COMMIT = auto()
    DISCARD = auto()
    HOLD = auto()
    RESUME = auto()
    STOP = auto()


Action = Transcribe | Abandon | Show | Draft | Keep | AskAgain | Order
