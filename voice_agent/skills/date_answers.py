"""Working out the day that a question to the clock is about."""

import calendar
import re
from dataclasses import replace
from datetime import date, timedelta
from functools import reduce
from itertools import combinations

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta

from voice_agent import locales
from voice_agent.nlu.dates import MONTHS, month_name, spoken_date, weekday_name
from voice_agent.nlu.times import times_in
from voice_agent.nlu.when import DAY_S, When, days_of
from voice_agent.nlu.words import has, pattern
from voice_agent.skills.api import Request
from voice_agent.skills.vocabulary import stray_words, without_times

WORD_LISTS = [f"clock.{each}" for each in ("time", "date", "around", "difference", "counting", "past", "back", "falls")]
_OFFSETS = ("length", "seconds", "shift", "early")  # from the day that is named, or else from today
YEAR = re.compile(r"(?<!\d)(?:1[6-9]|2\d)\d\d(?!\d)")


def date_line(request: Request, words: str, today: date) -> str | None:
    """None if the words name a day that cannot be worked out here."""
    year = int(found[0]) if (found := YEAR.search(words)) and not re.search(r"\d{4}[-/]|/\d{4}", words) else None
    bare = re.sub(f"(?:in |of )?{year}年?", " ", words) if year else words
    when = _when(readable(bare, year or today.year))
    if when.years is not None and when.month:
        year = today.year + when.years
        when = _when(readable(bare, year)).but("years")
    if when.doubt or when.repeats or stray_words(without_times(readable(bare, today.year)), *WORD_LISTS):
        return None
    if has(words, "clock.leap"):
        year = year or today.year + (when.years or 0)
        return request.line("clock.leap" if calendar.isleap(year) else "clock.not_leap", year=year)
    counting = has(words, "clock.counting")
    if when.given & {"month", "months", "years"} and not when.given & {"day", "nth", "same_time"}:
        first = date(year or today.year, when.month or today.month, 1)
        first += relativedelta(months=when.months or 0, years=when.years or 0)
        if counting and when.years is None and has(words, "clock.days_in"):
            days = calendar.monthrange(first.year, first.month)[1]
            return request.line("clock.days_in", month=_month(request, first), days=days)
        if when.months or when.years or when.month or counting:
            return None
        when = When()
    # "Is it Monday?" and "is today the 12th?" ask about today.
    if not counting and when.days is not None and not when.same_time:
        when = when.only("days", *_OFFSETS)
    elif not counting and pattern("clock.is_it").match(words) and not when.month and not when.weeks:
        when = When()
    elif when.month and when.nth is None:
        when = when.but("weekday")
    if (day := _day(when, words, today, year)) is None:
        return None
    said = spoken_date(day, request.language, with_year=True)
    if request.language == "zh":
        said = f"{day.year}年{day.month}月{day.day}日，{weekday_name(day, 'zh')}"
    ahead = (day - today).days
    if counting and ahead:
        length = counted(request, abs(ahead), "day")
        if has(words, "clock.weeks") and abs(ahead) >= 7:
            weeks, days = divmod(abs(ahead), 7)
            length = counted(request, weeks, "week")
            length = request.line("clock.both", one=length, other=counted(request, days, "day")) if days else length
        return request.line("clock.until" if ahead > 0 else "clock.since", length=length, date=said)
    key = {0: "today", 1: "tomorrow", -1: "yesterday"}.get(ahead, "coming" if ahead > 0 else "gone")
    return request.line(f"clock.{key}", date=said)


def _when(words: str) -> When:
    """All the phrases as one. "Until Friday" names a day here, like any other."""
    whens = [each.when for each in times_in(words)]
    whens = [_anchored(when) if when.since or when.until else when for when in whens]
    days = [
        When(day=int(each.number), month=each.month) if each.number and each.number <= 31 else each for each in whens
    ]
    if any(one.given & other.given for one, other in combinations(days, 2)):
        return When(doubt="two_times")
    return reduce(When.__or__, days, When())


def _anchored(when: When) -> When:
    """In "from tomorrow, in ten days", the ten are counted from tomorrow."""
    if when.same_time and when.days:
        when = replace(when.but("days", "same_time"), shift=when.days)
    return when.but("since", "until") | (when.until or when.since or When())


def _day(when: When, words: str, today: date, year: int | None) -> date | None:
    if when.nth == -1 and when.given == {"nth", "weekday"}:  # "last Friday", and not the last of a month
        when = when.but("nth")
    back = has(words, "clock.back") and when.nth is None and when.day != -1
    if seconds := when.length or when.seconds or DAY_S * (when.shift or 0) - (when.early or 0):
        step = relativedelta(days=round(seconds / DAY_S))
        if has(words, "clock.calendar_units"):  # "two months ago" is counted on the calendar
            step = relativedelta(months=round(seconds / DAY_S / 30.42))
        start = _day(named, words, today, year) if (named := when.but(*_OFFSETS)).dated else today
        return start and (start - step if back else start + step)
    if not when.dated:
        return None if has(words, "clock.counting") else today
    if year and when.month:
        return days_of(replace(when, year=year), today)[0]
    days = days_of(when, today)
    if has(words, "clock.easter"):
        days = [easter(today.year + ahead) for ahead in (-1, 0, 1)]
        gone = [day for day in days if day < today]
        return gone[-1] if back or has(words, "clock.past") else days[len(gone)]
    if when.weekday is not None and when.nth is None and not when.weeks and (back or has(words, "clock.past")):
        return today - timedelta(days=(today.weekday() - when.weekday - 1) % 7 + 1)
    if when.month and when.year is None and (back or has(words, "clock.past", "clock.since")):
        days = [days_of(replace(when, year=each), today)[0] for each in (today.year, today.year - 1)]
        return next(day for day in days if day < today)
    return next((day for day in days if day >= today), days[0])


def readable(words: str, year: int) -> str:
    """With holidays put as the time parser reads them, and without what it would mistake for a length of time."""
    words = re.sub(r"twenty[ -]second\b", "22nd", pattern("clock.questions").sub(" date ", words), flags=re.IGNORECASE)
    words = re.sub(r"(?<=day|row)['’]?s\b(?= date| day)", "", words, flags=re.IGNORECASE)  # "tomorrow's date"
    words = re.sub(r"\bcurrent (?=time)", "", words, flags=re.IGNORECASE)  # to the parser, that is "the same time"
    sunday = easter(year)
    words = pattern("clock.easter").sub(f" {MONTHS[sunday.month - 1]} {sunday.day}, ", words)
    for language in locales.languages():
        for day, names in locales.table("clock.holidays", language).items():
            for name in sorted(names, key=len, reverse=True):
                words = re.sub(re.escape(name).replace("'", "['’]?"), f" {day} ", words, flags=re.IGNORECASE)
    return words


def _month(request: Request, day: date) -> str:
    return month_name(day.month, request.language)


def counted(request: Request, amount: float, unit: str) -> str:
    return request.line(f"clock.{unit}") if amount == 1 else request.line(f"clock.{unit}s", count=f"{amount:g}")
