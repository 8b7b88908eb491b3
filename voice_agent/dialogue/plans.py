"""A plan that memory has learned: when it will be over, and how to ask about it then."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import lru_cache

from voice_agent.memory.learning import LearningMemory
from voice_agent.memory.learning.facts import PLAN_CUES
from voice_agent.nlu.times import clash, joined, times_in
from voice_agent.nlu.when import Unclear, When, days_of, first_day_of, last_day_of, resolve
from voice_agent.storage.items import Selection

_LASTS = timedelta(hours=3)  # for one with a time of day
_FACT = re.compile(r"The user (?:plans to (?P<verb>.+)|has a plan: (?P<noun>.+))\.|用户的计划：(?P<zh>.+)。")
_YOURS = {"their": "your", "theirs": "yours", "themselves": "yourself", "they": "you"}
_MOST_FACTS = 300


@dataclass(frozen=True)
class Plan:
    deed: str
    language: str
    begun: datetime  # talk of it from then on is likely to tell how it went
    over: datetime
    question: str
    timed: bool  # it has a time of day
    vague: bool  # it is for some day of a week or a month


async def plans_of(memory: LearningMemory, now: Callable[[], datetime], user: str, persona_id: str) -> list[Plan]:
    facts = await memory.browse(user, persona_id, Selection(["fact"]), _MOST_FACTS)
    plans = (plan_in(fact.text, fact.time.astimezone(now().tzinfo)) for fact in facts if fact.situation == PLAN_CUES)
    return list(filter(None, plans))


@lru_cache(maxsize=512)
def plan_in(fact: str, said: datetime) -> Plan | None:
    """`fact` is in the words of memory's rules, and `said` in the user's zone. One with no time is never over."""
    if not (match := _FACT.fullmatch(fact)):
        return None
    when, deed = When(), match["verb"] or match["noun"] or match["zh"]
    for phrase in reversed(times_in(deed)):
        wanted = (not phrase.weak or phrase.when.weekdays) and phrase.when.length is None
        if wanted and not clash(when, phrase.when):
            when, deed = joined(when, phrase.when), " ".join((deed[: phrase.start] + deed[phrase.end :]).split())
    if when.weekdays == (5, 6) and match["zh"] and "每" not in fact:  # a bare 周末
        when = when.but("weekdays") | When(weekday=5, weekend=True)
    if not (when.dated or when.seconds) or when.repeats or when.years is not None or not deed:
        return None
    try:
        begun, over, vague = _span(when, said)
    except (Unclear, ValueError, OverflowError):
        return None
    if match["zh"]:
        deed = deed.replace("自己", "你").strip("，, ")
        question = f"你之前说{'' if deed.startswith('有') else '要'}{deed}，后来怎么样了？"
        return Plan(deed, "zh", begun, over, question, when.timed, vague)
    deed = re.sub(rf"\b(?:{'|'.join(_YOURS)})\b", lambda word: _YOURS[word[0]], deed).strip(", ")
    opening = "You were going to" if match["verb"] else "You mentioned"
    return Plan(deed, "en", begun, over, f"{opening} {deed}. How did it go?", when.timed, vague)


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
