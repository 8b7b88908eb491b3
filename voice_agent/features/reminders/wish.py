"""What a sentence asks for, in either language."""

from dataclasses import dataclass, field
from typing import Literal

from voice_agent.features.reminders.store import Kind
from voice_agent.nlu.when import When

# "left" asks how long remains, "again" repeats the one that was just heard, and "change" is refused.
# "stop" hushes one that is ringing, and cancels if none is.
Action = Literal["set", "again", "list", "left", "cancel", "stop", "change"]
MOST_VERBS = 3  # that are tried in one message, which bounds the time that it takes


@dataclass(frozen=True)
class Wish:
    action: Action
    kind: Kind | None = None  # None where the words name none, as in "how long is left"
    text: str = ""  # what it is about, or which one is meant
    when: When = field(default_factory=When)
    all: bool = False
    place: int | None = None  # in the list that was read out, from 0
    latest: bool = False  # the one that was set last
