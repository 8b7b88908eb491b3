"""All that changes in a town. Times are the town's own, with no zone.

This is a stored format: a new field needs a default, and any other change a new `VERSION` that reads the old.
"""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Literal, get_args

from voice_agent.features.town.layout import Tone
from voice_agent.features.town.words import Text

VERSION = 1
TICK = timedelta(minutes=5)
NOTABLE = 0.45  # the importance from which an entry is worth telling, and is remembered for long

Errand = Literal["meal", "market", "project", "work"]  # the slots that touch the ledger
ERRANDS: tuple[Errand, ...] = get_args(Errand)
Action = Literal["move", "talk", "use", "wait"]
SlotKind = Literal["habit", "duty", "work", "meal", "market", "project", "pastime", "visit", "outing", "event", "rest"]
EntryKind = Literal["weather", "event", "saw", "did", "moment", "deed", "talk", "tiff", "mended", "heard"]


@dataclass
class DialogueLine:
    speaker: str
    text: Text
    gist: Text | None = None  # what any rewording of it must still say
    fixed: bool = False  # a yes or a no, which no rewording may turn round


@dataclass
class Entry:
    """One thing in the record. Its texts are clauses in the past tense."""

    id: int
    time: datetime
    kind: EntryKind
    text: Text
    importance: float
    place: str | None = None
    own: dict[str, Text] = field(default_factory=dict)  # as each who took part would say it
    tone: Tone = "odd"
    about: int | None = None  # the entry that this one is news of
    remark: Text | None = None
    lines: list[DialogueLine] = field(default_factory=list)
    tells_when: bool = False  # its text names the part of the day
    confided: str | None = None  # a memory of the user's, by its id alone, so that forgetting it leaves nothing here

    @property
    def topic(self) -> int:
        return self.about or self.id


@dataclass
class Slot:
    start: datetime
    end: datetime
    kind: SlotKind
    place: str
    doing: Text
    why: Text | None = None
    good: str | None = None
    whom: str | None = None

    @property
    def firm(self) -> bool:
        return self.kind == "duty" or (self.kind == "meal" and self.why is not None)

    @property
    def spare(self) -> bool:
        return self.kind in ("pastime", "rest") and self.why is None


@dataclass
class Walk:
    way: list[str]
    start: datetime
    end: datetime


@dataclass
class Thought:
    time: datetime
    perceived: list[Text]
    recalled: list[Text]
    decided: Text
    action: Action
    target: str | None  # a place, or a resident
    by: Literal["routine", "model"] = "routine"


@dataclass
class Distraction:
    """Something noticed that may bend the plan. It is decided a tick later, which gives a model its chance."""

    question: int
    perceived: Text
    slot: Slot


@dataclass
class Resident:
    place: str  # while walking, where it set out from
    walk: Walk | None = None
    plan: list[Slot] = field(default_factory=list)
    day: date | None = None  # that the plan is for
    current: Slot | None = None  # the slot that it has begun
    done: list[str] = field(default_factory=list)  # today's slots that have had their effect
    before: list[str] = field(default_factory=list)  # the same, of the day before
    plan_question: int | None = None
    urge: Distraction | None = None
    mentions: list[str] = field(default_factory=list)  # those who have spoken its name, until it takes notice
    fresh: list[Entry] = field(default_factory=list)  # on its mind; older things are in memory
    known: list[int] = field(default_factory=list)  # topics that would be no news to it
    recent: list[int] = field(default_factory=list)  # checksums of its lines, which are not repeated soon
    fondness: dict[str, float] = field(default_factory=dict)  # -1 to 1
    met: dict[str, datetime] = field(default_factory=dict)
    cross_with: list[str] = field(default_factory=list)
    thoughts: list[Thought] = field(default_factory=list)


@dataclass
class Talk:
    entry: Entry  # enters the record at `end`
    start: datetime  # of the first line
    end: datetime
    passed: list[tuple[str, Entry]] = field(default_factory=list)  # who learns what
    warmth: float = 0.0


@dataclass
class ScheduledEvent:
    time: datetime
    place: str
    what: Text
    doing: Text
    tone: Tone
    remark: Text | None = None
    entry: int | None = None  # once it has begun
    noticed: list[str] = field(default_factory=list)


@dataclass
class TownState:
    seed: int
    time: datetime
    founded: date
    count: int = 0  # of ids given out
    day: date | None = None  # the one that `happenings` were drawn for
    residents: dict[str, Resident] = field(default_factory=dict)
    talks: list[Talk] = field(default_factory=list)
    happenings: list[ScheduledEvent] = field(default_factory=list)
    happened: dict[int, date] = field(default_factory=dict)  # by the checksum of an event, joy or mishap
    confided: list[str] = field(default_factory=list)
    weeks_ahead: int | None = None  # of the user's calendar, which it keeps; see `TownClock`

    def next_id(self) -> int:
        self.count += 1
        return self.count
