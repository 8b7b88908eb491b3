"""The grammar of times: which runs of tokens name a length, an hour, a day or a repeat, and what each means.

The classes of words are in each language's time.toml, and `grammar.Sentence` explains the patterns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from voice_agent.nlu.dates import CHINESE_WEEKDAYS
from voice_agent.nlu.grammar import Found, Token
from voice_agent.nlu.repeats import EVERY_DAY
from voice_agent.nlu.when import DAY_S, Part, When

_SECONDS = {"second": 1, "minute": 60, "quarter": 900, "hour": 3600, "day": DAY_S, "week": 7 * DAY_S}
_SECONDS |= {"fortnight": 14 * DAY_S, "month": 30 * DAY_S, "year": 365 * DAY_S}


@dataclass(frozen=True)
class Rule:
    """A `weak` one finds what may be a time, or a count, a name or an ordinary word."""

    pattern: str
    read: Callable[[Found], When | None]
    weak: bool = False


def _pieces(tokens: Sequence[Token]) -> list[tuple[float, str]]:
    """Amounts and their units. What trails is a share of the last unit, or sixtieths: "an hour twenty"."""
    pieces: list[tuple[float, str]] = []
    amount = 0.0
    for classes in (token.classes for token in tokens):
        if (amount or "num" not in classes) and (unit := classes.get("unit") or classes.get("letter")):
            pieces.append((amount, unit))
            amount = 0
            continue
        amount += float(classes.get("fraction") or classes.get("num") or classes.get("count") or 0)
        amount += "another" in classes and "unit" in tokens[1].classes
    return [*pieces, (amount if amount < 1 else amount / 60, pieces[-1][1])] if amount and pieces else pieces


def _seconds(found: Found) -> float:
    return sum(amount * _SECONDS[unit] for amount, unit in _pieces(found.groups["length"]))


def _delay(found: Found) -> When:
    """Days are counted on the calendar and hours by the clock, which differ when summer time begins or ends."""
    pieces, seconds = _pieces(found.groups["length"]), _seconds(found)
    if not seconds or any(_SECONDS[unit] < DAY_S or amount % 1 for amount, unit in pieces):
        return When(seconds=seconds)
    if all(unit in ("month", "year") for _, unit in pieces):
        return When(months=round(sum(n * (12 if unit == "year" else 1) for n, unit in pieces)), same_time=True)
    return When(days=round(seconds / DAY_S), same_time=True)


def _every(amount: float, unit: str) -> When:
    if _SECONDS[unit] < DAY_S or amount % 1:
        return When(every="second", interval=round(amount * _SECONDS[unit]) or 1)
    if (amount, unit) == (1, "day"):
        return When(weekdays=EVERY_DAY)
    if unit == "fortnight":
        amount, unit = 2 * amount, "week"
    return When(every=unit, interval=round(amount) or 1)  # type: ignore[arg-type]


def _every_length(found: Found) -> When:
    pieces = _pieces(found.groups["length"])
    # 每隔一天 leaves a day out, while 每隔一小时 is hourly.
    if found.has("alternate") and pieces[0][0] == 1 and _SECONDS[pieces[0][1]] >= DAY_S:
        return _every(2, pieces[0][1])
    return _every(*pieces[0]) if len(pieces) == 1 else _every(_seconds(found), "second")


def _rounds(found: Found) -> int:
    """Of "every other" and "every third"."""
    between = [each.classes for each in found.groups.get("rounds", ())]
    return int(between[0].get("nth", 2)) if between else 2 if found.has("alternate") else 1


def _weekdays(found: Found) -> tuple[int, ...]:
    days: list[int] = []
    ranged = False
    for classes in (token.classes for token in found.groups["days"]):
        named = classes.get("weekday") or classes.get("weekdays") or classes.get("dayset") or ""
        listed = [CHINESE_WEEKDAYS.index(each) for each in classes.get("han", "") if each in CHINESE_WEEKDAYS]
        for day in [*map(int, named), *listed]:
            days += [each % 7 for each in range(days[-1], days[-1] + (day - days[-1]) % 7 + 1)] if ranged else [day]
        ranged = "through" in classes or "dash" in classes
    return tuple(sorted(set(days)))


def _weekly(found: Found) -> When:
    rounds = _every(_rounds(found), "week") if _rounds(found) > 1 else When()
    return When(weekdays=_weekdays(found)) | rounds | _part(found)


def _part(found: Found) -> When:
    names = ("half", "twelve", "part", "daypart", "dayparts", "today_part", "tomorrow_part")
    part: Part | None = next(filter(None, map(found.get, names)), None)
    return When(part=part)


def _clock(found: Found) -> When | None:
    hour, minute = found.get("hhmm") or found.get("digits", "hour") or (found.get("hh", "hour"), 0)
    for group, sign in (("minute", 1), ("off", -1 if found.has("to") or found.has("short") else 1)):
        if tokens := found.groups.get(group):
            share = float(found.get("fraction", group) or 0)
            count = found.get("mm", group) or found.get("num", group) or 0
            unit = tokens[-1].classes.get("unit", "minute")
            # Nobody says "one to eight" without the word "minute".
            bare = group == "off" and not share and not found.has("unit") and count % 5
            if bare or unit not in ("minute", "quarter"):
                return None
            minute += sign * round(60 * share or count * _SECONDS[unit] / 60)
    when = When(hour=12 if hour is None else hour, minute=minute) | _part(found)
    # "07:00" is on a 24-hour clock.
    written = found.groups.get("hour", [])
    padded = hour is not None and hour < 10 and any(_padded(token) for token in written)
    return when if when.part or not padded else replace(when, part="am")


def _padded(token: Token) -> bool:
    width = token.end - token.start
    return "mm" in token.classes or ("hhmm" in token.classes and width in (5, 8))


def _number(found: Found) -> When | None:
    """An hour if it can be one, and a plain number if it can be that."""
    first = found.groups["hour"][0].classes
    clock = _clock(found) if first.keys() & {"hh", "digits"} else None
    plain = When(number=first["num"]) if "minute" not in found.groups and not found.has("at") else When()
    return (clock or When()) | plain or None


def _date(found: Found) -> When | None:
    day = found.get("nth", "date") or found.get("num", "date")
    month = found.get("month") or found.get("num", "month")
    if found.get("unit", "month") not in (None, "month") or (day or 0) > 31:
        return None
    which = found.get("which")
    return When(
        year=found.get("yyyy", "year"),
        month=month and int(month),
        day=-1 if found.has("end") else day and int(day),
        months=None if which is None else int(which),
    )


def _written_date(found: Found) -> When:
    numbers = found.get("iso") or found.get("slashed")
    if numbers[0] > 31:
        return When(year=numbers[0], month=numbers[1], day=numbers[-1])
    year = numbers[2] % 2000 + 2000 if len(numbers) > 2 else None
    month, day = sorted(numbers[:2])
    if day > 12 or day == month:
        return When(year=year, month=month, day=day)
    return When(year=year, month=numbers[0], day=numbers[1], doubt="date_order")


def _holiday(found: Found) -> When:
    month, day = map(int, found.get("holiday").split("-"))
    return When(month=month, day=day)


def _weekday(found: Found) -> When:
    """ "Next Friday" is next week's, and "the weekend" begins on Saturday."""
    which = found.get("which")
    # "This Monday", said on a Saturday, is the coming one.
    weeks = int(which) if which and int(which) else None
    day = found.get("weekday") or found.get("dayset")
    return When(weekday=int(day[0]), weeks=weeks, weekend=day == "56" or None) | _part(found)


