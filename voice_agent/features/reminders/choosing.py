"""Which of the pending reminders some words point to."""

from collections.abc import Sequence
from datetime import datetime

from voice_agent.features.reminders.store import Reminder
from voice_agent.features.reminders.wish import Wish
from voice_agent.memory.learning.terms import terms
from voice_agent.nlu.when import When, days_of

_HOURS = {"am": range(12), "morning": range(12), "noon": range(11, 14)}


def meant(wish: Wish, pending: Sequence[Reminder], now: datetime) -> list[Reminder]:
    # People call all three kinds reminders, but a timer and an alarm are only themselves.
    found = [each for each in pending if wish.kind in (None, "reminder", each.kind) and _fits(wish.when, each, now)]
    if words := terms(wish.text):
        scores = [len(words & terms(f"{each.text} {each.kind}")) / len(words) for each in found]
        found = [each for each, score in zip(found, scores, strict=True) if score == max(scores) and score > 0.5]
    elif wish.text and wish.all:  # "not at all"
        return []
    if wish.place is not None:
        return found[wish.place : wish.place + 1]
    if wish.latest:
        return sorted(found, key=lambda each: each.created)[-1:]
    if wish.action == "cancel" and not wish.all:
        return [each for each in found if each.kind == wish.kind] or found
    return found


def _fits(when: When, reminder: Reminder, now: datetime) -> bool:
    due = reminder.due.astimezone(now.tzinfo)
    if when.seconds is not None:
        return reminder.seconds == round(when.seconds)
    if when.weekdays is not None or when.every is not None:
        if reminder.repeat is None:
            return False
    elif when.dated:
        try:
            if due.date() not in days_of(when, now.date()):
                return False
        except (ValueError, OverflowError):
            return False
    if when.hour is not None and (when.hour * 60 + (when.minute or 0) - due.hour * 60 - due.minute) % 720:
        return False
    if when.hour is not None and when.hour > 12:
        return due.hour >= 12
    return when.part is None or when.hour == 12 or due.hour in _HOURS.get(when.part, range(12, 24))
