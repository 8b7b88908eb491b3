"""A wish as the skill's JSON arguments, and back."""

from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from voice_agent.features.reminders import wishes
from voice_agent.features.reminders.wish import Wish
from voice_agent.nlu.when import When
from voice_agent.skills import Arguments, Request

PARAMETERS: Arguments = {
    "type": "object",
    "properties": {
        "action": {"type": "string", "enum": ["set", "list", "cancel"]},
        "kind": {"type": "string", "enum": ["reminder", "timer", "alarm"]},
        "text": {"type": "string", "description": "What it is about, in the user's words."},
        "time": {"type": "string", "description": 'As the user said it: "in 10 minutes", "tomorrow at 8 pm".'},
    },
    "required": ["action"],
    "additionalProperties": False,
}


def packed(wish: Wish, **more: Any) -> dict[str, Any]:
    when = {
        name: list(value) if name == "weekdays" else value
        for name, value in vars(wish.when).items()
        if value is not None
    }
    return asdict(wish) | {"when": when} | more


def unpacked(request: Request, arguments: Arguments) -> Wish:
    """From a rule's arguments, or from a model's, which have `time` in words."""
    if "when" in arguments:
        given = {name: arguments[name] for name in vars(Wish("set"))}
        when = When(**given.pop("when"))
        when = when if when.weekdays is None else replace(when, weekdays=tuple(when.weekdays))
        return Wish(**given, when=when)
    text, time, kind = (
        wishes.tidy(arguments.get("text", "")),
        wishes.tidy(arguments.get("time", "")),
        arguments.get("kind"),
    )
    try:
        at = datetime.fromisoformat(time)
    except ValueError:
        return Wish(arguments["action"], kind, text, wishes.reply_in(time, kind)[0])
    at = at.astimezone(request.now.tzinfo) if at.tzinfo else at
    when = When(year=at.year, month=at.month, day=at.day)
    if len(time) > len("2000-01-01"):
        when |= When(hour=at.hour, minute=at.minute, part="am" if at.hour < 12 else "pm")
    return Wish(arguments["action"], kind, text, when)
