"""What does not change in a step: the places, and who the residents are."""

import random
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from voice_agent.features.town.layout import Layout
from voice_agent.features.town.words import Text, both, say
from voice_agent.language import has_han
from voice_agent.persona.life.schedule import Schedule
from voice_agent.persona.model import Persona
from voice_agent.persona.routine import Habit, Pastime, Routine

_IN = ("square", "garden", "woods", "field", "park")
STRANGERS, FRIENDS = 0.1, 0.4  # fondness at first, to which it also drifts back


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def seeded_rng(seed: int, *purpose: object) -> random.Random:
    """Each choice has its own, so none depends on how many were made before it."""
    return random.Random("/".join(map(str, (seed, *purpose))))


def at_clock(day: date, clock: str) -> datetime:
    return datetime.combine(day, time()) + timedelta(hours=int(clock[:2]), minutes=int(clock[3:]) // 5 * 5)


@dataclass(frozen=True)
class ResidentProfile:
    persona: Persona
    routine: Routine
    name: Text
    home: str
    goods: tuple[str, ...]  # what it makes, its trade first
    habits: tuple[Habit, ...]  # each with a place in this town

    @property
    def id(self) -> str:
        return self.persona.id

    @property
    def trade(self) -> str | None:
        return next(iter(self.goods), None)

    def waking(self, day: date) -> tuple[datetime, datetime]:
        wake, sleep = at_clock(day, self.routine.wake), at_clock(day, self.routine.sleep)
        return wake, sleep if sleep > wake else sleep + timedelta(days=1)


@dataclass(frozen=True)
class World:
    layout: Layout
    members: dict[str, ResidentProfile]
    zone: tzinfo = UTC

    def place_name(self, place: str) -> Text:
        return both(self.layout.places[place].name if place in self.layout.places else place)

    def at(self, place: str, resident: str | None = None) -> Text:
        """Such as "in the garden" and "在花园"."""
        kind = self.layout.places[place].kind
        if resident and place == self.members[resident].home and kind == "house":
            return say("at home", "在家")
        word = "in" if kind in _IN else "on" if kind == "beach" else "at"
        return say(word + " {place}", "在{place}", place=self.place_name(place))

    def scenes(self, member: ResidentProfile, start: datetime, end: datetime) -> list[tuple[datetime, str]]:
        """The scheduled scene at `start`, and each change until `end`."""
        if not member.persona.scenes:
            return []
        schedule = Schedule(member.persona.scenes, self.zone)
        first, last = (each.replace(tzinfo=self.zone).astimezone(UTC) for each in (start, end))
        changes = [(at.astimezone(self.zone).replace(tzinfo=None), to) for at, to in schedule.changes(first, last)]
        return [(start, schedule.state_at(first)), *changes]

    def closed(self, start: datetime, end: datetime) -> set[str]:
        """The places that have a keeper who is not at work there for all that time."""
        shut = set()
        for member in self.members.values():
            posts = {habit.scene: habit.place or member.home for habit in member.habits if habit.scene}
            scenes = self.scenes(member, start, end) if posts else []
            shut |= {place for place in posts.values() if any(posts.get(scene) != place for _, scene in scenes)}
        return shut

    def pastime(self, member: ResidentProfile, doing: Text) -> Pastime | None:
        every = (*member.habits, *(each for place in self.layout.places.values() for each in place.pastimes))
        return next((each for each in every if each.doing.en == doing["en"]), None)

    def first_fondness(self, resident: str, other: str) -> float:
        spoken_of = {name.casefold() for name in self.members[resident].persona.attitudes}
        return FRIENDS if spoken_of & {name.casefold() for name in self.members[other].persona.names} else STRANGERS


def world_of(layout: Layout, personas: Sequence[Persona], zone: tzinfo = UTC) -> World:
    return World(layout, {persona.id: _member(layout, persona) for persona in personas}, zone)


def _member(layout: Layout, persona: Persona) -> ResidentProfile:
    """A routine may have been written for another town, so what has no place in this one is left out."""
    routine = persona.routine or Routine()
    lodging = layout.place_for("lodging") or next(iter(layout.places))
    home = routine.home if routine.home and routine.home in layout.places else lodging
    made = list(dict.fromkeys(good for place in layout.places.values() for good in place.makes))
    goods = [good for good in routine.work if good in made] or seeded_rng(0, persona.id).sample(made, min(2, len(made)))
    habits = (habit.model_copy(update={"place": habit.place or home}) for habit in routine.habits)
    name = {
        "en": next((each for each in persona.names if not has_han(each)), persona.name),
        "zh": next(filter(has_han, persona.names), persona.name),
    }
    return ResidentProfile(
        persona, routine, name, home, tuple(goods), tuple(h for h in habits if h.place in layout.places)
    )
