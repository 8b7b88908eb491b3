"""Each way to change a reminder, as a function from the old one to what takes its place."""

from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

from voice_agent.features.reminders.command import Wanted
from voice_agent.features.reminders.store import Reminder
from voice_agent.nlu.repeats import Repeat, moment_of, next_time
from voice_agent.nlu.when import DATE_FIELDS, DAY_S, Unclear, When, hours_of, resolve

_MOST_SKIPPED = 366  # days at once


def created(item: Wanted, id: str, language: str, now: datetime) -> Reminder:
    """Raises `Unclear`."""
    due, repeat = resolve(item.when, now, item.kind == "alarm")
    seconds = round((due - now).total_seconds()) if item.when.seconds and not repeat else None
    kind = "alarm" if item.kind == "timer" and not seconds else item.kind or "reminder"
    return Reminder(id, kind, item.text, language, due, now.astimezone(UTC), seconds, repeat)


def with_rule(reminder: Reminder, repeat: Repeat, now: datetime) -> Reminder | None:
    """None if no time is left in it."""
    due = next_time(repeat, now) if repeat.weekdays else None
    return replace(reminder, repeat=repeat, due=due) if due else None


def skipping(reminder: Reminder, days: tuple[date, date] | None, now: datetime) -> Reminder | None:
    """Without these days, or without its next time."""
    if (repeat := reminder.repeat) is None:
        return None
    if days is None and repeat.period == "second":
        start = next_time(repeat, reminder.due.astimezone(now.tzinfo))
        return with_rule(reminder, replace(repeat, start=start, waits=True), now) if start else None
    first, last = days or (reminder.due.astimezone(now.tzinfo).date(),) * 2
    added = (first + timedelta(days=ahead) for ahead in range(min((last - first).days + 1, _MOST_SKIPPED)))
    kept = (day for day in repeat.skips if day >= now.date() - timedelta(days=1))
    return with_rule(reminder, replace(repeat, skips=tuple(sorted({*kept, *added}))), now)


def shifted(reminder: Reminder, seconds: float, now: datetime) -> Reminder:
    """A timer, or one that does not repeat, with time added or taken off. Raises `Unclear`."""
    left = max(0, reminder.left(now)) + seconds
    due, _ = resolve(When(seconds=left), now)
    length = reminder.seconds and max(round(left), reminder.seconds + round(seconds))
    return replace(reminder, due=due, seconds=length, paused=None if reminder.paused is None else round(left))


def restarted(reminder: Reminder, now: datetime) -> Reminder:
    return replace(reminder, due=now.astimezone(UTC) + timedelta(seconds=reminder.seconds or 0), paused=None)


def resumed(reminder: Reminder, now: datetime) -> Reminder | None:
    running = replace(reminder, paused=None)
    if reminder.kind == "timer":
        return replace(running, due=now.astimezone(UTC) + timedelta(seconds=reminder.paused or 0))
    return with_rule(running, reminder.repeat, now) if reminder.repeat else running


def at_time(due: datetime, now: datetime) -> When:
    """The words for this very moment."""
    local = due.astimezone(now.tzinfo)
    return When(year=local.year, month=local.month, day=local.day) | _clock_of(local.time())


def moved(reminder: Reminder, when: When, now: datetime) -> Reminder:
    """What `when` does not say stays as it was. Raises `Unclear`."""
    old = reminder.due.astimezone(now.tzinfo)
    if when.number is not None and reminder.seconds and not when.dated:
        whole = reminder.seconds % 3600 == 0 and when.number < 10
        when = When(length=when.number * (3600 if whole else 1 if reminder.seconds < 120 <= 12 * when.number else 60))
    if not when.repeats and (seconds := when.length or when.seconds) is not None:
        if reminder.repeat and reminder.repeat.period == "second":
            when = When(every="second", interval=round(seconds))
        else:
            new = created(
                Wanted(reminder.kind, reminder.text, When(seconds=seconds)), reminder.id, reminder.language, now
            )
            return replace(new, created=reminder.created)
    # "No, seven p.m." corrects the alarm that was taken to be tomorrow morning's.
    afresh = reminder.kind == "alarm" and when.part is not None and reminder.left(now) < DAY_S
    if when.hour is None and when.part in ("am", "pm"):
        when |= When(hour=old.hour % 12 or 12, minute=old.minute)
    elif when.hour is None and when.part is None and when.every != "second":
        when |= _clock_of(old.time())
    elif when.hour is not None and when.part is None and len(hours := _hours(when)) > 1:
        # Of two sevens, the one nearer to the old time.
        hour = min(hours, key=lambda hour: abs(hour - old.hour - 0.1))
        when |= When(hour=hour, part="am" if hour < 12 else "pm")
    if reminder.repeat and not when.repeats:
        return _repeat_moved(reminder, reminder.repeat, when, now)
    if not when.repeats and not when.dated and old.date() > now.date() and not afresh:
        when |= at_time(old, now).only(*DATE_FIELDS)
    elif when.given & {"weeks", "months"} and not when.given & {"weekday", "day"} and not when.repeats:
        when |= When(weekday=old.weekday()) if when.weeks is not None else When(day=old.day)
    due, repeat = resolve(when, now, reminder.kind == "alarm")
    kind = "alarm" if reminder.kind == "timer" else reminder.kind
    return replace(reminder, kind=kind, due=due, repeat=repeat, seconds=None, paused=None)


def _repeat_moved(reminder: Reminder, repeat: Repeat, when: When, now: datetime) -> Reminder:
    if repeat.period == "second":
        raise Unclear("odd_repeat")
    wall = datetime.combine(now.date(), time()) + timedelta(hours=_hours(when)[0], minutes=when.minute or 0)
    repeat = replace(repeat, at=wall.time(), zone=when.zone or repeat.zone)
    if when.day is not None and repeat.period in ("month", "year"):
        start = repeat.start.replace(day=1, month=when.month or repeat.start.month)
        repeat = replace(repeat, day=when.day, nth=None, weekdays=tuple(range(7)), start=start)
    if (changed := with_rule(reminder, repeat, now)) is None:
        raise Unclear("past")
    return changed


def on_day(reminder: Reminder, day: date, id: str, now: datetime) -> Reminder:
    """One day's time of a repeating one, by itself."""
    at = reminder.due.astimezone(now.tzinfo).time()
    return replace(reminder, id=id, due=moment_of(day, at, now.tzinfo), repeat=None, created=now.astimezone(UTC))


def _hours(when: When) -> tuple[int, ...]:
    try:
        return hours_of(when)
    except ValueError:
        raise Unclear("no_such_time") from None


def _clock_of(at: time) -> When:
    return When(hour=at.hour, minute=at.minute, part="am" if at.hour < 12 else "pm")
