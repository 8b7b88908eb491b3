"""A time as somebody put it, and the moment that they meant by it."""

from dataclasses import dataclass, fields, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

Part = Literal["am", "pm", "morning", "noon", "afternoon", "evening", "night"]
Trouble = Literal["no_time", "past", "too_far", "no_such_time", "odd_repeat"]

EVERY_DAY, WORKDAYS, WEEKEND = tuple(range(7)), tuple(range(5)), (5, 6)
FURTHEST = timedelta(days=2 * 366)
SHORTEST_REPEAT_S = 60
_USUAL_HOURS = {"morning": 9, "noon": 12, "afternoon": 15, "evening": 19, "night": 21}
_SOON = timedelta(hours=3)
_BEDTIME_ENDS = 3  # until this hour, "tomorrow morning" is the one that is about to come
_DAY_S = 86400


@dataclass(frozen=True)
class Repeat:
    """At a time of day on some weekdays, or else every so many seconds."""

    at: time | None = None
    weekdays: tuple[int, ...] = ()
    seconds: int = 0


@dataclass(frozen=True)
class When:
    seconds: float | None = None  # from now
    days: int | None = None  # from today
    weekday: int | None = None  # Monday is 0
    weeks: int | None = None  # from this one, which began on Monday
    months: int | None = None  # from this one
    year: int | None = None
    month: int | None = None
    day: int | None = None
    hour: int | None = None
    minute: int | None = None  # negative for "ten to"
    part: Part | None = None
    early: float | None = None  # seconds before the time that was named
    weekdays: tuple[int, ...] | None = None  # on which it repeats; empty for "weekly"
    every: float | None = None  # seconds between repeats; 0 for a pattern that cannot be kept, such as monthly

    def __bool__(self) -> bool:
        return self != When()

    def __or__(self, other: "When") -> "When":
        """Where both say something, `other` holds."""
        return replace(self, **{name: value for name, value in vars(other).items() if value is not None})

    @property
    def dated(self) -> bool:
        return any(
            each is not None for each in (self.days, self.weekday, self.weeks, self.months, self.month, self.day)
        )

    @property
    def timed(self) -> bool:
        return self.hour is not None or self.every is not None or bool(self.seconds and self.seconds % _DAY_S)

    def clashes(self, other: "When") -> bool:
        both = (each.name for each in fields(self) if None not in (vars(self)[each.name], vars(other)[each.name]))
        return any(name != "part" for name in both) or (self.dated and other.dated)


class Unclear(Exception):
    def __init__(self, trouble: Trouble) -> None:
        super().__init__(trouble)
        self.trouble = trouble


def resolve(when: When, now: datetime, waking: bool = False) -> tuple[datetime, Repeat | None]:
    """The first time that it is due, in UTC. `now` is in the user's zone. `waking` makes "seven" the morning's."""
    try:
        due, repeat = _resolve(when, now, waking)
    except OverflowError:
        raise Unclear("too_far") from None
    except ValueError:
        raise Unclear("no_such_time") from None
    if due <= now:
        raise Unclear("past")
    if due - now > FURTHEST:
        raise Unclear("too_far")
    return due, repeat


def next_time(repeat: Repeat, now: datetime) -> datetime:
    """By the wall clock of `now`'s zone, so that eight o'clock stays eight when summer time begins."""
    if repeat.at is None:
        return now.astimezone(UTC) + timedelta(seconds=repeat.seconds)
    days = (now.date() + timedelta(days=ahead) for ahead in range(8))
    moments = (_moment(day, repeat.at, now) for day in days if day.weekday() in repeat.weekdays)
    return next(moment for moment in moments if moment > now)


