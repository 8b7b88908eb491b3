"""Which of the pending reminders some words point to."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from voice_agent.features.reminders.command import Target
from voice_agent.features.reminders.store import Reminder
from voice_agent.memory.learning.terms import terms
from voice_agent.nlu.names import names_in
from voice_agent.nlu.repeats import EVERY_DAY, moment_of, next_time
from voice_agent.nlu.when import When, first_day_of, last_day_of, night_is_young

_HOURS = {"am": range(12), "morning": range(12), "noon": range(11, 14)}
_MOST_HEARD = 24  # characters of a name that is compared by sound, which is slow


def meant(target: Target, pending: Sequence[Reminder], now: datetime) -> list[Reminder]:
    # People call all three kinds reminders, but a timer and an alarm are only themselves.
    found = [each for each in pending if target.kind in (None, "reminder", each.kind)]
    found = [each for each in found if not target.among or each.id in target.among]
    found = [each for each in found if not target.whens or any(_fits(when, each, now) for when in target.whens)]
    if target.text:
        found = _named(target.text, found)
    if target.sparing:
        spared = meant(target.sparing, found, now)
        found = [each for each in found if spared and each not in spared]
    if target.place is not None:
        return found[target.place :][:1]
    return sorted(found, key=lambda each: each.created)[-1:] if target.latest else found


def days_named(when: When, now: datetime, waking: bool = False) -> tuple[date, date] | None:
    """The first and the last."""
    today = now.date()
    try:
        if when.until and when.until.dated:  # "not until Monday" leaves Monday alone
            return first_day_of(when.since or When(), today), first_day_of(when.until, today) - timedelta(days=1)
        if when.lasts or (when.length or 0) >= 86400:
            first = first_day_of(when, today) if when.dated else today + timedelta(days=now.hour >= 12)
            return first, first + timedelta(seconds=(when.lasts or when.length or 0) - 1)
        if waking and when.days == 1 and night_is_young(now):
            return today, today
        return (first_day_of(when, today), last_day_of(when, today)) if when.dated else None
    except (ValueError, OverflowError):
        return date.max, date.min


def due_within(reminder: Reminder, days: tuple[date, date], now: datetime) -> datetime | None:
    """Its first time on one of these days."""
    first, last = days
    if first > last:
        return None
    due: datetime | None = reminder.due
    if reminder.repeat and reminder.due.astimezone(now.tzinfo).date() < first:
        eve = moment_of(first, time(), now.tzinfo) - timedelta(seconds=1)
        due = next_time(reminder.repeat, eve.astimezone(now.tzinfo))
    return due if due and first <= due.astimezone(now.tzinfo).date() <= last else None


def _named(text: str, found: Sequence[Reminder]) -> list[Reminder]:
    words = terms(text)
    scores = [len(words & terms(f"{each.text} {each.kind}")) / max(1, len(words)) for each in found]
    if best := [each for each, score in zip(found, scores, strict=True) if score == max(scores) and score > 0.5]:
        return best
    short = {each: [each.text] for each in found[:10] if 0 < len(each.text) <= _MOST_HEARD}
    heard = names_in(text, short) if len(text) <= _MOST_HEARD else []
    return [name.key for name in heard if name.sure and len(terms(text[: name.start] + text[name.end :])) == 0]


def _fits(when: When, reminder: Reminder, now: datetime) -> bool:
    due, repeat = reminder.due.astimezone(now.tzinfo), reminder.repeat
    if when.repeats and not when.lasts:
        if repeat is None or not set(when.weekdays or EVERY_DAY) & set(repeat.weekdays):
            return False
    elif reminder.kind != "timer" and (days := days_named(when, now, reminder.kind == "alarm")):
        if not due_within(reminder, days, now):
            return False
    elif (seconds := when.length or when.seconds) is not None:
        return reminder.seconds == round(seconds)
    if when.number is not None and (reminder.kind == "timer" or when.hour is None):
        return reminder.seconds == 60 * when.number
    if when.until and not when.until.dated:
        return False
    if when.hour is not None and (when.hour * 60 + (when.minute or 0) - due.hour * 60 - due.minute) % 720:
        return False
    if when.hour is not None and when.hour > 12:
        return due.hour >= 12
    return when.part is None or when.hour == 12 or due.hour in _HOURS.get(when.part, range(12, 24))
