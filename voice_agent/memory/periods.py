"""The times that a question names, in English or Chinese. dateparser's search takes longer than a turn can wait."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta

from voice_agent.nlu.dates import MONTH, WEEKDAYS, month_of
from voice_agent.nlu.numbers import SMALL, number_of

Days = tuple[date, date]  # the first, and the one after the last
Period = tuple[float, float]  # in seconds; the end is not included
YEARS_BACK = 20  # in which a date without a year is looked for

_DAY = timedelta(days=1)
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12, "春": 3, "夏": 6, "秋": 9, "冬": 12}
_COUNTS = ("a couple of", "a couple", "a few", "an", "a", *SMALL[1:13])
_UNITS = {"day": "day", "天": "day", "week": "week", "周": "week", "星期": "week", "礼拜": "week"}
_UNITS |= {"month": "month", "月": "month", "year": "year", "年": "year"}
_YEARS_AGO = {"今": 0, "去": 1, "前": 2}
_DAYS_AGO = {"今": 0, "昨": 1, "前": 2, "大前": 3}

_DATE = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = "(?P<unit>day|week|month|year)"
_NUMBER = r"[\d一二两三四五六七八九十]{1,3}"
_WEEK = "个?(?:周|星期|礼拜)"
_WHICH = "(?P<which>上{1,3}|这|本)"
_HAN_YEAR = r"(?:(?P<year>[\d零〇一二三四五六七八九]{4})年|(?P<back>[今去前])年)"
_LAST_TIME = re.compile(
    r"\b(?:the )?(?:last|previous) (?:time we (?:talked|spoke|chatted)|conversation|chat|call)\b|"
    r"\b(?<!the )last time\b|\bwe (?:left|leave) off\b|上一?[次回]"
)

Match = re.Match[str]


def find_periods(folded: str, now: datetime) -> tuple[list[Period], str]:
    """The periods named in the text, in `now`'s zone, and the text without their names."""
    found: list[Days] = []
    for pattern, read in _RULES:
        for match in list(pattern.finditer(folded)):
            try:
                found += read(match, now.date())
            except (ValueError, OverflowError):  # there is no such date
                continue
            folded = folded.replace(match[0], " ", 1)
    periods = [(_midnight(first, now), _midnight(end, now)) for first, end in found if 1970 < first.year < 3000]
    return periods, folded


def find_last_time(folded: str) -> tuple[bool, str]:
    """Whether the text speaks of the previous conversation, and the text without that."""
    rest, count = _LAST_TIME.subn(" ", folded)
    return bool(count), rest


def _midnight(day: date, now: datetime) -> float:
    return datetime.combine(day, time(), now.tzinfo).timestamp()


def _number(text: str) -> int:
    return 1 if text in ("a", "an") else round(number_of(text))


