"""Changing the voice or the persona by asking."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from voice_agent.language import has_han, listed
from voice_agent.nlu.corrections import has_correction
from voice_agent.nlu.sounds import Likeness, likeness
from voice_agent.nlu.words import has, pattern, without
from voice_agent.skills.api import Act, Answer, Arguments, Ask, Match, Request, Skill

_ALIKE = 0.8  # the share of letters that two spellings have in common
_MOST_NAMED = 6


@dataclass(frozen=True)
class Option:
    id: str
    name: str  # as it is said
    aliases: Sequence[str] = ()
    language: str = ""
    ready: bool = True  # or it has yet to be downloaded


class _Switch(Skill):
    """`name` is also the topic of its words and lines."""

    owner_only = True
    last_counts = True
    parameters = {  # noqa: RUF012
        "type": "object",
        "properties": {"name": {"type": "string", "description": "The one that the user named, if they did."}},
    }
    samples = (("switch to Amy, I mean to Joe", {"name": "Joe"}),)

    def __init__(
        self,
        options: Callable[[], Sequence[Option]],
        setting: Callable[[], str | None],
        change: Callable[[str, str | None], Awaitable[None]],
    ) -> None:
        """`options` may block. `change` is given the user and the setting's new value."""
        self._options = options
        self._setting = setting
        self._change = change

    def match(self, request: Request) -> Match | None:
        found = self.parse(request, "") if pattern(f"{self.name}.leads").match(request.words) else None
        return replace(found, confidence=0.6) if found and not has_correction(request.words) else None

    def parse(self, request: Request, intent: str) -> Match | None:
        """The name is what the word lists leave. A `loose` request counts only with a name that exists."""
        words, name = request.words, self._name_in(request.words)
        if has(words, "switching.negations") or not has(words, "switching.changes", f"{self.name}.verbs"):
            return None
        plainly = has(words, f"{self.name}.things") and has(words, "switching.changes")
        if plainly and (not name or has(words, "switching.into")):
            return Match(0.9, {"name": name})
        return Match(0.7, {"name": name, "loose": True}) if name else None

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        return Match(0.8, {"name": self._name_in(request.words), "loose": True})

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act | None:
        options = await asyncio.to_thread(self._options)
        chosen, sure = await asyncio.to_thread(named_option, arguments.get("name", ""), options)
        step = self._decide(request, chosen) if chosen else None
        if sure:
            return step
        if isinstance(step, Act):
            return replace(
                step, confirm=step.confirm or request.line("switching.you_mean", name=step.arguments["name"])
            )
        if arguments.get("loose"):
            return None
        if not (names := [each.name for each in self._others(request, options)][:_MOST_NAMED]):
            return Answer(request.line(f"{self.name}.no_other"))
        unknown = request.line(f"{self.name}.unknown") if arguments.get("name") else ""
        return Ask(unknown + request.line("switching.which", names=listed(names, request.language, "or")))

    async def stands(self, request: Request, data: Arguments) -> bool:
        return bool(data.get("after", self._setting()) == self._setting())

    async def undo(self, request: Request, data: Arguments) -> Answer:
        return await self._set(request, data["before"], request.line(f"{self.name}.back"))

    def _name_in(self, words: str) -> str:
        own = (f"{self.name}.things", f"{self.name}.verbs")
        shared = ("switching.changes", "switching.into", "switching.around")
        return without(re.sub(r"['’]s\b", "", words), *own, *shared)

    def _others(self, request: Request, options: Sequence[Option]) -> Sequence[Option]:
        raise NotImplementedError

    def _decide(self, request: Request, chosen: Option) -> Answer | Act:
        raise NotImplementedError

    async def _set(self, request: Request, value: str | None, line: str) -> Answer:
        before = self._setting()
        await self._change(request.user, value)
        return Answer(line, undo={"before": before, "after": self._setting()})


class ChangeVoice(_Switch):
    name = "change_voice"
    description = "Changes the voice that you speak in."
    ability = "change your voice"

    def parse(self, request: Request, intent: str) -> Match | None:
        found = super().parse(request, intent)
        own = has(request.words, "change_voice.own") and has(request.words, "change_voice.things")
        return Match(0.9, {"own": True}) if found and own else found

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act | None:
        return Act({"voice": None}) if arguments.get("own") else await super().consider(request, arguments)

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        if (name := arguments.get("name")) is None:
            return await self._set(request, None, request.line("change_voice.own"))
        return await self._set(request, arguments["voice"], request.line("change_voice.switched", name=name))

    def _others(self, request: Request, options: Sequence[Option]) -> Sequence[Option]:
        current = self._setting() or request.persona.voice or request.persona.fallback_voice
        others = [each for each in options if each.id != current]
        return [each for each in others if each.language == request.language] or others

    def _decide(self, request: Request, chosen: Option) -> Act:
        fetch = "" if chosen.ready else request.line("change_voice.download", name=chosen.name)
        return Act({"voice": chosen.id, "name": chosen.name}, fetch)


class ChangePersona(_Switch):
    name = "change_persona"
    description = "Hands the conversation over to another character."
    ability = "hand over to another character"

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        line = request.line("change_persona.switched", name=arguments["name"])
        return await self._set(request, arguments["persona"], line)

    def _others(self, request: Request, options: Sequence[Option]) -> Sequence[Option]:
        return [each for each in options if each.id != request.persona.id]

    def _decide(self, request: Request, chosen: Option) -> Answer | Act:
        if chosen.id == request.persona.id:
            return Answer(request.line("change_persona.me"))
        # A voice can say only a name in its own script.
        names = (name for name in (chosen.name, *chosen.aliases) if has_han(name) == (request.language == "zh"))
        return Act({"persona": chosen.id, "name": next(names, chosen.name)})


def named_option(heard: str, options: Sequence[Option]) -> tuple[Option | None, bool]:
    """The likeliest one, and whether it is sure. Whisper writes "Kristen" for Kristin, and "Bonneby" for Barnaby."""

    def rate(name: str) -> float:
        sound, spelling = likeness(name, heard), _alike(name, heard, r"[\W_]")
        if sound is Likeness.SAME or spelling >= _ALIKE:
            return 1 + spelling
        consonants = len(heard) > 4 and _alike(name, heard, "[^b-df-hj-np-tv-xz]") >= _ALIKE
        return (1 + spelling) / 2 if sound or consonants else 0

    heard = heard[:100]
    rated = [(max(map(rate, (each.name, each.id, *each.aliases))), each) for each in options if heard]
    rating, best = max(rated, key=lambda pair: pair[0], default=(0, None))
    return best if rating else None, rating >= 1


def _alike(one: str, other: str, ignored: str) -> float:
    one, other = (re.sub(r"(.)\1", r"\1", re.sub(ignored, "", each.casefold())) for each in (one, other))
    return SequenceMatcher(None, one, other).ratio() if one and other else 0
