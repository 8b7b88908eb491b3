"""A time as somebody put it, and the moment that they meant by it."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from voice_agent.nlu.repeats import EVERY_DAY, Period, Repeat, moment_of, next_time

Part = Literal["am", "pm", "morning", "noon", "afternoon", "evening", "night"]
Trouble = Literal[
    "no_time", "no_day", "no_times", "past", "too_far", "no_such_time", "odd_repeat", "date_order", "zone", "two_times"
]

DAY_S = 86400
FURTHEST = timedelta(days=2 * 366)
SHORTEST_REPEAT_S = 60
DATE_FIELDS = ("days", "weekday", "weeks", "months", "years", "year", "month", "day", "nth")
_USUAL_HOURS = {"morning": 9, "noon": 12, "afternoon": 15, "evening": 19, "night": 21}
_SOON = timedelta(hours=3)


@dataclass(frozen=True)
class When:
    seconds: float | None = None  # from now
    length: float | None = None  # in seconds, with nothing to say from when: "for ten minutes"
    number: float | None = None  # with no unit, so that "for seven" may be an hour or some minutes
    days: int | None = None  # from today
    weekday: int | None = None  # Monday is 0
    weekend: bool | None = None  # the `weekday` stands for both of its days
    weeks: int | None = None  # from this one, which began on Monday
    months: int | None = None  # from this one
    years: int | None = None  # from this one
    year: int | None = None
    month: int | None = None
    day: int | None = None  # -1 is the month's last
    nth: int | None = None  # which `weekday` of the month; -1 is the last
    shift: int | None = None  # days after the day that was named: "a week from Friday"
    same_time: bool | None = None  # of day as now, unless an hour is given
    hour: int | None = None
    minute: int | None = None  # negative for "ten to"
    part: Part | None = None
    early: float | None = None  # seconds before the time that was named
    zone: str | None = None
    every: Period | None = None
    interval: int | None = None  # periods between repeats
    times: int | None = None  # in each period: "twice a day"
    weekdays: tuple[int, ...] | None = None  # on which it repeats
    without: tuple[int, ...] | None = None  # weekdays on which it does not
    since: "When | None" = None
    until: "When | None" = None
    lasts: float | None = None  # seconds for which it repeats
    doubt: Trouble | None = None  # why the words alone cannot be trusted

    def __bool__(self) -> bool:
        return bool(self.given)

    def __or__(self, other: "When") -> "When":
        """Where both say something, `other` holds."""
        return replace(self, **{name: getattr(other, name) for name in other.given})

    @property
    def given(self) -> set[str]:
        return {name for name, value in vars(self).items() if value is not None}

    def only(self, *names: str) -> "When":
        return When(**{name: getattr(self, name) for name in names})

    def but(self, *names: str) -> "When":
        return self.only(*self.given.difference(names))

    @property
    def dated(self) -> bool:
        return not self.given.isdisjoint(DATE_FIELDS)

    @property
    def repeats(self) -> bool:
        return not self.given.isdisjoint(("every", "weekdays", "without", "lasts"))

    @property
    def timed(self) -> bool:
        return self.hour is not None or self.seconds is not None or self.every == "second"


class Unclear(Exception):
    def __init__(self, trouble: Trouble) -> None:
        super().__init__(trouble)
        self.trouble = trouble


def resolve(when: When, now: datetime, waking: bool = False) -> tuple[datetime, Repeat | None]:
    """The first time that it is due, in UTC. `now` is in the user's zone. `waking` makes "seven" the morning's."""
    for part in (when, when.since, when.until):
        if part and part.doubt:
            raise Unclear(part.doubt)
    now = now.astimezone(ZoneInfo(when.zone)) if when.zone else now
    try:
        if when.repeats or when.until:
            repeat = _repeat(when, now, waking)
            due = next_time(repeat, now)
        else:
            due, repeat = _once(when.but("since") | (when.since or When()), now, waking), None
    except OverflowError:
        raise Unclear("too_far") from None
    except ValueError:
        raise Unclear("no_such_time") from None
    if due is None or due <= now:
        raise Unclear("past")
    if due - now > FURTHEST:
        raise Unclear("too_far")
    return due, repeat


def days_of(when: When, today: date) -> list[date]:
    """The days that it may mean, likeliest first. Raises `ValueError` if there is no such day."""
    return [day + timedelta(days=when.shift or 0) for day in _named_days(when, today)]


def night_is_young(now: datetime) -> bool:
    """Until three, "tomorrow morning" is the one that is about to come."""
    return now.hour < 3


def first_of(today: date, months_ahead: int) -> date:
    years, month = divmod(today.month - 1 + months_ahead, 12)
    return date(today.year + years, month + 1, 1)


def hours_of(when: When, waking: bool = False) -> tuple[int, ...]:
    """From the day's start, likeliest first. The small hours of a night are 24 and up."""
    hour, part = when.hour, when.part
    if hour is None:
        if waking or part not in _USUAL_HOURS:
            raise Unclear("no_time")
        return (_USUAL_HOURS[str(part)],)
    if hour > 24 or abs(when.minute or 0) > 59:
        raise ValueError("no such time")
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


