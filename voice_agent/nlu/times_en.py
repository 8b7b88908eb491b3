"""Times and lengths of time in English, in words or in the digits that Whisper writes."""

import re

from voice_agent.nlu.dates import MONTH, WEEKDAYS, month_of
from voice_agent.nlu.numbers import ORDINALS, SMALL, TENS, number_of
from voice_agent.nlu.time_phrases import Phrase, Rule, find
from voice_agent.nlu.when import EVERY_DAY, WEEKEND, WORKDAYS, Part, When

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_PARTS: dict[str, Part] = {"morning": "morning", "afternoon": "afternoon", "evening": "evening", "night": "night"}
_PARTS |= {"lunchtime": "noon"}

_ONES = "|".join(SMALL[1:10])
_TO_99 = rf"(?:(?:{'|'.join(TENS)})(?:[ -](?:{_ONES}))?|{'|'.join(reversed(SMALL))})"
_DIGITS = r"\d{1,3}(?:,\d{3}){1,3}|\d{1,12}(?:\.\d{1,3})?"
_NUMBER = rf"(?:{_DIGITS}|(?:an?|{_ONES}) hundred(?: and)?(?: {_TO_99})?|{_TO_99})"
_UNIT = r"(?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|(?<=\d)[smh])\b"
_FRACTION = r"(?:(?:a |one )?half|(?:a |one )?quarter|three[ -]quarters)"
_PIECE = (
    rf"(?:{_FRACTION}(?: of)?(?:[ -]an?)?[ -]{_UNIT}|(?:{_NUMBER}|an?|(?:a )?couple(?: of)?|a few)"
    rf"(?:[ -]and[ -]a[ -]half)?(?: more)?[ -]?{_UNIT}(?: and a (?:half|quarter)\b)?)"
)
# "An hour twenty" leaves out the smaller unit.
_REST = rf"(?:(?<=hour)|(?<=hours)|(?<=minute)|(?<=minutes)) (?:and )?(?:\d\d|{_TO_99})(?=$|[,?]| to | for | about )"
LENGTH = rf"(?<![\w.:-]){_PIECE}(?:,? (?:and )?{_PIECE}){{0,3}}(?:{_REST})?"
_HOUR = rf"(?P<hour>\d{{1,2}}|{'|'.join(SMALL[1:13])})"
_MINUTE = rf"(?:(?:[:.]|[ -])?(?P<minute>\d\d)(?::00)?|[ -](?P<words>oh?[ -](?:{_ONES})|(?!(?:{_ONES})\b){_TO_99}))?"
_AT = r"\b(?:(?:at|by|for|around|about|when it's|when it is) ){0,2}"
_HALF_DAY = r" ?(?P<half>[ap])\.? ?m\b\.?"
_DAY = rf"(?:{'|'.join(WEEKDAYS)})"
_PART = rf"(?P<part>{'|'.join(_PARTS)})"
_NTH = rf"\d{{1,2}}(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?(?:{'|'.join(ORDINALS)})|thirtieth"
_YEAR = r"(?:,? (?P<year>20\d\d)\b)?"
# What may follow a bare number for it to be an hour, which it is not in "look at three flats".
_THEN = (
    r"(?: sharp)?(?= ?(?:$|[,.!?;§](?!\d))| (?:to|about|that|of the|on|in|at|this|next|every|each|tomorrow"
    rf"|today|tonight|please|for|and|so|not|remind|wake|can|could|I|daily|alarm|reminder|one|{_DAY}s?)\b)"
)


def seconds_in(length: str) -> float:
    total = 0.0
    for piece in re.findall(_PIECE, length.lower()):
        count, unit, after = re.split(f"((?<![a-z]){_UNIT})", piece, maxsplit=1)
        share = 0.5 if "half" in piece else 0.25 if "quarter" in piece else 0
        if re.match(_FRACTION, count) and not after:
            amount = share * (3 if "three" in count else 1)
        else:
            amount = (1 if re.match(r"an?\b(?! (?:couple|few|hundred))", count) else number_of(count)) + share
        total += amount * _SECONDS[unit[0]]
    if rest := re.search(_REST, length.lower()):
        total += number_of(rest[0]) * _SECONDS[unit[0]] / 60
    return total


def _clock(match: re.Match[str]) -> When:
    said = match.groupdict()
    minute = round(number_of(said.get("minute") or said.get("words") or ""))
    if off := (said.get("off") or "").lower():
        minute = 30 if "half" in off else 15 if "quarter" in off else round(number_of(off))
        minute *= -1 if re.search(r"(?:to|till|before) $", off) else 1
    half: Part | None = None if not said.get("half") else "am" if said["half"] in "aA" else "pm"
    hour = said["hour"].lower()
    if hour in ("noon", "midday", "midnight"):
        return When(hour=12, minute=minute, part="night" if hour == "midnight" else "noon")
    return When(hour=round(number_of(hour)), minute=minute, part=half or ("am" if re.fullmatch(r"0\d", hour) else None))


def _date(match: re.Match[str]) -> When:
    said = match.groupdict()
    month = month_of(said.get("month", ""))
    return When(year=int(said["year"]) if said.get("year") else None, month=month, day=round(number_of(said["day"])))


def _part(match: re.Match[str]) -> When:
    return When(part=_PARTS.get((match["part"] or "").lower()))


def _named_days(text: str) -> tuple[int, ...]:
    days = [index for index, name in enumerate(WEEKDAYS) if name in text.lower()]
    return tuple(range(days[0], days[-1] + 1) if re.search(" (?:to|through) ", text) else days)


def _weekday(match: re.Match[str]) -> When:
    # "Next Friday" is next week's.
    return When(weekday=_named_days(match[0])[0], weeks=1 if "next" in match[0].lower() else None) | _part(match)


