"""What the user has on: the reminders of some days, and the plans that memory holds for them."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from voice_agent.features.reminders.choosing import days_named, due_within
from voice_agent.features.reminders.store import Reminder
from voice_agent.features.reminders.wording import ReminderWords
from voice_agent.memory.learning.plans import Plan
from voice_agent.memory.learning.terms import terms
from voice_agent.nlu.when import When

_MOST_READ_OUT = 8
_COMING_UP = timedelta(days=7)


def agenda(when: When, pending: Sequence[Reminder], plans: Sequence[Plan], say: ReminderWords) -> str:
    now = say.now
    first, last = days = days_named(when, now) or (now.date(), now.date() + _COMING_UP)
    if first > last:
        return say.line("no_day")
    entries: list[tuple[datetime, str]] = []

    def note(at: datetime, timed: bool, text: str) -> None:
        at = at.astimezone(now.tzinfo)
        if first == last:
            label = say.clock(at.time()) if timed else ""
        else:
            label = say.moment(at) if timed else say.day(at.date())
        entries.append((at, say.line("agenda_item", time=label, text=text) if label else text))

    listed = [(each, due) for each in pending if each.paused is None and (due := due_within(each, days, now))]
    for each, due in listed:
        note(due, True, each.text or say.line(f"agenda_{each.kind}"))
    for plan in plans:
        words = terms(plan.deed)
        # "I have to ring the bank at four, remind me" is both.
        twice = any(2 * len(words & terms(each.text)) > len(words) for each, _ in listed)
        if (
            first <= plan.begun.astimezone(now.tzinfo).date() <= last
            and plan.over > now
            and not plan.vague
            and not twice
        ):
            note(plan.begun, plan.timed, plan.deed)
    span = (
        say.day(first) if first == last else say.line("days_from", first=say.day(first, True), last=say.day(last, True))
    )
    if not entries:
        return say.line("agenda_empty", day=span)
    lines, more = [text for _, text in sorted(entries)], len(entries) - _MOST_READ_OUT
    said = say.line("agenda", day=span, listing=say.sentences(lines[:_MOST_READ_OUT]))
    return said + say.line("more", count=more) if more > 0 else said
