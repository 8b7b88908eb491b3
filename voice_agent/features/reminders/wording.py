"""Times and reminders in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from voice_agent import locales
from voice_agent.features.reminders.store import Reminder
from voice_agent.language import listed
from voice_agent.nlu.dates import (
    CHINESE_WEEKDAYS,
    chinese_hour,
    english_date,
    has_dates,
    month_name,
    nth_weekday,
    spoken_date,
    spoken_time,
)
from voice_agent.nlu.numbers import ORDINALS
from voice_agent.nlu.repeats import EVERY_DAY, WEEKEND, WORKDAYS, Repeat

LATE = timedelta(minutes=2)
MOST_READ_OUT = 5
_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
_NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}


@dataclass(frozen=True)
class ReminderWords:
    language: str
    now: datetime  # in the user's zone

    def line(self, key: str, /, **fields: object) -> str:
        return locales.line(self.language, f"reminders.{key}", **fields)

    def sentences(self, parts: Sequence[str]) -> str:
        return self.line("separator").join(self.line("sentence", text=each[0].upper() + each[1:]) for each in parts)

    # Times.

    def length(self, seconds: float, adjective: bool = False) -> str:
        adjective = adjective and self._english
        left, parts = max(1, round(seconds)), []
        # People say 90 seconds, 90 minutes and 24 hours.
        largest = 3 if left < 120 and left % 60 else 2 if left < 7200 and left % 3600 else int(left < 2 * 86400)
        for size, unit in _UNITS[largest:]:
            count, left = divmod(left, size)
            if count:
                parts.append(self.line(unit if count == 1 or adjective else f"{unit}s", count=self.count(count)))
        if adjective:
            return " ".join(part.replace(" ", "-") for part in parts)
        return locales.line(self.language, "dates.lengths").join(parts)

    def count(self, count: int) -> str:
        return "两" if self._chinese and count == 2 else str(count)

    def clock(self, at: time) -> str:
        if self._chinese:
            minute = "半" if at.minute == 30 else f"{'零' * (at.minute < 10)}{at.minute}分" if at.minute else ""
            return chinese_hour(at.hour) + minute
        if (at.hour % 12, at.minute) == (0, 0):
            return self.line("noon" if at.hour else "midnight")
        return spoken_time(at, self.language)

    def day(self, day: date, bare: bool = False) -> str:
        """A `bare` one has no "on"."""
        if (ahead := (day - self.now.date()).days) in _NEAR_DAYS:
            return self.line(_NEAR_DAYS[ahead])
        said = (
            f"{self.month_day(day.month, day.day)}{self._weekday(day.weekday())}"
            if self._chinese
            else spoken_date(day, self.language)
        )
        if day.year != self.now.year and abs(ahead) > 60:
            said = self.line("with_year", date=said, year=day.year)
        return said if bare else self.line("on_date", date=said)

    def month_day(self, month: int, day: int) -> str:
        return self.line("month_day", month=self._month(month), nth=self._nth(day))

    def moment(self, due: datetime, bare: bool = False) -> str:
        due = due.astimezone(self.now.tzinfo)
        if not self._chinese and f"{due:%H%M}" == "0000" and (due.date() - self.now.date()).days == 1:
            return self.line("tonight_at_midnight")
        return self.line("day_at", day=self.day(due.date(), bare), time=self.clock(due.time()))

    def schedule(self, reminder: Reminder) -> str:
        """When it is due: as a length of time if that is short, since nobody wants "at 2:10" for ten minutes."""
        if reminder.repeat:
            return self.repeats(reminder.repeat)
        if reminder.seconds and 1 <= (left := reminder.left(self.now)) < 3600:
            return self.line("in", length=self.length(left if left < 600 else round(left / 60) * 60))
        return self.moment(reminder.due)

    def repeats(self, repeat: Repeat, times: Sequence[time] = ()) -> str:
        missing = [day for day in EVERY_DAY if day not in repeat.weekdays]
        if repeat.period == "second":
            key = {60: "every_minute", 3600: "every_hour"}.get(repeat.interval, "every_length")
            said = self.line(key, length=self.length(repeat.interval))
            if repeat.at and repeat.closes:
                said = self.line("between", when=said, opens=self.clock(repeat.at), closes=self.clock(repeat.closes))
            said = self.line("only_on", when=said, days=self._weekdays(repeat.weekdays)) if missing else said
        else:
            daily = repeat.period == "day" and (len(missing) < 2 or repeat.interval > 1)
            period = "day" if daily else "week" if repeat.period == "day" else repeat.period
            key = {1: "every", 2: "every_other"}.get(repeat.interval, "every_few")
            days = self.line(f"{key}_{period}", count=repeat.interval, days=self._days(repeat))
            said = self.line(
                "day_at",
                day=days,
                time=listed([self.clock(at) for at in times or [repeat.at or time()]], self.language),
            )
            said = self.line("except", when=said, days=self._weekdays(missing)) if daily and missing else said
        if repeat.zone:
            said = self.line("in_zone", when=said, place=self._place(repeat.zone))
        if repeat.start > self.now and (repeat.waits or (repeat.interval > 1 and repeat.period != "second")):
            start = (
                self.moment(repeat.start, True) if repeat.period == "second" else self.day(repeat.start.date(), True)
            )
            said = self.line("starting", when=said, start=start)
        if repeat.until:
            end = repeat.until.astimezone(self.now.tzinfo)
            timed = repeat.period == "second" and end.time() < time(23, 59)
            last = end.date() - timedelta(days=bool(not timed and repeat.at and end.time() < repeat.at))
            said = self.line("until", when=said, end=self.moment(end, True) if timed else self.day(last, True))
        return said

    # Reminders. A subject is said as the user said it, since swapping its pronouns spoils "a thank you card".

    def title(self, reminder: Reminder) -> str:
        """What it is about, or else what it is."""
        return reminder.text or self._name(reminder).capitalize()

    def confirmation(self, reminders: Sequence[Reminder]) -> str:
        """Those with one subject share a sentence."""
        groups: dict[object, list[Reminder]] = {}
        for each in reminders:
            groups.setdefault(each.id if each.kind == "timer" else (each.kind, each.text), []).append(each)
        lines = [
            self.line(
                f"set_{group[0].kind}",
                when=self._schedules(group),
                length=self.length(group[0].seconds or 0),
                about=self.about(group[0]),
            )
            for group in groups.values()
        ]
        return self.line("separator").join(lines)

    def _schedules(self, reminders: Sequence[Reminder]) -> str:
        rules = [each.repeat for each in reminders if each.repeat and each.repeat.at]
        if len(rules) == len(reminders) and len({(each.period, each.weekdays, each.day) for each in rules}) == 1:
            return self.repeats(max(rules, key=lambda each: each.start), [each.at or time() for each in rules])
        return listed([self.schedule(each) for each in sorted(reminders, key=lambda each: each.due)], self.language)

    def announcement(self, reminder: Reminder) -> str:
        """Its subject comes last, so whoever heard the end has heard that."""
        key = "late" if self.now - reminder.due >= LATE else f"due_{reminder.kind}"
        times = {"when": self.moment(reminder.due), "time": self.clock(self.now.time())}
        return self.line(key, name=self._name(reminder), about=self.about(reminder), **times)

    def described(self, reminder: Reminder) -> str:
        key = (
            "the_paused" if reminder.paused is not None else "the_timer" if reminder.kind == "timer" else "the_reminder"
        )
        if key == "the_timer" and reminder.left(self.now) > (reminder.seconds or 0) - 5:
            key = "the_new_timer"
        return self.line(key, name=self._name(reminder), when=self.schedule(reminder), about=self.about(reminder))

    def all_of(self, reminders: Sequence[Reminder]) -> str:
        return listed([self.described(each) for each in reminders[:MOST_READ_OUT]], self.language)

    def listing(self, reminders: Sequence[Reminder]) -> str:
        more = len(reminders) - MOST_READ_OUT
        said = self.sentences([self.described(each) for each in reminders[:MOST_READ_OUT]])
        return said + self.line("more", count=more) if more > 0 else said

    def time_left(self, reminder: Reminder) -> str:
        left = reminder.left(self.now)
        step = 1 if left < 600 else 30 if left < 1800 else 60 if left < 86400 else 3600
        return self.length(round(left / step) * step)

    def remaining(self, reminder: Reminder) -> str:
        key = "left" if reminder.paused is None else "left_paused"
        return self.line(key, length=self.time_left(reminder), name=self._name(reminder), about=self.about(reminder))

    def about(self, reminder: Reminder) -> str:
        return reminder.text and self.line("about", text=reminder.text)

    @property
    def _chinese(self) -> bool:
        return self.language == "zh"

    @property
    def _english(self) -> bool:
        """Which stands in for a language that has no wording."""
        return not (self._chinese or has_dates(self.language))

    def _name(self, reminder: Reminder) -> str:
        if reminder.kind == "timer" and reminder.seconds:
            return self.line("sized_timer", length=self.length(reminder.seconds, adjective=True))
        return self.line(reminder.kind)

    def _days(self, repeat: Repeat) -> str:
        if repeat.period not in ("month", "year"):
            return self._weekdays(repeat.weekdays)
        if repeat.nth:
            nth = ORDINALS[repeat.nth - 1] if self._english else repeat.nth
            key = "last_weekday" if repeat.nth < 0 else "nth_weekday"
            days = self.line(key, nth=nth, weekday=self._weekday(repeat.weekdays[0]))
        else:
            days = self.line("last_day" if repeat.day == -1 else "day_of_month", nth=self._nth(repeat.day or 1))
        return (
            self.line("of_month", days=days, month=self._month(repeat.start.month)) if repeat.period == "year" else days
        )

    def _weekdays(self, days: Sequence[int]) -> str:
        if key := {WORKDAYS: "workdays", WEEKEND: "weekend"}.get(tuple(days)):
            return self.line(key)
        return listed([self._weekday(day) for day in days], self.language)

    def _weekday(self, day: int) -> str:
        return f"周{CHINESE_WEEKDAYS[day]}" if self._chinese else nth_weekday(day, self.language)

    def _month(self, month: int) -> str:
        return month_name(month, self.language)

    def _nth(self, day: int) -> str:
        return english_date(date(2000, 1, abs(day))).rpartition(" ")[2] if self._english else str(day)

    def _place(self, zone: str) -> str:
        names = locales.table("time.classes", self.language)["place"].get(zone) if self._chinese else None
        return str(names[0]) if names else zone.rpartition("/")[2].replace("_", " ")
