"""What a request asks for, in any language, and the same as a skill's JSON arguments."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from pydantic import TypeAdapter

from voice_agent.features.reminders.store import Kind
from voice_agent.nlu.when import When
from voice_agent.skills import Arguments

# "left" asks how long remains. "dismiss" hushes one that is ringing, while "stop" also cancels if none is.
# "start" resumes one that is paused, and restarts any other.
Action = Literal[
    "set", "list", "left", "agenda", "cancel", "stop", "dismiss", "snooze", "skip",
    "extend", "shorten", "move", "rename", "pause", "resume", "restart", "start",
]  # fmt: skip


@dataclass(frozen=True)
class Wanted:
    """One to be set. Without a `kind`, it is another of the kind that was set last."""

    kind: Kind | None = None
    text: str = ""
    when: When = field(default_factory=When)


@dataclass(frozen=True)
class Target:
    """Which of the pending ones are meant."""

    kind: Kind | None = None  # None where the words name none, as in "how long is left"
    text: str = ""
    whens: tuple[When, ...] = ()
    all: bool = False
    place: int | None = None  # among those that fit, from 0; -1 is the last
    latest: bool = False  # the one that was set last
    it: bool = False  # the one that was just spoken of
    sparing: "Target | None" = None  # "all but the seven o'clock one"
    among: tuple[str, ...] = ()  # ids, where the choice has been narrowed


@dataclass(frozen=True)
class Command:
    action: Action
    items: tuple[Wanted, ...] = ()  # to set; for a move, what to set if there is nothing to move
    target: Target = field(default_factory=Target)
    when: When = field(default_factory=When)  # the new time, or the time to add or take off
    text: str = ""  # the new name
    vague: bool = False  # the words may be about anything, unless a pending one fits them
    unsure: bool = False  # some words are not accounted for, so the user has to agree first
    asked: Literal["text", "when", "which", "yes"] | None = None  # what the user's next message should give
    language: str | None = None  # of the request, which an answer such as "10" does not change


def packed(command: Command) -> dict[str, Any]:
    return {"command": _adapter().dump_python(command, mode="json", exclude_defaults=True)}


def unpacked(arguments: Arguments) -> Command:
    return _adapter().validate_python(arguments["command"])


@cache
def _adapter() -> TypeAdapter[Command]:
    return TypeAdapter(Command)