def _period(found: Found) -> When | None:
    name = {"week": "weeks", "month": "months", "year": "years"}.get(found.get("unit"))
    return When(**{name: int(found.get("which") or 0)}) if name else None  # type: ignore[arg-type]


def _nth_weekday(found: Found) -> When:
    nth = found.get("nth") or found.get("num") or -1
    month = found.get("month")
    return When(nth=int(nth), weekday=int(found.get("weekday")), month=month and int(month))


def _how_often(found: Found) -> When:
    times = int(found.get("so_often") or found.get("num", "times"))
    return _every(found.get("num", "count") or 1, found.get("unit") or found.get("often")) | When(times=times)


_THEN = "(?! word)"
_PIECE = """(fraction measure? unit | (num | count) (and fraction)? measure? fraction? measure? more? unit
    (and fraction (?! unit) | fraction (?! measure? unit))? | num letter)"""
_LENGTH = f"""(length: another? {_PIECE} ((comma? and | comma | mm (?= num))? {_PIECE}){{0,3}}
    (and? mm (?! word | unit | half | oclock | dot | times | day_mark | measure | mm))? | another unit)"""
_AT = "(at | for)? about?"
_HOUR = "(hour: hhmm | digits | hh) (dash? (minute: mm))?"
_OFF = "(off: fraction | num unit?) (past | to)"
_DAYS = "(weekday | weekdays | dayset)"
_MORE_DAYS = f"((comma? and | comma | through | dash | or)? (on | every)? {_DAYS} | (and | through)? han (?! dot))*"
_DATE = "(date: nth | num)"
_YEAR = "(comma? of? (year: yyyy))?"
_PART = "(daypart | dayparts)?"