def _day(match: re.Match[str]) -> When:
    said = match[0].lower()
    return When(days=2 if "day after" in said else 1 if "morrow" in said else -1 if "yester" in said else 0) | _part(
        match
    )


_OFF = rf"(?P<off>(?:half|(?:a )?quarter|(?:\d{{1,2}}|{_TO_99})(?: minutes?)?)[ -](?:past|after|to|till|before) |half )"
_NOON = "(?P<hour>noon|midday|midnight)"
_RULES: list[Rule] = [
    (r"\b(?:(?:every|each) (?:other \w+|month|year|\w+ (?:weeks|months))|monthly|yearly)\b", lambda _: When(every=0)),
    (r"\b(?:(?:every|each|once an) hour\b(?! and)|hourly\b)", lambda _: When(every=3600)),
    (r"\b(?:every|each) minute\b", lambda _: When(every=60)),
    (rf"\b(?:every|each) ({LENGTH})", lambda match: When(every=seconds_in(match[1]))),
    (
        rf"\b(?:(?:every|each) (?:week|work) ?day|(?:on )?weekdays)(?: {_PART})?\b",
        lambda m: When(weekdays=WORKDAYS) | _part(m),
    ),
    (r"\b(?:(?:every|each) weekend|(?:on |at )?weekends)\b", lambda _: When(weekdays=WEEKEND)),
    (
        rf"\b(?:(?:every|each) {_DAY}|(?:on )?{_DAY}s|{_DAY}(?= (?:to|through) {_DAY}))"
        rf"(?:(?:,| and|, and| to| through) {_DAY}s?){{0,6}}(?: {_PART})?\b",
        lambda match: When(weekdays=_named_days(match[0])) | _part(match),
    ),
    (rf"\b(?:(?:every|each) ?(?:day|{_PART})|(?<!my )(?<!the )daily)\b", lambda m: When(weekdays=EVERY_DAY) | _part(m)),
    (r"\b(?:every|each) week\b", lambda _: When(weekdays=())),
    (
        rf"\b(?:in|after) (?:about |around |like |another |exactly )?({LENGTH})(?:'?s?'? time| from now)?",
        lambda m: When(seconds=seconds_in(m[1])),
    ),
    (rf"(?:\bfor )?({LENGTH}) (?:from now|later)\b", lambda match: When(seconds=seconds_in(match[1]))),
    (rf"\bwhen ({LENGTH}) (?:is up|are up|ha(?:s|ve) passed)\b", lambda match: When(seconds=seconds_in(match[1]))),
    (rf"\bin (an?|{_TO_99}|\d{{1,3}}) months?\b", lambda match: When(months=round(number_of(match[1])) or 1)),
    (rf"(?<=me )in (\d{{1,2}}|{_TO_99})(?=$|,| to | about )", lambda match: When(seconds=60 * number_of(match[1]))),
    (
        r"\b(?:on )?(20\d\d)-(\d\d)-(\d\d)\b",
        lambda match: When(year=int(match[1]), month=int(match[2]), day=int(match[3])),
    ),
    (rf"\b(?:(?:on|for) )?{MONTH} (?:the )?(?P<day>{_NTH}|\d{{1,2}}(?![:.]\d))\b{_YEAR}", _date),
    (rf"\b(?:(?:on|for) )?(?:the )?(?P<day>{_NTH}|\d{{1,2}}) (?:of )?{MONTH}{_YEAR}", _date),
    (rf"\b(?:on|for) the (?P<day>{_NTH}){_THEN}", _date),
    (rf"{_AT}{_OFF}{_HOUR}(?:{_HALF_DAY}| o'? ?clock\b|{_THEN})", _clock),
    (rf"{_AT}{_OFF}?(?:12 |twelve )?{_NOON}\b", _clock),
    (rf"{_AT}{_HOUR}{_MINUTE}(?: o'? ?clock)?{_HALF_DAY}", _clock),
    (rf"{_AT}{_HOUR}(?: o'? ?clock\b|:(?P<minute>\d\d)\b)", _clock),
    (rf"\b(?:(?:at|by|for|around|when it's) ){{1,2}}(?:about )?{_HOUR}{_MINUTE}{_THEN}", _clock),
    (rf"(?<=remind me )at {_HOUR}{_MINUTE}(?= [a-z])", _clock),
    (rf"\b{_HOUR}{_MINUTE}(?= (?:in the {_PART}|tomorrow|tonight|at night)\b)", _clock),
    (
        rf"({LENGTH}) (?:before(?:hand)?|early|earlier|in advance|ahead(?: of)?)\b",
        lambda m: When(early=seconds_in(m[1])),
    ),
    (rf"\b(?:for )?(?:(?:the )?day after tomorrow|tomorrow|(?:later )?today|yesterday)(?: {_PART})?\b(?!')", _day),
    (r"\b(?:for |later )?tonight\b(?!')", lambda _: When(days=0, part="night")),
    (rf"\b(?:for |later )?this {_PART}\b(?!')", _day),
    (rf"\b(?:(?:on|for) )?(?:(?:this|next) )?(?:coming )?{_DAY}(?: {_PART})?\b(?!')", _weekday),
    (r"\b(?:this|at the|on the) weekend\b(?!')", lambda _: When(weekday=WEEKEND[0])),
    (r"\bnext week\b(?!')", lambda _: When(weeks=1)),
    (r"\bnext month\b(?!')", lambda _: When(months=1)),
    (rf"\b(?:(?:first thing )?in the|at) {_PART}\b", _part),
]


def times_in(text: str) -> list[Phrase]:
    return find(_RULES, text)