def _named_days(when: When, today: date) -> list[date]:
    if when.day is not None or when.nth is not None:
        year = when.year or (None if when.years is None else today.year + when.years)
        if when.month and year:
            months = [date(year, when.month, 1)]
        elif when.months is not None:
            months = [first_of(today, when.months)]
        else:  # as far as a leap day
            months = [first for ahead in range(49) if when.month in (None, (first := first_of(today, ahead)).month)]
        days = [day for first in months if (day := _in_month(when, first))]
        coming = next((day for day in days if day >= today), days[0] if days else None)
        if coming is None or when.weekday not in (None, coming.weekday()):
            raise ValueError("no such day")
        return days
    if when.weekday is not None:
        this_week = today + timedelta(days=when.weekday - today.weekday())
        return [this_week + timedelta(weeks=ahead) for ahead in ((0, 1) if when.weeks is None else (when.weeks,))]
    if when.months is not None or when.years is not None:
        last = first_of(today, (when.months or 0) + 12 * (when.years or 0) + 1) - timedelta(days=1)
        return [last.replace(day=min(today.day, last.day))]
    if when.dated:
        return [today + timedelta(days=when.days or 0, weeks=when.weeks or 0)]
    return [today, today + timedelta(days=1)]


def last_day_of(when: When, today: date) -> date:
    """Of the day, week or month that it names: "next week" ends on its Sunday."""
    if when.weekend:
        return first_day_of(when, today) + timedelta(days=first_day_of(when, today).weekday() == 5)
    if when.given.isdisjoint(("day", "nth", "weekday", "days", "same_time")):
        if when.month or when.months is not None:
            ahead = (when.month - today.month) % 12 if when.month else when.months or 0
            return first_of(today, ahead + 1) - timedelta(days=1)
        if when.weeks is not None:
            return today + timedelta(days=6 - today.weekday(), weeks=when.weeks)
    return first_day_of(when, today)


def first_day_of(when: When, today: date) -> date:
    """Of the day, week or month that it names, and not before today if it can be later."""
    if when.given.isdisjoint(("day", "nth", "weekday", "days", "same_time")):
        if when.month or when.months is not None:
            return max(today, first_of(today, (when.month - today.month) % 12 if when.month else when.months or 0))
        if when.weeks is not None:
            return max(today, today + timedelta(days=-today.weekday(), weeks=when.weeks))
    days = days_of(when, today)
    return next((day for day in days if day >= today), days[-1])


def _in_month(when: When, first: date) -> date | None:
    days = [first + timedelta(days=ahead) for ahead in range((first_of(first, 1) - first).days)]
    if when.nth is not None:
        days = [day for day in days if day.weekday() == when.weekday]
    place = when.nth or when.day or 0
    return days[-1] if place == -1 else days[place - 1] if 0 < place <= len(days) else None


def _wall(day: date, hour: int, when: When) -> datetime:
    return datetime.combine(day, time()) + timedelta(hours=hour, minutes=when.minute or 0, seconds=-(when.early or 0))


def _once(when: When, now: datetime, waking: bool) -> datetime:
    if when.seconds is not None:
        return now.astimezone(UTC) + timedelta(seconds=when.seconds - (when.early or 0))
    if when.dated and not when.weekend and first_day_of(when, now.date()) != last_day_of(when, now.date()):
        raise Unclear("no_day")
    days = days_of(when, now.date())
    if when.same_time and when.hour is None and when.part is None:
        return moment_of(next((day for day in days if day > now.date()), days[0]), now.time(), now.tzinfo)
    hours = hours_of(when, waking)
    if when.days == 1 and night_is_young(now) and hours[0] < 12 and (waking or when.part == "morning"):
        days.insert(0, now.date())

    def at_hour(day: date, hour: int) -> datetime:
        wall = _wall(day, hour, when)
        return moment_of(wall.date(), wall.time(), now.tzinfo)

    usual = [at_hour(day, hours[0]) for day in days]
    if len(hours) > 1 and (not when.dated or when.days == 0):
        # Of the two sevens in a day it is the next one, unless that would be an odd hour to want.
        odd = hours[1] < 6 or (waking and hours[1] > 12)
        others = (at_hour(day, hours[1]) for day in days)
        usual = sorted([*usual, *(each for each in others if not odd or each - now < _SOON)])
    elif hours[0] >= 24 and (not when.dated or when.days == 0):
        usual.insert(0, at_hour(now.date(), hours[0] - 24))
    return next((each for each in usual if each > now), usual[-1])


