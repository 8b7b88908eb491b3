"""The skill's arguments as a model writes them: phrases copied from the user, which the same parsers then read."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import cast

from voice_agent.features.reminders import edits
from voice_agent.features.reminders.command import Action, Command, Wanted
from voice_agent.features.reminders.sentence import text_of, words_of
from voice_agent.features.reminders.setting import as_due, subject_and_times
from voice_agent.features.reminders.targets import target_in
from voice_agent.nlu.corrections import has_correction
from voice_agent.nlu.support import was_said
from voice_agent.nlu.times import times_in
from voice_agent.nlu.when import Unclear, When, resolve
from voice_agent.skills import Arguments, Request

_ACTIONS = {"time_left": "left", "add_time": "extend", "take_off_time": "shorten"}
_NAMED_AS_SAID = ("set", "list", "agenda", "cancel", "move", "rename", "pause", "resume", "restart", "snooze", "skip")
PARAMETERS: Arguments = {
    "type": "object",
    "properties": {
        "action": {"type": "string", "enum": [*_NAMED_AS_SAID, *_ACTIONS, "stop"]},
        "kind": {"type": "string", "enum": ["reminder", "timer", "alarm"]},
        "text": {"type": "string", "description": "What it is about, or its new name, in the user's words."},
        "time": {"type": "string", "description": 'As the user said it: "10 minutes", "every Monday at 8 pm".'},
        "which": {"type": "string", "description": 'The existing one that is meant: "pasta", "7 am", "all".'},
    },
    "required": ["action"],
    "additionalProperties": False,
}
SAMPLES: list[tuple[str, Arguments]] = [
    (
        "the bins go out on Mondays so a nudge at 7 pm then would be grand",
        {"action": "set", "kind": "reminder", "text": "the bins", "time": "on Mondays at 7 pm"},
    ),
    (
        "the rice needs longer, stick 4 minutes on its timer",
        {"action": "add_time", "kind": "timer", "time": "4 minutes", "which": "rice"},
    ),
    ("that 6 am alarm can go", {"action": "cancel", "kind": "alarm", "which": "6 am"}),
]


def borne_out(request: Request, arguments: Arguments) -> bool:
    """A time may be written another way than it was said, as long as it is the same time."""
    said = f"{request.words} {request.talk}"
    if not all(was_said(arguments.get(name, ""), f"{said} all") for name in ("text", "which")):
        return False
    whens = _whens(arguments.get("time", ""), request.now)
    return was_said(arguments.get("time", ""), said) or (
        bool(whens) and all(_among(each, said, request) for each in whens)
    )


def command_of(request: Request, arguments: Arguments) -> Command:
    action, kind = cast(Action, _ACTIONS.get(arguments["action"], arguments["action"])), arguments.get("kind")
    text, which = text_of(words_of(arguments.get("text", ""))), arguments.get("which", "")
    whens = _whens(arguments.get("time", ""), request.now)
    # A time that the model passed over, or a second thought, means that it may have got only a part.
    taken = [phrase.when for each in (text, which, arguments.get("time", "")) for phrase in times_in(each)]
    passed_over = any(
        not phrase.weak
        and not any(phrase.when | each == each for each in taken)
        and not _same(phrase.when, whens, request)
        for phrase in times_in(request.words)
    )
    unsure = passed_over or has_correction(request.words)
    if action == "set":
        return Command(
            "set", tuple(Wanted(kind or "reminder", text, when) for when in whens or [When()]), unsure=unsure
        )
    timed = action in ("move", "extend", "shorten", "snooze")
    target = target_in(which or ("" if action == "rename" else text))
    target = replace(target, kind=kind or target.kind, whens=target.whens if timed else (*target.whens, *whens))
    when = whens[0] if timed and whens else When()
    return Command(action, target=target, when=when, text=text * (action == "rename"), unsure=unsure)


def _whens(time: str, now: datetime) -> list[When]:
    try:
        at = datetime.fromisoformat(time)
    except ValueError:
        phrases = times_in(time)
        if len(phrases) == 1 and (phrases[0].start, phrases[0].end) == (0, len(time)):
            return list(phrases[0].whens)
        rest, whens, unsure = subject_and_times(words_of(time), "alarm")
        return [] if rest or unsure else list(filter(None, whens))
    when = edits.at_time(at if at.tzinfo else at.replace(tzinfo=now.tzinfo), now)
    return [when if len(time) > len("2000-01-01") else when.only("year", "month", "day")]


def _among(when: When, said: str, request: Request) -> bool:
    return any(_same(when, phrase.whens, request) for phrase in times_in(said) if not phrase.weak)


def _same(when: When, others: Sequence[When], request: Request) -> bool:
    def minute(each: When) -> tuple[int, bool] | None:
        try:
            due, repeat = resolve(as_due(each, None), request.now)
        except Unclear:
            return None
        return int(due.timestamp()) // 60, repeat is not None

    return minute(when) is not None and minute(when) in map(minute, others)
