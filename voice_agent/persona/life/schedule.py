"""A weekly schedule, turned into instants."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from voice_agent.persona.scenes import DAYS, Hours, Scenes

# Two weeks and a day hold every change of a weekly schedule, even if a clock change swallows one of them once.
HORIZON = timedelta(days=15)
_DAY = 24 * 60
_WEEK = 7 * _DAY


class Schedule:
    def __init__(self, scenes: Scenes, user_zone: tzinfo) -> None:
        self._zone = ZoneInfo(scenes.timezone) if scenes.timezone else user_zone
        self._week = _week(scenes.schedule, scenes.default_state)

    def state_at(self, moment: datetime) -> str:
        return next((state for at, state in self._backwards(moment) if at <= moment), self._week[0][1])

    def changes(self, after: datetime, until: datetime) -> list[tuple[datetime, str]]:
        """Oldest first. Those more than HORIZON before `until` are left out, as the later ones override them."""
        after = max(after, until - HORIZON)
        found: dict[datetime, str] = {}
        for at, state in self._backwards(until):
            if at <= after:
                break
            if at <= until:
                found.setdefault(at, state)
        return sorted(found.items())

    def _backwards(self, moment: datetime) -> Iterator[tuple[datetime, str]]:
        """Changes in UTC, without end, from a little after the moment."""
        if len(self._week) == 1:
            return
        # When clocks go back, a change that has happened can be later on the wall than the moment is.
        latest = moment.astimezone(self._zone).replace(tzinfo=None) + timedelta(hours=3)
        monday = datetime.combine(latest.date() - timedelta(days=latest.weekday()), time())
        while True:
            for minute, state in reversed(self._week):
                if (wall := monday + timedelta(minutes=minute)) <= latest:
                    yield self._instant(wall), state
            monday -= timedelta(weeks=1)

    def _instant(self, wall: datetime) -> datetime:
        """A time that comes twice is the first one. A time that the clocks skip is when they jump."""
        while True:
            instant = wall.replace(tzinfo=self._zone).astimezone(UTC)
            if instant.astimezone(self._zone).replace(tzinfo=None) == wall:
                return instant
            wall += timedelta(minutes=1)


@lru_cache(maxsize=64)
def _week(schedule: tuple[Hours, ...], default: str) -> tuple[tuple[int, str], ...]:
    """Each minute of the week at which the state changes, and the new state. Just one entry if it never does."""
    states = [default] * _WEEK
    for hours in schedule:
        start, end = (int(clock[:2]) * 60 + int(clock[3:]) for clock in (hours.start, hours.end))
        for day in hours.days:
            first = DAYS.index(day) * _DAY + start
            for minute in range(first, first + ((end - start) % _DAY or _DAY)):
                states[minute % _WEEK] = hours.state
    changes = tuple((minute, state) for minute, state in enumerate(states) if state != states[minute - 1])
    return changes or ((0, states[0]),)