# The longest match wins, and of two as long, the earlier.
RULES = [
    # Repeats
    Rule(f"every (rounds: other | nth)? (days: {_DAYS} {_MORE_DAYS}) {_PART}", _weekly),
    Rule(f"(on | for | at)? the? (days: weekdays {_MORE_DAYS}) {_PART}", _weekly),
    Rule(f"(on | from)? (days: weekday (through | dash) (weekday | han) {_MORE_DAYS}) {_PART}", _weekly),
    Rule(f"(on | for)? (days: {_DAYS} {_MORE_DAYS}) dayparts", _weekly),
    Rule(f"alternate (days: weekday {_MORE_DAYS})", _weekly),
    Rule(f"(every | alternate) {_LENGTH}", _every_length),
    Rule("every (?= fraction) fraction unit", lambda f: _every(float(f.get("fraction")), f.get("unit"))),
    Rule(
        "(every (rounds: other | nth)? | alternate) (what: unit) daypart?",
        lambda f: _every(_rounds(f), f.get("unit", "what")) | _part(f),
    ),
    Rule("every (rounds: other)? daypart", lambda f: _every(_rounds(f), "day") | _part(f)),
    Rule("every the? (date: nth) (?! word | unit | weekday)", lambda f: _every(1, "month") | (_date(f) or When())),
    Rule(
        "every (last weekday (of the unit)? | nth weekday of the unit)",
        lambda f: _every(1, "month") | _nth_weekday(f),
    ),
    Rule("dayparts", lambda f: When(weekdays=EVERY_DAY) | _part(f), weak=True),
    Rule("often", lambda f: _every(1, f.get("often"))),
    Rule("(so_often | (times: num) times) (per unit | often)", _how_often),
    Rule("(every | (count: num)) unit (times: num) times", _how_often),
    Rule(f"except (on | at)? the? (days: {_DAYS} {_MORE_DAYS}) excepted?", lambda f: When(without=_weekdays(f))),
    Rule(f"(days: {_DAYS} {_MORE_DAYS}) excepted", lambda f: When(without=_weekdays(f))),
    Rule(f"lasting {_LENGTH}", lambda f: When(lasts=_seconds(f))),
    Rule("lasting unit", lambda f: When(lasts=_SECONDS[f.get("unit")])),
    # Lengths
    Rule(f"in about? {_LENGTH} exactly? later?", _delay),
    Rule(f"(when | at | for)? about? {_LENGTH} exactly? later", _delay),
    Rule(f"{_LENGTH} (from | on) (?= day | weekday | which)", lambda f: When(shift=round(_seconds(f) / DAY_S))),
    Rule(f"{_LENGTH} early", lambda f: When(early=_seconds(f))),
    Rule(f"early_by {_LENGTH}", lambda f: When(early=_seconds(f))),
    Rule(f"for? about? {_LENGTH} exactly?", lambda f: When(length=_seconds(f))),
    Rule(f"(in | for) about? num (through | dash | or) {_LENGTH}", lambda _: When(seconds=0, doubt="two_times")),
    Rule(f"in about? num {_THEN}", lambda f: When(seconds=60 * f.get("num")), weak=True),
    # Days
    Rule("(on | for)? (iso | slashed)", _written_date),
    Rule(f"(on | for)? month the? {_DATE} (?! half | oclock | unit) {_YEAR}", _date),
    Rule(f"(on | for)? the? {_DATE} of? month {_YEAR}", _date),
    Rule(f"(on | for)? the {_DATE} unit? (?= of (every | which | the unit))", _date),
    Rule(f"(on | for) the (date: nth) {_THEN} (?! unit | weekday)", _date),
    Rule(f"the? (date: nth) {_THEN} (?! unit | weekday | num)", _date, weak=True),
    Rule("((year: yyyy) unit)? (month: num unit | which unit)? of? ((date: num) day_mark | end)", _date),
    Rule("(on | at | by)? which? end (the unit | month)?", _date),
    Rule("(on | for)? the? (nth | last | nth_mark num measure) weekday (of month)?", _nth_weekday),
    Rule("of the unit", lambda f: _every(1, "month") if f.get("unit") == "month" else None, weak=True),
    Rule("(on | at) holiday", _holiday),
    Rule("holiday", _holiday, weak=True),
    Rule("(in | which) month", lambda f: When(month=int(f.get("month")))),
    Rule("month", lambda f: When(month=int(f.get("month"))), weak=True),
    Rule("(month: hh unit)", lambda f: _date(f) if f.get("hh") <= 12 else None),
    Rule("for? day daypart?", lambda f: When(days=int(f.get("day"))) | _part(f)),
    Rule("for? today_part", lambda f: When(days=0) | _part(f)),
    Rule("tomorrow_part", lambda f: When(days=1) | _part(f)),
    Rule("(on | for)? (which | coming)? weekday daypart?", _weekday),
    Rule("((on | at | for)? (which | coming) | (on | at | for) the) dayset daypart?", _weekday),
    Rule("dayset (?= part | hh dot)", _weekday),
    Rule("dayset", lambda f: When(weekdays=tuple(map(int, f.get("dayset")))), weak=True),
    Rule("for? which unit", _period),
    Rule("(at | for)? same_time", lambda _: When(same_time=True)),
    # Times of day
    Rule(f"{_AT} {_OFF} ((hour: hh) (half | oclock | {_THEN}) | twelve)", _clock),
    Rule(f"at (off: fraction) (hour: hh) (half | {_THEN})", _clock),
    Rule(f"{_AT} hh? twelve exactly?", _clock),
    Rule(f"{_AT} {_HOUR} (oclock? half | oclock) exactly?", _clock),
    Rule(f"{_AT} (hour: hhmm) exactly?", _clock),
    Rule(f"at about? {_HOUR} exactly? {_THEN} (?! unit)", _clock),
    Rule(f"{_AT} {_HOUR} (?= part | day | today_part)", _clock),
    Rule(
        f"""{_AT} daypart? (short (off: num unit))? (hour: hh) dot
        (short (off_after: num unit) | past? (minute: fraction | num unit | mm (?! measure)))? exactly?""",
        lambda f: _clock(replace(f, groups={name.removesuffix("_after"): each for name, each in f.groups.items()})),
    ),
    Rule("part", _part),
    Rule("daypart", _part, weak=True),
    Rule(f"{_AT} (hour: num) (dash? (minute: mm))? exactly?", _number, weak=True),
]
