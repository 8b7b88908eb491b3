"""What a persona declares about its scenes: states, the moves between them, actions and a weekly schedule."""

import re
from datetime import time
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    model_validator,
)

from voice_agent.nlu.dates import WEEKDAYS
from voice_agent.tomlfile import Table, problem_at

CARE_ACTIONS = ("feed", "rest", "play", "pet")
DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MAX_STATES = 32
MAX_ACTIONS = 32
MAX_HOURS = 64


def _name(text: str) -> str:
    if not re.fullmatch(r"[\w-]{1,40}", text):
        raise ValueError("it should be up to 40 letters, digits, hyphens and underscores")
    return text


def _phrase(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise ValueError("it should hold a word")
    return text


def _clock(value: Any) -> str:
    if isinstance(value, time):
        return f"{value:%H:%M}"
    if isinstance(value, str) and re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00", value.strip()):
        return value.strip().zfill(5)
    raise ValueError('it should be a time of day on the 24-hour clock, such as "08:30"')


def _day_number(text: str) -> int:
    for number, name in enumerate(WEEKDAYS):
        if len(text) >= 3 and name.startswith(text):
            return number
    raise ValueError('it should be days such as "mon-fri" or ["sat", "sun"]')


def _days(value: Any) -> tuple[str, ...]:
    """Ranges may wrap round the week, as "fri-mon" does."""
    numbers: set[int] = set()
    for item in value if isinstance(value, list | tuple) and value else str(value).split(","):
        ends = [_day_number(end.strip()) for end in str(item).lower().split("-", 1)]
        numbers.update((ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1))
    return tuple(DAYS[number] for number in sorted(numbers))


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("it should be an IANA name such as Europe/London or Asia/Shanghai") from None
    return name


_OneOrMany = BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)
_Name = Annotated[str, AfterValidator(_name)]
_Names = Annotated[tuple[_Name, ...], Field(max_length=64), _OneOrMany]
_Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
_Lines = Annotated[tuple[_Line, ...], Field(max_length=20), _OneOrMany]
_Phrase = Annotated[str, StringConstraints(strip_whitespace=True, max_length=80), AfterValidator(_phrase)]
Clock = Annotated[str, BeforeValidator(_clock)]
Days = Annotated[tuple[str, ...], BeforeValidator(_days)]


class SceneState(Table):
    label: Annotated[str, StringConstraints(strip_whitespace=True, max_length=40)] = ""
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)] = ""
    next: _Names = ()
    permits: _Names | None = None  # None permits every action
    refusals: dict[_Name, _Lines] = {}  # noqa: RUF012  # by action, in place of the action's own


class Action(Table):
    triggers: Annotated[tuple[_Phrase, ...], Field(max_length=100), _OneOrMany] = ()
    refusals: _Lines = ()


class Hours(Table):
    """An `end` at or before `start` is on the next day. `days` are the days on which it starts."""

    state: _Name
    days: Days = DAYS
    start: Clock = "00:00"
    end: Clock = "24:00"


class Scenes(Table):
    states: Annotated[dict[_Name, SceneState], Field(min_length=1, max_length=MAX_STATES)]
    default: _Name | None = None
    timezone: Annotated[str, StringConstraints(max_length=80), AfterValidator(_zone)] | None = None
    actions: Annotated[dict[_Name, Action], Field(max_length=MAX_ACTIONS)] = {}  # noqa: RUF012
    schedule: Annotated[tuple[Hours, ...], Field(max_length=MAX_HOURS)] = ()

    @property
    def default_state(self) -> str:
        """The state outside the scheduled hours."""
        return self.default or next(iter(self.states))

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*CARE_ACTIONS, *self.actions)))

    def label(self, state: str) -> str:
        return self.states[state].label or state.replace("_", " ").capitalize()

    def moves(self, state: str) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(self.states[state].next) if name != state)

    def permitted(self, state: str) -> tuple[str, ...]:
        permits = self.states[state].permits
        return tuple(name for name in self.action_names if permits is None or name in permits)

    def route(self, start: str, goal: str) -> tuple[str, ...] | None:
        """The fewest allowed moves that lead to `goal`, as the states entered. None if there is no way."""
        routes: dict[str, tuple[str, ...]] = {start: ()}
        frontier = [start]
        for state in frontier:
            for following in self.moves(state):
                if following not in routes:
                    routes[following] = (*routes[state], following)
                    frontier.append(following)
        return routes.get(goal)

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        def require(name: str, kind: str, *place: str | int) -> None:
            known = self.states if kind == "state" else self.action_names
            if name not in known:
                raise problem_at(place, f"there is no {kind} named {name!r}; there are: {', '.join(known)}")

        require(self.default_state, "state", "default")
        for name, state in self.states.items():
            for following in state.next:
                require(following, "state", "states", name, "next")
            for action in state.permits or ():
                require(action, "action", "states", name, "permits")
            for action in state.refusals:
                require(action, "action", "states", name, "refusals", action)
        for index, hours in enumerate(self.schedule):
            require(hours.state, "state", "schedule", index, "state")
            if hours.start == "24:00":
                raise problem_at(("schedule", index, "start"), 'a day starts at "00:00"')
            for start, goal in ((self.default_state, hours.state), (hours.state, self.default_state)):
                if self.route(start, goal) is None:
                    raise problem_at(("schedule", index, "state"), f"no allowed moves lead from {start} to {goal}")
        return self
