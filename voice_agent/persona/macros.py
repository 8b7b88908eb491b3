"""The macros of character cards. The same text always expands alike, because the prompt's head must not change."""

import re
import zlib
from dataclasses import dataclass

from voice_agent import locales
from voice_agent.persona.model import Persona
from voice_agent.persona.text import without_actions

_MAX_NESTING = 5
_MACRO = re.compile(r"\{\{([^{}]*)\}\}")
_ANGLED = re.compile("<(bot|char|chr|group|user)>", re.IGNORECASE)
_TRIM = re.compile(r"(?<!\n)\n*+\{\{trim\}\}\n*", re.IGNORECASE)
_CALL = re.compile(r"(\w*)\s*(::?)?(.*)", re.DOTALL)
_DICE = re.compile(r"(?:(\d{0,3})d)?([1-9]\d{0,8})([+-]\d{1,9})?", re.IGNORECASE)
_CHARACTER = ("char", "bot", "chr", "group", "charifnotgroup")
# The clock reaches the model with each message.
_FIXED = {"newline": "\n", "time": "now", "date": "today", "weekday": "today", "idle_duration": "a while"}
_OWN_LINE = re.compile(r"^(?:\{\{char\}\}|<bot>|<char>)[:：]", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class MacroNames:
    character: str
    user: str


def names_for(persona: Persona, user_name: str | None) -> MacroNames:
    return MacroNames(persona.nickname or persona.name, user_name or locales.line(persona.language, "prompt.stranger"))


def expand(text: str, names: MacroNames, hidden_keys: bool = False) -> str:
    """Comments and unknown macros vanish, and so does `{{hidden_key:x}}` unless it is asked for."""
    text = _TRIM.sub("", _ANGLED.sub(r"{{\1}}", text))
    for _ in range(_MAX_NESTING):
        text, count = _MACRO.subn(lambda match: _value(match, names, hidden_keys), text)
        if not count:
            break
    return text.strip()


def expand_for_speech(text: str, names: MacroNames) -> str:
    """A sample dialogue also loses its stage directions, which a model would imitate."""
    if dialogue := _OWN_LINE.search(text):
        text = text[: dialogue.start()] + "\n".join(map(without_actions, text[dialogue.start() :].split("\n")))
    return expand(text, names)


def _value(match: re.Match[str], names: MacroNames, hidden_keys: bool) -> str:
    call = _CALL.fullmatch(match[1].strip())
    assert call
    name, argument = call[1].lower(), call[3]
    if name in _CHARACTER or name == "user":
        return re.sub("[{}]", "", names.user if name == "user" else names.character)
    draw = zlib.crc32(f"{match.start()}{match[0]}".encode(errors="replace"))
    if name in ("random", "pick"):
        options = argument.split("::") if call[2] == "::" else re.split(r"(?<!\\),", argument)
        return options[draw % len(options)].replace("\\,", ",").strip()
    if name == "roll" and (dice := _DICE.fullmatch(argument.replace(" ", ""))):
        count, sides = int(dice[1] or 1), int(dice[2])
        return str(count + draw % (count * (sides - 1) + 1) + int(dice[3] or 0))
    if name == "reverse":
        return argument[::-1]
    if name == "hidden_key":
        return f" {argument} " if hidden_keys else ""
    return _FIXED.get(name, "")
