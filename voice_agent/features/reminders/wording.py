"""Times and reminders in words. `now` is in the user's zone, and `language` is en or zh."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

from voice_agent.features.reminders.store import Reminder
from voice_agent.nlu.dates import CHINESE_WEEKDAYS, WEEKDAYS, chinese_hour, english_date, english_time
from voice_agent.nlu.when import EVERY_DAY, WEEKEND, WORKDAYS, Repeat

LATE = timedelta(minutes=2)
MOST_READ_OUT = 5
KINDS = {"reminder": "提醒", "timer": "计时器", "alarm": "闹钟"}
_UNITS = ((86400, "day", "天"), (3600, "hour", "小时"), (60, "minute", "分钟"), (1, "second", "秒"))
_NEAR_DAYS = {-1: ("yesterday", "昨天"), 0: ("today", "今天"), 1: ("tomorrow", "明天")}
_WEEKS = {
    EVERY_DAY: ("every day", "每天"),
    WORKDAYS: ("every weekday", "每周一到周五"),
    WEEKEND: ("every weekend", "每个周末"),
}
_YOURS = {"my": "your", "me": "you", "myself": "yourself", "mine": "yours", "i am": "you are", "i was": "you were"}
_YOURS |= {"i'm": "you're", "i": "you", "our": "your", "you": "me", "your": "my"}


def length(seconds: float, language: str, adjective: bool = False) -> str:
    left, parts = round(seconds), []
    # People say 90 seconds and 90 minutes.
    largest = 3 if left < 120 and left % 60 else 2 if left < 7200 and left % 3600 else 0
    for size, english, chinese in _UNITS[largest:]:
        count, left = divmod(left, size)
        if count and language == "zh":
            parts.append(f"{'两' if count == 2 else count}{chinese}")
        elif count:
            parts.append(f"{count}-{english}" if adjective else f"{count} {english}{'s' * (count != 1)}")
    return "".join(parts) if language == "zh" else (" " if adjective else " and ").join(parts)


def clock(at: time, language: str) -> str:
    if language == "zh":
        minute = "半" if at.minute == 30 else f"{'零' * (at.minute < 10)}{at.minute}分" if at.minute else ""
        return chinese_hour(at.hour) + minute
    if (at.hour % 12, at.minute) == (0, 0):
        return "noon" if at.hour else "midnight"
    return english_time(at.hour, at.minute)


def moment(due: datetime, now: datetime, language: str) -> str:
    due, chinese = due.astimezone(now.tzinfo), language == "zh"
    at = clock(due.time(), language)
    ahead = (due.date() - now.date()).days
    if at == "midnight" and ahead == 1:
        return "tonight at midnight"
    if ahead in _NEAR_DAYS:
        day = _NEAR_DAYS[ahead][chinese]
    elif chinese:
        day = f"{f'{due.year}年' * (due.year != now.year)}{due.month}月{due.day}日周{CHINESE_WEEKDAYS[due.weekday()]}"
    else:
        year = f", {due.year}" * (abs(ahead) > 300)
        day = f"on {english_date(due)}{year}"
    return f"{day}{at}" if chinese else f"{day} at {at}"


def schedule(reminder: Reminder, now: datetime, language: str) -> str:
    """When it is due: as a length of time if that is short, since nobody wants "at 2:10" for ten minutes."""
    if reminder.repeat:
        return _repeats(reminder.repeat, language)
    left = (reminder.due - now.astimezone(UTC)).total_seconds()
    if reminder.seconds and 1 <= left < 3600:
        span = length(left if left < 600 else round(left / 60) * 60, language)
        return f"{span}后" if language == "zh" else f"in {span}"
    return moment(reminder.due, now, language)


def title(reminder: Reminder, language: str) -> str:
    """What it is about, or else what it is."""
    if reminder.text:
        return reminder.text
    name = _name(reminder, language)
    return name[0].upper() + name[1:]


def confirmation(reminder: Reminder, now: datetime, language: str) -> str:
    about, when = _about(reminder, language), schedule(reminder, now, language)
    if reminder.kind == "timer" and reminder.seconds:
        span = length(reminder.seconds, language)
        return f"好的，开始计时{span}{about}。" if language == "zh" else f"Timer set for {span}{about}."
    if reminder.kind == "alarm":
        return f"好的，{when}叫你{about}。" if language == "zh" else f"Okay, your alarm will ring {when}{about}."
    return f"好的，{when}提醒你{about}。" if language == "zh" else f"Okay, I'll remind you {when}{about}."


def announcement(reminder: Reminder, now: datetime) -> str:
    """In the reminder's own language. Its subject comes last, so whoever heard the end has heard that."""
    language = reminder.language
    about, name, chinese = _about(reminder, language), _name(reminder, language), language == "zh"
    if now - reminder.due >= LATE:
        then = moment(reminder.due, now, language)
        if chinese:
            return f"这个{name}晚了，本来是{then}的{about}。"
        return f"This is late. Your {name} was due {then}{about}."
    if reminder.kind == "alarm":
        at = clock(now.time(), language)
        return f"闹钟响啦，现在是{at}{about}。" if chinese else f"It's {at}. This is your alarm{about}."
    if reminder.kind == "timer":
        return f"{name}到时间了{about}。" if chinese else f"Your {name} is up{about}."
    return f"时间到了，提醒你一下{about}。" if chinese else f"Here's your reminder{about}."