def days_of(when: When, today: date) -> list[date]:
    """The days that it may mean, likeliest first."""
    if when.day is not None and when.months is not None:
        return [first_of(today, when.months).replace(day=when.day)]
    if when.day is not None and when.month and when.year:
        return [date(when.year, when.month, when.day)]
    if when.day is not None:
        firsts = (first_of(today, ahead) for ahead in range(49))  # as far as a leap day
        months = [first for first in firsts if when.month in (None, first.month)]
        days = [first + timedelta(days=when.day - 1) for first in months]
        if not (days := [day for day in days if day.day == when.day]):
            raise ValueError("no such day")
        return days
    if when.weekday is not None:
        this_week = today + timedelta(days=when.weekday - today.weekday())
        return [this_week + timedelta(weeks=ahead) for ahead in ((0, 1) if when.weeks is None else (when.weeks,))]
    if when.months is not None:
        last = first_of(today, when.months + 1) - timedelta(days=1)
        return [last.replace(day=min(today.day, last.day))]
    if when.dated:
        return [today + timedelta(days=when.days or 0, weeks=when.weeks or 0)]
    return [today, today + timedelta(days=1)]


def _resolve(when: When, now: datetime, waking: bool) -> tuple[datetime, Repeat | None]:
    if when.every is not None:
        if when.every < SHORTEST_REPEAT_S or when != When(every=when.every):
            raise Unclear("odd_repeat")
        repeat = Repeat(seconds=round(when.every))
        return next_time(repeat, now), repeat
    if when.seconds is not None:
        if not when.seconds or when.seconds % _DAY_S:
            return now.astimezone(UTC) + timedelta(seconds=when.seconds), None
        when = replace(when, seconds=None, days=round(when.seconds / _DAY_S))
        if when.hour is None and when.part is None:
            return _moment(days_of(when, now.date())[0], now.time(), now), None
    if when.hour is None and (waking or when.part not in _USUAL_HOURS):
        raise Unclear("no_time")
    early = timedelta(seconds=when.early or 0, minutes=-(when.minute or 0))
    if abs(when.minute or 0) > 59:
        raise ValueError("no such minute")
    hours = _hours(when, waking)
    if when.weekdays is not None:
        at = (datetime.min + timedelta(days=7, hours=hours[0]) - early).time()  # noqa: DTZ901
        repeat = Repeat(at, when.weekdays or (now.weekday() if when.weekday is None else when.weekday,))
        return next_time(repeat, now), repeat
    days = days_of(when, now.date())
    if when.days == 1 and now.hour < _BEDTIME_ENDS and hours[0] < 12 and (waking or when.part == "morning"):
        days.insert(0, now.date())

    def at_hour(day: date, hour: int) -> datetime:
        wall = datetime.combine(day, time()) + timedelta(hours=hour) - early
        return _moment(wall.date(), wall.time(), now)

    usual = [at_hour(day, hours[0]) for day in days]
    if len(hours) > 1 and (not when.dated or when.days == 0):
        # Of the two sevens in a day it is the next one, unless that would be an odd hour to want.
        odd = hours[1] < 6 or (waking and hours[1] > 12)
        others = (at_hour(day, hours[1]) for day in days)
        usual = sorted([*usual, *(each for each in others if not odd or each - now < _SOON)])
    elif hours[0] >= 24 and (not when.dated or when.days == 0):
        usual.insert(0, at_hour(now.date(), hours[0] - 24))
    return next((each for each in usual if each > now), usual[-1]), None


def _hours(when: When, waking: bool) -> tuple[int, ...]:
    """From the day's start, likeliest first. The small hours of a night are 24 and up."""
    hour, part = when.hour, when.part
    if hour is None:
        return (_USUAL_HOURS[str(part)],)
    if hour > 24:
        raise ValueError("no such hour")
    if hour > 12:
        return (hour,)
    if part in ("evening", "night"):
        return (hour % 12 + (24 if hour % 12 < 5 else 12),)
    if part == "noon":
        return (hour if hour > 9 else hour + 12,)
    if part == "morning" and hour == 12:
        return (12,)
    if part or hour == 0:
        return (hour % 12 + 12 * (part in ("pm", "afternoon")),)
    if hour == 12:
        return 12, 0
    return (hour, hour + 12) if hour >= (4 if waking else 7) else (hour + 12, hour)


def _moment(day: date, at: time, now: datetime) -> datetime:
    """A time that summer time skips comes an hour later. One that comes twice is the first."""
    return datetime.combine(day, at.replace(fold=0), now.tzinfo).astimezone(UTC)


def first_of(today: date, months_ahead: int) -> date:
    years, month = divmod(today.month - 1 + months_ahead, 12)
    return date(today.year + years, month + 1, 1)
