"""The names of days and months. `strftime` would follow the machine's locale."""

from datetime import date, datetime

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
    return f"星期{CHINESE_WEEKDAYS[day.weekday()]}" if language == "zh" else WEEKDAYS[day.weekday()].title()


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


def spoken_time(at: datetime, language: str) -> str:
    if language == "zh":
        return chinese_hour(at.hour) + (f"{at.minute}分" if at.minute else "整")
    return english_time(at.hour, at.minute)
