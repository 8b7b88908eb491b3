"""What the town's routes answer. Times are the town's, in the user's zone, and texts are in the language asked for."""

from datetime import date
from typing import Literal

from pydantic import Field

from voice_agent.features.town.layout import Sky, Tone, Use
from voice_agent.features.town.state import Action, EntryKind, SlotKind
from voice_agent.schema import ApiModel, IsoTime


class TownPlace(ApiModel):
    id: str
    name: str
    kind: str = Field(description="What the map draws.")
    x: float = Field(description="From 0 to 100, like `y`.")
    y: float
    outdoors: bool
    uses: list[Use]
    makes: list[str] = Field(description="The goods that work here produces.")


class TownSettings(ApiModel):
    """They are changed through /api/settings."""

    town: Literal["on", "off"]
    town_clock: Literal["real", "fast"]
    town_model: Literal["local", "any", "off"]
    town_calls_per_hour: int
    town_sharing: Literal["on", "off"]


class TownModelUse(ApiModel):
    state: Literal["on", "off", "resting", "needs_consent"]
    may_cost: bool = Field(description="Whether the background model may cost money.")
    calls_this_hour: int


class TownWeather(ApiModel):
    sky: Sky
    text: str


class TownGoods(ApiModel):
    id: str
    name: str
    amount: int


class ResidentWalk(ApiModel):
    path: list[str] = Field(description="The places on the way, with both ends.")
    start: IsoTime
    end: IsoTime


class ResidentPlanItem(ApiModel):
    start: IsoTime
    end: IsoTime
    kind: SlotKind
    place: str
    doing: str
    why: str | None
    companion: str | None = Field(alias="with", description="Another resident's id.")


class ResidentStep(ApiModel):
    """One round of perceiving, recalling, deciding and acting."""

    time: IsoTime
    perceived: list[str]
    recalled: list[str]
    decided: str
    action: Action
    target: str | None = Field(description="A place, or a resident.")
    by: Literal["routine", "model"]


class ResidentRelationship(ApiModel):
    id: str
    fondness: float = Field(description="From -1 to 1.")
    text: str


class TownResident(ApiModel):
    id: str = Field(description="Its persona's id.")
    name: str
    home: str
    place: str = Field(description="While it walks, where it set out from.")
    x: float
    y: float
    walk: ResidentWalk | None
    action: Action
    asleep: bool
    doing: str
    plan: list[ResidentPlanItem]
    steps: list[ResidentStep]
    relationships: list[ResidentRelationship]
    credits: int
    goods: list[TownGoods]


class TownLine(ApiModel):
    speaker: str
    text: str


class TimedTownLine(TownLine):
    time: IsoTime


class TownTalk(ApiModel):
    id: int
    place: str | None
    residents: list[str]
    start: IsoTime
    end: IsoTime
    lines: list[TimedTownLine] = Field(description="Empty until the talk starts.")


class CurrentTownEvent(ApiModel):
    place: str
    time: IsoTime
    tone: Tone
    text: str


class TownSnapshot(ApiModel):
    revision: str = Field(description="Send it as `since` to be answered only when something has changed.")
    name: str
    places: list[TownPlace]
    roads: list[tuple[str, str]] = Field(description="Each joins two places, by their ids.")
    settings: TownSettings
    speed: int | float = Field(description="Town seconds per real second.")
    model: TownModelUse
    problem: str | None = Field(description="Why the town has stopped or town.toml is not used. Null for a member.")
    time: IsoTime | None = Field(description="Null until the town has first run.")
    day: int = Field(description="Counted from 1 at the town's founding.")
    weather: TownWeather | None
    residents: list[TownResident]
    talks: list[TownTalk]
    events: list[CurrentTownEvent]
    buildings: list[TownGoods]


class TownRecordEntry(ApiModel):
    id: int = Field(description="Send it as `after` to get the entries that follow.")
    time: IsoTime
    kind: EntryKind
    place: str | None
    residents: list[str] = Field(description="Those who took part.")
    importance: float = Field(description="From 0 to 1.")
    tone: Tone
    text: str
    lines: list[TownLine]


class TownRecord(ApiModel):
    entries: list[TownRecordEntry]


class TownStoryDay(ApiModel):
    date: date
    heading: str
    text: str
    by: Literal["record", "model"]


class TownStory(ApiModel):
    title: str
    days: list[TownStoryDay]
