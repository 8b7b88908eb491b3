"""When a plan that the user told of begins, and when it is over."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

from voice_agent.nlu.times import clash, joined, times_in
from voice_agent.nlu.when import Unclear, When, days_of, first_day_of, last_day_of, resolve
from voice_agent.nlu.words import trimmed

_LASTS = timedelta(hours=3)  # for one with a time of day


@dataclass(frozen=True)
class Plan:
    deed: str  # the user's words, without the time
    begun: datetime  # talk of it from then on is likely to tell how it went
    over: datetime
    timed: bool  # it has a time of day
    vague: bool  # it is for some day of a week or a month


def plan_in(text: str, said: datetime) -> Plan | None:
    """`said` is in the user's zone. One with no date is never over, and gives None."""
    when, deed = When(), text
    for phrase in reversed(times_in(text)):
        wanted = (not phrase.weak or phrase.when.weekdays) and phrase.when.length is None
        if wanted and not clash(when, phrase.when):
            when, deed = joined(when, phrase.when), " ".join((deed[: phrase.start] + deed[phrase.end :]).split())
    if when.weekdays == (5, 6) and "周末" in text and "每" not in text:
        when = when.but("weekdays") | When(weekday=5, weekend=True)
    deed = trimmed(deed, ["facts.plan_openings"])
    if not (when.dated or when.seconds) or when.repeats or when.years is not None or not deed:
        return None
    try:
        begun, over, vague = _span(when, said)
    except (Unclear, ValueError, OverflowError):
        return None
    return Plan(deed, begun, over, when.timed, vague)


def _span(when: When, said: datetime) -> tuple[datetime, datetime, bool]:
    if when.timed:
        start = resolve(when, said)[0]
        return start, start + _LASTS, False
    today = said.date()
    first, last = first_day_of(when, today), last_day_of(when, today)
    if first == last:  # "on Friday", said on a Friday, is the next one
        first = last = next((day for day in days_of(when, today) if day > today), last)
    noon = datetime.combine(last, time(12), said.tzinfo)
    over = noon + timedelta(hours=12 if when.part not in ("evening", "night") else 18)
    return noon, over, first != last and not when.weekend
