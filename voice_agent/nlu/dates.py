"""The names of days and months. `strftime` would follow the machine's locale."""

from datetime import date, datetime, time

from voice_agent import locales

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
CHINESE_WEEKDAYS = "一二三四五六日"  # after 星期 or 周
# A pattern for a month's name, whole or cut short.
MONTH = rf"(?P<month>{'|'.join(MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?"

_CHINESE_PARTS = ((5, "凌晨"), (9, "早上"), (12, "上午"), (13, "中午"), (18, "下午"), (24, "晚上"))


def month_of(name: str) -> int | None:
    """1 for "Jan" or "january"."""
    return next((number for number, month in enumerate(MONTHS, 1) if month[:3] == name[:3].lower()), None)


def weekday_name(day: date, language: str = "en") -> str:
    return f"星期{CHINESE_WEEKDAYS[day.weekday()]}" if language == "zh" else nth_weekday(day.weekday(), language)


def nth_weekday(day: int, language: str) -> str:
    """Monday is 0."""
    return locales.words("dates.weekdays", language)[day] if has_dates(language) else WEEKDAYS[day].title()


def month_name(month: int, language: str) -> str:
    if language == "zh":
        return f"{month}月"
    return locales.words("dates.months", language)[month - 1] if has_dates(language) else MONTHS[month - 1].title()


def has_dates(language: str) -> bool:
    """Whether `locales` says how its dates and times are worded."""
    return bool(locales.section(language, "dates", "words"))


def spoken_date(day: date, language: str, with_year: bool = False) -> str:
    """In any language but Chinese."""
    if not has_dates(language):
        return english_date(day) + f", {day.year}" * with_year
    names = {"weekday": weekday_name(day, language), "month": month_name(day.month, language)}
    said = locales.line(language, "dates.date", day=day.day, **names)
    return locales.line(language, "dates.full_date", date=said, year=day.year) if with_year else said


def english_date(day: date) -> str:
    """Such as "Friday, March 6th"."""
    ending = "th" if 3 < day.day < 21 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    return f"{weekday_name(day)}, {MONTHS[day.month - 1].title()} {day.day}{ending}"


def english_time(hour: int, minute: int) -> str:
    """Such as "7 AM" and "2:05 PM"."""
    return f"{hour % 12 or 12}{f':{minute:02}' if minute else ''} {'AM' if hour < 12 else 'PM'}"


def chinese_hour(hour: int) -> str:
    """Such as 下午两点, to which the minutes are added."""
    part = next(name for end, name in _CHINESE_PARTS if hour < end)
    return f"{part}{'两' if hour % 12 == 2 else '零' if hour == 0 else hour % 12 or 12}点"


def spoken_time(at: datetime | time, language: str) -> str:
    if language == "zh":
        return chinese_hour(at.hour) + (f"{at.minute}分" if at.minute else "整")
    if not has_dates(language):
        return english_time(at.hour, at.minute)
    part = [name for start, name in locales.table("dates.parts", language).items() if int(start) <= at.hour][-1]
    hour = locales.words("dates.hours", language)[at.hour % 12]
    return locales.line(
        language, "dates.minutes" if at.minute else "dates.hour", hour=hour, minute=at.minute, part=part
    )
