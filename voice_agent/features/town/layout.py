"""What a town is: the fields of town.toml."""

import heapq
import math
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from voice_agent.features.economy import WARES
from voice_agent.persona.model import Memories, Name
from voice_agent.persona.routine import Key, OneOrMany, Pastime, Words
from voice_agent.persona.scenes import Clock
from voice_agent.tomlfile import Table, problem_at

MAX_RESIDENTS, MAX_PLACES, MAX_EVENTS = 12, 60, 1000
Sky = Literal["sunny", "cloudy", "windy", "fog", "rain", "storm", "snow"]
Tone = Literal["good", "bad", "odd"]
Use = Literal["board", "market", "meals", "building", "lodging"]
_AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Coordinate = Annotated[float, Field(ge=0, le=100)]


def _ware(name: str) -> str:
    if name not in WARES:
        raise ValueError(f"it should be one of {', '.join(WARES)}")
    return name


class Place(Table):
    name: Words
    kind: Key = "house"  # what the map draws
    x: Coordinate
    y: Coordinate
    outdoors: bool = False
    uses: Annotated[tuple[Annotated[Use, _AnyCase], ...], OneOrMany] = ()
    makes: Annotated[tuple[Annotated[Key, AfterValidator(_ware)], ...], OneOrMany] = ()
    pastimes: Annotated[tuple[Pastime, ...], Field(max_length=50)] = ()


class TownEvent(Table):
    place: Key
    what: Words  # in the past tense
    tone: Annotated[Tone, _AnyCase] = "odd"
    doing: Words = Words(en="having a look", zh="看热闹")  # what those who come do there
    remark: Words | None = None  # what one who hears of it might say
    weather: Annotated[tuple[Annotated[Sky, _AnyCase], ...], OneOrMany] = ()
    months: tuple[Annotated[int, Field(ge=1, le=12)], ...] = ()
    start: Clock = "08:30"
    end: Clock = "17:30"


class Layout(Table):
    name: Words
    residents: Annotated[tuple[Name, ...], Field(max_length=MAX_RESIDENTS), OneOrMany] = ()
    rules: Memories = ()
    roads: Annotated[tuple[tuple[Key, Key], ...], Field(max_length=10 * MAX_PLACES)] = ()
    places: Annotated[dict[Key, Place], Field(min_length=1, max_length=MAX_PLACES)]
    events: Annotated[tuple[TownEvent, ...], Field(max_length=MAX_EVENTS)] = ()

    def place_for(self, use: Use) -> str | None:
        return next((id for id, place in self.places.items() if use in place.uses), None)

    def workplace(self, good: str) -> str | None:
        return next((id for id, place in self.places.items() if good in place.makes), None)

    def distance(self, a: str, b: str) -> float:
        return math.dist((self.places[a].x, self.places[a].y), (self.places[b].x, self.places[b].y))

    def route(self, start: str, goal: str) -> list[str]:
        """The places passed on the shortest way by road, with both ends. With no road, it goes straight."""
        frontier, seen = [(0.0, [start])], set()
        while frontier:
            length, way = heapq.heappop(frontier)
            if (here := way[-1]) == goal:
                return way
            if here not in seen:
                seen.add(here)
                for onward in (b if a == here else a for a, b in self.roads if here in (a, b)):
                    heapq.heappush(frontier, (length + self.distance(here, onward), [*way, onward]))
        return [start, goal]

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        def require(name: str, *where: str | int) -> None:
            if name not in self.places:
                raise problem_at(where, f"there is no place named {name!r}; there are: {', '.join(self.places)}")

        for index, road in enumerate(self.roads):
            for end in road:
                require(end, "roads", index)
        for index, event in enumerate(self.events):
            require(event.place, "events", index, "place")
            if event.end <= event.start:
                raise problem_at(("events", index, "end"), f"it should be later than start, which is {event.start}")
        return self
