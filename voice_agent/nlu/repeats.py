"""A schedule that repeats, and its next time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import islice
from typing import Literal
from zoneinfo import ZoneInfo

Period = Literal["second", "day", "week", "month", "year"]

EVERY_DAY, WORKDAYS, WEEKEND = tuple(range(7)), tuple(range(5)), (5, 6)
_MOST_DAYS = 800  # that are looked at for one next time, and so the most that can be skipped


@dataclass(frozen=True)
class Repeat:
    """Every `interval` periods, counted from `start`."""

    period: Period
    interval: int
    start: datetime
    at: time | None = None  # on the wall clock; for a repeat in seconds, when it begins each day
    closes: time | None = None  # when a repeat in seconds ends each day
    weekdays: tuple[int, ...] = EVERY_DAY  # Monday is 0
    day: int | None = None  # of the month; -1 is the last
    nth: int | None = None  # which of the month's `weekdays`; -1 is the last
    waits: bool = False  # nothing is due before `start`, which otherwise only says which weeks or months count
    until: datetime | None = None
    skips: tuple[date, ...] = ()
    zone: str | None = None  # None follows the user from one zone to another


def next_time(repeat: Repeat, now: datetime) -> datetime | None:
    """The first after `now`, in UTC, or None if it has ended.

    It goes by the wall clock of `now`'s zone, so that eight o'clock stays eight when summer time begins.
    """
    zone = ZoneInfo(repeat.zone) if repeat.zone else now.tzinfo
    after = now.astimezone(UTC)
    if repeat.waits:
        after = max(after, repeat.start - timedelta(seconds=1))
    days = islice(_days(repeat, after.astimezone(zone).date() - timedelta(days=1)), _MOST_DAYS)
    times = (_first_on(day, repeat, after, zone) for day in days if day not in repeat.skips)
    due = next(filter(None, times), None)
    return None if due and repeat.until and due > repeat.until else due


def moment_of(day: date, at: time, zone: tzinfo | None) -> datetime:
    """In UTC. A time that summer time skips comes an hour later. One that comes twice is the first."""
    return datetime.combine(day, at.replace(fold=0), zone).astimezone(UTC)


def _first_on(day: date, repeat: Repeat, after: datetime, zone: tzinfo | None) -> datetime | None:
    opens = moment_of(day, repeat.at or time(), zone)
    if repeat.period != "second":
        return opens if opens > after else None
    step, tick = timedelta(seconds=repeat.interval), timedelta(microseconds=1)
    if repeat.at and repeat.closes:
        origin, closes = opens, moment_of(day + timedelta(days=repeat.closes <= repeat.at), repeat.closes, zone)
    else:
        origin, closes = repeat.start.astimezone(UTC), moment_of(day + timedelta(days=1), time(), zone) - tick
    due = origin + ((max(after, opens - tick) - origin) // step + 1) * step
    return due if due <= closes else None


def _days(repeat: Repeat, since: date) -> Iterator[date]:
    from dateutil import rrule
    from dateutil.relativedelta import relativedelta

    interval, start = 1 if repeat.period == "second" else repeat.interval, repeat.start.date()
    # A rule yields nothing before its first day, so that is moved by whole rounds to just before `since`.
    if repeat.period in ("month", "year"):
        months = interval * (12 if repeat.period == "year" else 1)
        behind = (since.year - start.year) * 12 + since.month - start.month
        first = start.replace(day=1) + relativedelta(months=behind // months * months)
        day = repeat.day or start.day
        # The 31st falls on the last day of a shorter month.
        monthdays = None if repeat.nth else range(min(day, 28), day + 1)
        rule = rrule.rrule(
            rrule.MONTHLY, first, months, bymonthday=monthdays, byweekday=repeat.weekdays, bysetpos=repeat.nth or -1
        )
    else:
        weekly = repeat.period == "week"
        start -= timedelta(days=start.weekday() * weekly)
        length = timedelta(days=interval * (7 if weekly else 1))
        first = start + (since - start) // length * length
        rule = rrule.rrule(rrule.WEEKLY if weekly else rrule.DAILY, first, interval, wkst=0, byweekday=repeat.weekdays)
    return (each.date() for each in rule if each.date() >= since)
