"""Staying quiet for a while. The wake gate carries it out, and ends it when the persona is called by name."""

from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

from voice_agent.nlu.dates import spoken_time
from voice_agent.nlu.support import was_said
from voice_agent.nlu.times import times_in
from voice_agent.nlu.when import Unclear, When, resolve
from voice_agent.nlu.words import has
from voice_agent.skills.api import Act, Answer, Arguments, Ask, Match, Request, Skill, Unparsed
from voice_agent.skills.vocabulary import stray_words, without_times
from voice_agent.storage.preferences import LONGEST_QUIET, PreferenceStore

A_WHILE = timedelta(hours=1)
A_MOMENT = timedelta(minutes=5)
_CUES = ("quiet.hush", "quiet.lasting")
_SPANS = ("quiet.a_while", "quiet.a_moment", "quiet.all_day", "quiet.until_called")


class Quiet(Skill):
    name = "quiet"
    description = "Makes you stay silent and ignore what you overhear for a while, when the user asks for that."
    ability = "stay quiet for a while"
    parameters = {  # noqa: RUF012
        "type": "object",
        "properties": {"time": {"type": "string", "description": "In their words, such as: until 3 pm"}},
    }
    samples = (("zip it until three, no, half three, no, four", {"time": "until four"}),)
    ends_turn = True
    last_counts = True

    def __init__(self, preferences: PreferenceStore) -> None:
        self._preferences = preferences

    def parse(self, request: Request, intent: str) -> Match | Unparsed | None:
        words = request.words
        stray = stray_words(without_times(words), *_CUES, *_SPANS, "quiet.end", "quiet.around", "quiet.busy")
        if has(words, "quiet.end"):
            return None if stray else Match(0.9, {"end": True})
        if not has(words, *_CUES) or has(words, "quiet.not_this"):
            return None
        timed = has(words, *_SPANS) or any(not each.weak for each in times_in(words))
        if stray and not has(words, "quiet.reasons"):
            return Unparsed(request.line("quiet.how_long")) if timed and stray < 3 else None
        if timed:
            return Match(0.95, {"time": words})
        if has(words, "quiet.lasting") or has(request.text, "quiet.busy"):
            # "Be quiet, I'm in a meeting until three."
            return Match(0.9, {"time": request.talk if _end(request.talk, request.now) else ""})
        # A bare "be quiet" has done its work by cutting in, unless an alarm is ringing, which comes first.
        return None if request.talk or stray else Match(0.6, {"only_now": True})

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        rest = stray_words(without_times(request.words), *_SPANS, "quiet.around")
        return None if rest else Match(0.9, {"time": request.words, "answer": True})

    def check(self, request: Request, arguments: Arguments) -> bool:
        return was_said(arguments.get("time", ""), request.words)

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act:
        if arguments.get("only_now"):
            return Answer(request.line("quiet.all_right"))
        if arguments.get("end"):  # to be heard at all, these words have ended it
            return Answer(request.line("quiet.back"))
        words, now = arguments.get("time"), request.now.astimezone(UTC)
        until = _end(words, request.now, arguments.get("answer", False)) if words else now + A_WHILE
        if until is None:
            return Ask(request.line("quiet.how_long"))
        if until - now > LONGEST_QUIET:
            return Ask(request.line("quiet.too_long"))
        return Act({"until": until.isoformat()})

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        until = datetime.fromisoformat(arguments["until"]).astimezone(request.now.tzinfo)
        await self._preferences.of(request.user).change(quiet_until=until)
        when = spoken_time(until, request.language)
        if until.date() != request.now.date() and until - request.now > 12 * A_WHILE:
            when = request.line("quiet.tomorrow", time=when)
        return Answer(request.line("quiet.until", time=when), undo={})

    async def stands(self, request: Request, data: Arguments) -> bool:
        return (await self._preferences.of(request.user).load()).quiet

    async def undo(self, request: Request, data: Arguments) -> Answer:
        await self._preferences.of(request.user).end_quiet()
        return Answer(request.line("quiet.back"))


def _end(words: str, now: datetime, answer: bool = False) -> datetime | None:
    """None unless the words say when it ends: "at three" may be when it begins, except as an `answer`."""
    start, whens = now.astimezone(UTC), [each.when for each in times_in(words) if answer or not each.weak]
    midnight = datetime.combine(now.date() + timedelta(days=1), time(), now.tzinfo)
    if has(words, "quiet.all_day"):
        return midnight
    if not whens:
        spans = {"quiet.until_called": LONGEST_QUIET, "quiet.a_moment": A_MOMENT, "quiet.a_while": A_WHILE}
        return next((start + span for key, span in spans.items() if has(words, key)), None)
    when = whens[0]
    if len(whens) > 1 or when.since or when.doubt or when.every or when.weekdays or when.given >= {"number"}:
        return None
    if seconds := when.length or when.lasts:
        return start + timedelta(seconds=min(seconds, 2 * LONGEST_QUIET.total_seconds()))
    if not (when.until or answer or has(words, "quiet.before")):
        return midnight if when.given <= {"days", "part"} and when.days == 0 else None
    end: When = when.until or when
    try:
        return resolve(end if end.timed or end.part else replace(end, part="morning"), now)[0]
    except Unclear:
        return None