def described(reminder: Reminder, now: datetime, language: str) -> str:
    about, name, when = _about(reminder, language), _name(reminder, language), schedule(reminder, now, language)
    if language == "zh":
        return f"{name}，{when}到{about}" if reminder.kind == "timer" else f"{when}的{name}{about}"
    return f"the {name} {'that ends ' * (reminder.kind == 'timer')}{when}{about}"


def listed(reminders: Sequence[Reminder], now: datetime, language: str) -> str:
    lines = [described(each, now, language) for each in reminders[:MOST_READ_OUT]]
    more = len(reminders) - len(lines)
    if language == "zh":
        return "".join(f"{line}。" for line in lines) + f"后面还有{more}个。" * bool(more)
    return " ".join(f"{line[0].upper()}{line[1:]}." for line in lines) + f" And {more} more." * bool(more)


def remaining(reminder: Reminder, now: datetime, language: str) -> str:
    left = max(1, (reminder.due - now).total_seconds())
    step = 1 if left < 600 else 60 if left < 86400 else 3600
    span, name, about = (
        length(round(left / step) * step, language),
        _name(reminder, language),
        _about(reminder, language),
    )
    return f"{name}还剩{span}{about}。" if language == "zh" else f"{span} left on your {name}{about}."


def _name(reminder: Reminder, language: str) -> str:
    span = length(reminder.seconds, language, True) if reminder.kind == "timer" and reminder.seconds else ""
    return f"{span}{'的' * bool(span)}{KINDS[reminder.kind]}" if language == "zh" else f"{span} {reminder.kind}".strip()


def _about(reminder: Reminder, language: str) -> str:
    """Said back to the user, so "my pills" are "your pills"."""
    text = re.sub(rf"(?i)\b(?:{'|'.join(_YOURS)})\b(?!-)", lambda word: _YOURS[word[0].lower()], reminder.text)
    text = text.translate(str.maketrans("我你", "你我"))
    return text and (f"：{text}" if language == "zh" else f": {text}")


def _repeats(repeat: Repeat, language: str) -> str:
    chinese = language == "zh"
    if repeat.at is None:
        span = length(repeat.seconds, language)
        return f"每隔{span}" if chinese else f"every {re.sub('^1 (?=[a-z]+$)', '', span)}"
    named = (
        "every " + " and ".join(WEEKDAYS[day].title() for day in repeat.weekdays),
        "每" + "、".join(f"周{CHINESE_WEEKDAYS[day]}" for day in repeat.weekdays),
    )
    return f"{_WEEKS.get(repeat.weekdays, named)[chinese]}{'' if chinese else ' at '}{clock(repeat.at, language)}"
