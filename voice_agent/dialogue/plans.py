"""A plan that memory has learned: when it will be over, and how to ask about it then."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from voice_agent.nlu import times_en, times_zh
from voice_agent.nlu.dates import MONTHS, month_of
from voice_agent.nlu.numbers import number_of
from voice_agent.nlu.time_phrases import Rule, choose, find
from voice_agent.nlu.when import Unclear, When, days_of, first_of, resolve

_LASTS = timedelta(hours=3)  # for one with a time of day
_FACT = re.compile(r"The user (?:plans to (?P<verb>.+)|has a plan: (?P<noun>.+))\.|用户的计划：(?P<zh>.+)。")
_YOURS = {"their": "your", "theirs": "yours", "themselves": "yourself", "they": "you"}
_SUNDAY = 6
# Too wide for a reminder, but a plan is often put this way.
_SPANS: list[Rule] = [
    (
        r"\bnext week(?:end)?\b(?! on)|下个?(?:周|星期|礼拜)(?:末|(?![一二三四五六日天]))",
        lambda _: When(weekday=_SUNDAY, weeks=1),
    ),
    (
        r"\b(?:this week(?:end)?|(?:at|on|over) the weekend)\b|(?<!下)(?<!下个)(?:这个?)?周末",
        lambda _: When(weekday=_SUNDAY, weeks=0),
    ),
    (r"\bthis month\b|(?<![\d一二三四五六七八九十])(?:这个)?月底", lambda _: When(months=0)),
    (r"\bnext month\b|下个?月(?![\d一二三四五六七八九十]+[号日])", lambda _: When(months=1)),
    (
        rf"\b(?:in|this) ({'|'.join(MONTHS)})\b(?! \d)",
        lambda m: When(month=month_of(m[1])),
    ),
    (
        r"(1[0-2]|十[一二]?|[1-9一二三四五六七八九])月[份底]?(?![\d一二三四五六七八九十]+[号日])",
        lambda m: When(month=round(number_of(m[1]))),
    ),
]


@dataclass(frozen=True)
class Plan:
    deed: str
    language: str
    begun: datetime  # talk of it from then on is likely to tell how it went
    over: datetime
    question: str


@lru_cache(maxsize=512)
def plan_in(fact: str, said: datetime) -> Plan | None:
    """`fact` is in the words of memory's rules, and `said` in the user's zone. One with no time is never over."""
    if not (match := _FACT.fullmatch(fact)):
        return None
    text = match["verb"] or match["noun"] or match["zh"]
    phrases = find(_SPANS, text) or (times_zh if match["zh"] else times_en).times_in(text)
    when, _, deed = choose(phrases, text, (0, 0))
    if not (when.dated or when.seconds) or when.weekdays is not None or not deed or re.search("年|year", text):
        return None
    try:
        begun, over = _span(when, said)
    except (Unclear, ValueError, OverflowError):
        return None
    if match["zh"]:
        deed = deed.replace("自己", "你").strip("，, ")
        return Plan(deed, "zh", begun, over, f"你之前说{'' if deed.startswith('有') else '要'}{deed}，后来怎么样了？")
    deed = re.sub(rf"\b(?:{'|'.join(_YOURS)})\b", lambda word: _YOURS[word[0]], deed).strip(", ")
    opening = "You were going to" if match["verb"] else "You mentioned"
    return Plan(deed, "en", begun, over, f"{opening} {deed}. How did it go?")


def _span(when: When, said: datetime) -> tuple[datetime, datetime]:
    if when.timed:
        start = resolve(when, said)[0]
        return start, start + _LASTS
    today = said.date()
    last: date
    if when.day is None and (when.month or when.months is not None):
        ahead = (when.month - today.month) % 12 if when.month else when.months or 0
        last = first_of(today, ahead + 1) - timedelta(days=1)
    else:
        days = days_of(replace(when, days=round(when.seconds / 86400)) if when.seconds else when, today)
        # "On Friday", said on a Friday, is the next one.
        last = next((day for day in days if day > today), days[0])
    noon = datetime.combine(last, time(12), said.tzinfo)
    return noon, noon + timedelta(hours=12 if when.part not in ("evening", "night") else 18)