def _repeat(when: When, now: datetime, waking: bool) -> Repeat:
    if (when.times or 1) > 1:
        raise Unclear("no_times")
    period, interval, today = when.every or "day", when.interval or 1, now.date()
    # "Every day next week" names its own beginning and end.
    span = When() if period in ("month", "year") else when.only("weeks", "months", "month")
    span = when.only("days") if period == "second" and when.days is not None else span
    since, until = when.since or span, when.until or span
    weekdays = when.weekdays or (EVERY_DAY if when.weekday is None else (when.weekday,))
    if not (weekdays := tuple(day for day in weekdays if day not in (when.without or ()))) or interval > 10**8:
        raise Unclear("odd_repeat")
    repeat = Repeat(period, interval, now.replace(microsecond=0), weekdays=weekdays, zone=when.zone)
    if period == "second":
        repeat = _within_days(repeat, when.only("hour", "minute", "part", "seconds") | since, until, now)
    else:
        named = when.but(*span.given) if when.dated and not span else since
        repeat = _on_days(repeat, since.only("hour", "minute", "part") | when, named, now, waking)
    lasts = when.lasts or when.length
    if until and until.timed and not repeat.closes:
        return replace(repeat, until=_once(until, max(now, repeat.start) if period == "second" else now, False))
    if until.dated:
        return replace(repeat, until=moment_of(last_day_of(until, today), time.max, now.tzinfo))
    if lasts and period == "second":
        return replace(repeat, until=repeat.start.astimezone(UTC) + timedelta(seconds=lasts))
    if lasts:  # seven days of a daily dose are seven doses
        return replace(repeat, until=repeat.start.astimezone(UTC) + timedelta(seconds=lasts, hours=-2))
    return repeat


def _within_days(repeat: Repeat, since: When, until: When, now: datetime) -> Repeat:
    if repeat.interval < SHORTEST_REPEAT_S:
        raise Unclear("odd_repeat")
    if since.hour is not None and until.hour is not None:
        opens, closes = (_wall(now.date(), hours_of(each)[0], each).time() for each in (since, until))
        # "From 8 to 10" is two hours, and "from 9 to 9" is twelve.
        if closes <= opens and until.part is None and closes.hour < 12:
            closes = closes.replace(hour=closes.hour + 12)
        repeat, since = replace(repeat, at=opens, closes=closes), since.only(*DATE_FIELDS)
    elif since.part and since.hour is None:
        raise Unclear("odd_repeat")
    if since.timed:
        return replace(repeat, start=_once(since, now, False).astimezone(now.tzinfo), waits=True)
    if (first := first_day_of(since, now.date())) > now.date():
        return replace(repeat, start=datetime.combine(first, time(), now.tzinfo), waits=True)
    return repeat


def _on_days(repeat: Repeat, when: When, named: When, now: datetime, waking: bool) -> Repeat:
    """`named` has the day on which it begins, if the words name one."""
    period, today = repeat.period, now.date()
    monthly = period in ("month", "year")
    if (monthly and not (named.dated or when.nth)) or (period == "year" and not named.given & {"month", "days"}):
        raise Unclear("no_day")
    if monthly and when.nth is None and repeat.weekdays != EVERY_DAY:
        raise Unclear("no_day")
    if when.seconds is not None or (period == "day" and repeat.interval % 7 == 0 and when.without):
        raise Unclear("odd_repeat")
    wall = now if when.same_time and when.hour is None else _wall(today, hours_of(when, waking)[0], when)
    at, spill = wall.time().replace(second=0, microsecond=0), (wall.date() - today).days
    if spill and monthly:
        raise Unclear("odd_repeat")
    # One o'clock on Friday night is on a Saturday.
    weekdays = tuple(sorted((day + spill) % 7 for day in repeat.weekdays))
    first = first_day_of(when.since if when.since and when.since.dated else named, today)
    if period == "week" and weekdays == EVERY_DAY:
        weekdays = (first.weekday(),)
    day = (when.day or first.day) if monthly and when.nth is None else None
    repeat = replace(repeat, at=at, weekdays=weekdays, day=day, nth=when.nth)
    if period == "month" and not when.since and when.months is None:
        first = today
    # The rounds are counted from the first time that it is due.
    begins = datetime.combine(first, time(), now.tzinfo)
    start = next_time(replace(repeat, interval=1, start=begins), max(now, begins - timedelta(seconds=1)))
    if start is None:
        raise Unclear("odd_repeat")
    return replace(
        repeat, start=start.astimezone(now.tzinfo), waits=first > today and (not monthly or bool(when.since))
    )