def _months(year: int, month: int, count: int = 1) -> Days:
    """`month` may run over either end of the year."""
    first, end = (
        date(index // 12, index % 12 + 1, 1) for index in (12 * year + month - 1, 12 * year + month - 1 + count)
    )
    return first, end


def _days(first: date, count: int = 1) -> Days:
    return first, first + count * _DAY


def _unit_ago(unit: str, count: int, today: date) -> Days:
    """Weeks begin on Monday."""
    match _UNITS[unit]:
        case "day":
            return _days(today - count * _DAY)
        case "week":
            return _days(today - (today.weekday() + 7 * count) * _DAY, 7)
        case "month":
            return _months(today.year, today.month - count)
    return _months(today.year - count, 1, 12)


def _years(match: Match, today: date) -> range:
    parts = match.groupdict()
    if parts.get("year") or parts.get("back"):
        year = _number(parts["year"]) if parts.get("year") else today.year - _YEARS_AGO[parts["back"]]
        return range(year, year + 1)
    return range(today.year - YEARS_BACK, today.year + 1)


def _calendar(match: Match, today: date) -> list[Days]:
    parts, years = match.groupdict(), _years(match, today)
    if not (name := parts.get("month")):
        return [_months(year, 1, 12) for year in years]
    month = month_of(name) or _number(name)
    if not 1 <= month <= 12:
        raise ValueError(name)
    if not parts.get("day"):
        return [_months(year, month) for year in years]
    day = _number(parts["day"])
    firsts = (date(year, month, 1) + (day - 1) * _DAY for year in years)
    return [_days(first) for first in firsts if first.month == month]


def _season(match: Match, today: date) -> list[Days]:
    """Those of the northern hemisphere."""
    seasons = [_months(year, _SEASONS[match["season"]], 3) for year in _years(match, today)]
    return [days for days in seasons if days[1] <= today][-1:] if match[0].startswith("last") else seasons


def _ago(match: Match, today: date) -> list[Days]:
    if match["count"] in ("a few", "几") and _UNITS[match["unit"]] == "day":
        return [(today - 7 * _DAY, today - _DAY)]
    return [_unit_ago(match["unit"], _number(match["count"]), today)]


def _past(match: Match, today: date) -> list[Days]:
    days = {"day": 1, "week": 7, "month": 31, "year": 366}[_UNITS[match["unit"]]]
    return [(today - days * _number(match["count"] or "1") * _DAY, today + _DAY)]


def _steps_back(match: Match) -> int:
    return 1 if match["which"] == "last" else (match["which"] or "").count("上")


def _whole_unit(match: Match, today: date) -> list[Days]:
    return [_unit_ago(match["unit"], _steps_back(match), today)]


def _weekday(match: Match, today: date) -> list[Days]:
    """Said on a Friday, "last Tuesday" is this week's to some people and last week's to others."""
    weekday = WEEKDAYS.index(match["weekday"])
    latest = today - ((today.weekday() - weekday - 1) % 7 + 1) * _DAY
    last_weeks = today - (today.weekday() + 7 - weekday) * _DAY
    if "last week" in match[0]:
        return [_days(last_weeks)]
    return [_days(day) for day in sorted({latest, last_weeks} if "last" in match[0] else {latest})]


def _chinese_weekday(match: Match, today: date) -> list[Days]:
    name = match["weekday"]
    weekday = 5 if name == "末" else 6 if name in "日天" else _number(name) - 1
    day = _unit_ago("week", _steps_back(match), today)[0] + weekday * _DAY
    return [_days(day - 7 * _DAY if day > today and not match["which"] else day, 2 if name == "末" else 1)]


def _weekend(match: Match, today: date) -> list[Days]:
    return [_days(_unit_ago("week", 0 if match[0].startswith("this") else 1, today)[0] + 5 * _DAY, 2)]


def _back(first: int, count: int = 1) -> Callable[[Match, date], list[Days]]:
    return lambda _, today: [_days(today - first * _DAY, count)]


# Longer forms come first, since each match is taken out of the text.
_READERS: tuple[tuple[str, Callable[[Match, date], list[Days]]], ...] = (
    (r"\b(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)\b", _calendar),
    (rf"\b{_DATE} (?:of )?{MONTH}(?:,? ?{_YEAR})?", _calendar),
    (rf"\b{MONTH} (?:the )?{_DATE}(?:,? ?{_YEAR})?", _calendar),
    (rf"\b{MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"\b(?:in|during|last|this|since|of|early|late|mid)[ -]{MONTH}", _calendar),
    (rf"\b(?P<season>spring|summer|autumn|fall|winter),? (?:of )?{_YEAR}", _season),
    (r"\b(?:last|(?:in|during|over) the) (?P<season>spring|summer|autumn|fall|winter)\b", _season),
    (rf"\b(?:in|during|of|since) {_YEAR}", _calendar),
    (r"\bday before yesterday\b", _back(2)),
    (r"\b(?:yesterday(?: morning| afternoon| evening)?|last night)\b", _back(1)),
    (r"\b(?:today|tonight|this (?:morning|afternoon|evening))\b|刚才", _back(0)),
    (r"\bthe other day\b|前[几两些]天", _back(7, 7)),
    (rf"\b{_COUNT} {_UNIT}s? (?:ago|back)\b", _ago),
    (rf"\b(?:past|the last) (?:{_COUNT} )?{_UNIT}s?\b(?! of)", _past),
    (r"\b(?:last|this|(?:at|on|over) the) weekend\b", _weekend),
    (
        rf"\b(?<!next )(?<!this )(?:last (?:week,? )?(?:on )?)?(?P<weekday>{'|'.join(WEEKDAYS)})(?: last week)?\b",
        _weekday,
    ),
    (rf"\b(?<!the )(?P<which>last|this) {_UNIT}\b", _whole_unit),
    (rf"(?:最近|过去|这)(?P<count>{_NUMBER}|几)个?(?P<unit>天|周|星期|月|年)", _past),
    (rf"(?P<count>{_NUMBER}|几)个?(?P<unit>天|周|星期|礼拜|月|年)[以之]?前", _ago),
    (rf"{_HAN_YEAR}?的?(?P<month>{_NUMBER})月份?(?:(?P<day>{_NUMBER})[日号])?", _calendar),
    (rf"{_HAN_YEAR}的?(?P<season>[春夏秋冬])[天季]", _season),
    (_HAN_YEAR, _calendar),
    (rf"(?<![下每个]){_WHICH}?{_WEEK}(?P<weekday>[一二三四五六日天末1-7])(?![起共直])", _chinese_weekday),
    (rf"{_WHICH}个?(?P<unit>周|星期|礼拜|月)", _whole_unit),
    (
        r"(?P<day>大前|[今昨前])(?:天(?:[早晚]上|[上中下]午)?|[日晚早])",
        lambda match, today: [_days(today - _DAYS_AGO[match["day"]] * _DAY)],
    ),
)
_RULES = [(re.compile(pattern), read) for pattern, read in _READERS]
