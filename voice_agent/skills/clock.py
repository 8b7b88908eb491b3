"""The time here or elsewhere, and dates and their weekdays."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from voice_agent.language import join_text
from voice_agent.nlu.dates import english_date, spoken_time, weekday_name
from voice_agent.nlu.places import places_in
from voice_agent.nlu.support import was_said
from voice_agent.nlu.times import times_in
from voice_agent.nlu.when import When
from voice_agent.nlu.words import has, pattern, tokens, trimmed, without
from voice_agent.skills.api import Answer, Arguments, Ask, Match, Request, Skill
from voice_agent.skills.date_answers import WORD_LISTS, YEAR, counted, date_line, readable
from voice_agent.skills.vocabulary import stray_words, without_times

_LONGEST_PLACE = 3  # words
_MOST_WORDS = 40


class Clock(Skill):
    name = "clock"
    description = "Gives the time in another place, or the date and weekday of another day."
    ability = "tell the time anywhere and work out dates"
    parameters = {  # noqa: RUF012
        "type": "object",
        "properties": {
            "place": {"type": "string", "description": "A city, country or time zone."},
            "day": {"type": "string", "description": "In the user's words, such as: in three weeks"},
        },
    }
    samples = (("time in Rome, no, Oslo", {"place": "Oslo"}), ("date in two, no, ten days", {"day": "in ten days"}))
    read_only = True

    def parse(self, request: Request, intent: str) -> Match | None:
        """Any other word makes it a question for the model, as in "what time is the match?"."""
        words = _without_address(request.words)
        if len(tokens(words)) > _MOST_WORDS:
            return None
        if request.last_reply and pattern("clock.bare").fullmatch(words):
            return None  # "What time?" is about what was just said
        places = places_in(words)
        rest = words
        for place in reversed(places):
            rest = f"{rest[: place.start]} {rest[place.end :]}"
        undated = without_times(YEAR.sub(" ", readable(rest, request.now.year)))
        stray, asks_time = stray_words(undated, *WORD_LISTS), has(undated, "clock.time")
        asks_date = has(without(undated, "clock.time"), "clock.date", "clock.counting")
        if asks_time and not places and stray and (unknown := _unknown_place(undated)):
            return Match(0.7, {"place": unknown})
        if stray:
            return Match(0.6, {"notes": True}) if has(words, "clock.falls") and intent == "date" else None
        arguments = {"place": words[places[0].start : places[0].end]} if places else {}
        whens = [each.when for each in times_in(readable(rest, request.now.year))]
        # "And now?", "Tomorrow" and "Paris" ask nothing of the clock.
        if not (asks_time or asks_date or (whens and has(words, "clock.questioning"))):
            return None
        if asks_date or not (asks_time or places or intent == "time"):
            return Match(0.9, arguments | {"day": rest, "time": asks_time and whens in ([], [When(days=0)])})
        if any(when.dated and when.days != 0 and not when.timed for when in whens):
            return None  # "What time tomorrow?"
        if len({place.zones for place in places}) > 1 and not _within(words, places[0].end, places[1].start):
            return Match(0.8, {"notes": True})
        if places and any(when.hour is not None for when in whens):
            return Match(0.8, {"notes": True})
        seconds = next((when.seconds or when.length for when in whens if when.seconds or when.length), 0) or 0
        return Match(0.9, arguments | {"seconds": -seconds if has(words, "clock.back") else seconds})

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        places = places_in(request.words)
        return Match(0.8, {"place": request.words[places[0].start : places[0].end]}) if places else None

    def check(self, request: Request, arguments: Arguments) -> bool:
        """A model may name the city where the user named the country."""
        asks = has(request.words, "clock.time", "clock.date", "clock.counting") and any(arguments.values())
        return asks and was_said(arguments.get("day", ""), request.words)

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | None:
        now, name = request.now, arguments.get("place", "")
        places = places_in(name)
        if arguments.get("notes") or (name and not places):
            return Answer(notes=_facts(request))
        there = {now.astimezone(ZoneInfo(zone)).utcoffset(): zone for zone in places[0].zones} if places else {}
        name = name.upper() if len(name) < 4 and name.isascii() else name.title() if name.islower() else name
        if len(there) > 1:
            return Ask(request.line("clock.which_city", place=name))
        if there:
            now = now.astimezone(ZoneInfo(there.popitem()[1]))
        if not arguments.get("day"):
            return Answer(_time(request, now, name, arguments.get("seconds", 0)))
        try:
            line = date_line(request, arguments["day"], now.date())
        except (ValueError, OverflowError):
            line = request.line("clock.no_such_day")
        if line is None:
            return Answer(notes=_facts(request))
        return Answer(join_text([line, _time(request, now, name, 0) if arguments.get("time") else ""]))


def _without_address(words: str) -> str:
    """One word before the question may be a name that was misheard."""
    first = tokens(words)[:2]
    return words[first[1].start() :] if first[1:] and pattern("clock.openers").match(words, first[1].start()) else words


def _within(words: str, end: int, start: int) -> bool:
    """As in "Portland, Oregon"."""
    return not words[end:start].strip(" ,，的")


def _unknown_place(words: str) -> str:
    """What follows "in", or in Chinese comes first, if all the rest is accounted for."""
    left = without(words, *WORD_LISTS, "vocabulary.small", "speech.openings")
    before, found, _ = words.partition(left)
    follows = has(trimmed(before, [], ["speech.articles"])[-3:], "clock.in") and not has(words, "clock.no_places")
    leads = not left.isascii() and has(words, "clock.there")
    return left if found and (follows or leads) and len(tokens(left)) <= _LONGEST_PLACE * (1 + leads) else ""


def _facts(request: Request) -> list[str]:
    """For a question that the model may be able to work out."""
    now, words = request.now, request.words
    moments = [("for the user", now), ("in UTC", now.astimezone(UTC))]
    moments += [
        (f"in {words[place.start : place.end]}", now.astimezone(ZoneInfo(place.zones[0])))
        for place in places_in(words)
        if len(place.zones) == 1
    ]
    facts = [f"It is {at:%H:%M} on {english_date(at)}, {at.year} {where} (UTC{at:%z})." for where, at in moments]
    return [*facts, "Answer from these facts, and say so if you are not sure."]


def _time(request: Request, now: datetime, place: str, seconds: float) -> str:
    then = (now.astimezone(UTC) + timedelta(seconds=max(-1e9, min(seconds, 1e9)))).astimezone(now.tzinfo)
    said = spoken_time(then, request.language)
    if then.date() != request.now.date():
        said = request.line("clock.on_day", time=said, weekday=weekday_name(then, request.language))
    if seconds:
        return request.line("clock.will_be" if seconds > 0 else "clock.was", time=said)
    if not place:
        asks_zone = has(request.words, "clock.zone")
        zone = (
            request.line("clock.zone", zone=str(now.tzinfo).replace("_", " ").rpartition("/")[2]) if asks_zone else ""
        )
        return join_text([request.line("clock.time", time=said), zone])
    key = "clock.time_in_zone" if pattern("clock.zone_names").fullmatch(place) else "clock.time_in"
    line = request.line(key, time=said, place=place)
    if not has(request.words, "clock.difference"):
        return line
    hours = (now.replace(tzinfo=None) - request.now.replace(tzinfo=None)) / timedelta(hours=1)
    key = "clock.same" if not hours else "clock.ahead" if hours > 0 else "clock.behind"
    return join_text([line, request.line(key, length=counted(request, abs(hours), "hour"))])
