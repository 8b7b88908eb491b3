"""Changing the voice or the persona by asking."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from voice_agent.language import has_han, listed
from voice_agent.nlu.sounds import Likeness, likeness
from voice_agent.nlu.words import plain_words
from voice_agent.skills.api import Act, Answer, Arguments, Ask, Match, Request, Skill
from voice_agent.skills.words import Phrases

_ALIKE = 0.8  # the share of letters that two spellings have in common
_MOST_NAMED = 6
_REPLY = Phrases(
    r"(?:(?:use|try|pick|switch to|let's (?:try|go with)|make it|the) |就?(?:用|要|选|换成|找))?(?P<name>.+?)(?:'s|的)?"
)


@dataclass(frozen=True)
class Option:
    id: str
    name: str  # as it is said
    aliases: Sequence[str] = ()
    language: str = ""
    ready: bool = True  # or it has yet to be downloaded


class _Switch(Skill):
    owner_only = True
    parameters = {  # noqa: RUF012
        "type": "object",
        "properties": {"name": {"type": "string", "description": "The one that the user named, if they did."}},
    }
    plainly: Phrases  # these can mean nothing else
    loosely: Phrases  # these count only with a name that exists
    noun: tuple[str, str]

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
        # In "switch to Wren", the name is no form of address.
        for text in (request.plain, plain_words(request.text)):
            if (found := self.plainly.read(text)) is not None:
                return Match(0.9, found)
            if found := self.loosely.read(text):
                return Match(0.7, found | {"loose": True})
        return None

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        found = _REPLY.read(request.plain or plain_words(request.text))
        return Match(0.8, found | {"loose": True}) if found else None

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act | None:
        options = await asyncio.to_thread(self._options)
        chosen, sure = await asyncio.to_thread(named_option, arguments.get("name", ""), options)
        step = self._decide(request, chosen) if chosen else None
        if sure:
            return step
        if isinstance(step, Act):
            name = step.arguments["name"]
            return replace(step, confirm=step.confirm or request.pick(f"Do you mean {name}?", f"你是说{name}吗？"))
        if arguments.get("loose"):
            return None
        english, chinese = self.noun
        names = [each.name for each in self._others(request, options)][:_MOST_NAMED]
        if not names:
            return Answer(request.pick(f"There is no other {english}.", f"没有别的{chinese}了。"))
        unknown = (
            request.pick(f"I don't know that {english}. ", f"我没找到这个{chinese}。") if arguments.get("name") else ""
        )
        choice = listed(names, "en", "or")
        return Ask(unknown + request.pick(f"Would you like {choice}?", f"有{'、'.join(names)}，要换哪一个？"))

    def _others(self, request: Request, options: Sequence[Option]) -> Sequence[Option]:
        raise NotImplementedError

    def _decide(self, request: Request, chosen: Option) -> Answer | Act:
        raise NotImplementedError

    async def _set(self, request: Request, value: str | None, english: str, chinese: str) -> Answer:
        before = self._setting()
        await self._change(request.user, value)
        return Answer(request.pick(english, chinese), undo={"before": before})


_VOICE = "(?:声音|嗓音|音色)"


class ChangeVoice(_Switch):
    name = "change_voice"
    description = "Changes the voice that you speak in."
    noun = ("voice", "声音")
    plainly = Phrases(
        r"(?:use|(?:go|switch|change) back to|switch to) your (?P<own>own|usual|normal|original|default|old) voice",
        f"(?:换回|用回|恢复|换成|用)你?(?P<own>自己|原来|本来|默认)的?{_VOICE}",
        r"(?:change|switch|swap) (?:your |the )?voices?(?: to (?:the )?(?P<name>.+?)(?:'s)?(?: voice)?)?",
        r"(?:use|try|(?:switch|change) to|(?:speak|talk) (?:in|with)) (?:a different|another|a new) voice",
        r"(?:what|which) (?:other )?voices (?:do you have|are there|can you do)",
        f"换一?[个种下]?(?:别的)?{_VOICE}|有(?:哪些|什么)(?:别的)?{_VOICE}可以[换选用]",
        f"把?你?的?{_VOICE}(?:换|改|切换)[成为到](?P<name>.+?)的?",
    )
    loosely = Phrases(
        r"(?:use|try|(?:switch|change) to|(?:speak|talk) (?:in|with)) (?:the )?(?P<name>.+?)(?:'s)? voice",
        r"(?:use|try|(?:switch|change) to) (?:the )?voice (?:of |called |named )?(?P<name>.+?)",
        f"(?:换成|切换[到成]|改[成用]|换|用)(?P<name>.+?)的?{_VOICE}(?:说话)?",
        r"(?:switch|change) to (?P<name>.+?)",
    )

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act | None:
        return Act({"voice": None}) if arguments.get("own") else await super().consider(request, arguments)

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        if (name := arguments.get("name")) is None:
            return await self._set(request, None, "I'm back to my own voice.", "换回我自己的声音了。")
        return await self._set(
            request, arguments["voice"], f"I've switched to {name}'s voice.", f"已经换成{name}的声音了。"
        )

    async def undo(self, request: Request, data: Arguments) -> Answer:
        return await self._set(request, data["before"], "I'm back to the voice I had.", "换回之前的声音了。")

    def _others(self, request: Request, options: Sequence[Option]) -> Sequence[Option]:
        others = [each for each in options if each.id != (self._setting() or request.persona.voice)]
        return [each for each in others if each.language == request.language] or others

    def _decide(self, request: Request, chosen: Option) -> Act:
        fetch = request.pick(
            f"{chosen.name}'s voice has to be downloaded. Go ahead?", f"{chosen.name}的声音要先下载，可以吗？"
        )
        return Act({"voice": chosen.id, "name": chosen.name}, "" if chosen.ready else fetch)


_PERSONA = "(?:角色|人设|人物)"


class ChangePersona(_Switch):
    name = "change_persona"
    description = "Hands the conversation over to another character."
    noun = ("character", "角色")
    plainly = Phrases(
        r"(?:change|switch|swap) (?:your |the )?(?:persona|character)s?(?: to (?P<name>.+?))?",
        r"(?:switch|change) to (?:a different|another) (?:persona|character)|let me (?:talk|speak) to someone else",
        f"(?:切换|换)一?[个下]?(?:别的)?{_PERSONA}|换一?个人(?:跟|和|陪)我(?:聊天?|说话)",
        f"把?{_PERSONA}(?:换|改|切换)[成为到](?P<name>.+?)",
    )
    loosely = Phrases(
        r"(?:(?:switch|change)(?: back| over)? to|(?:let me|can i|could i|may i|i want to|i'd like to) (?:talk|speak)"
        r" (?:to|with)|put me through to) (?P<name>.+?)",
        "(?:切换[到成回]|换[成到回])(?P<name>.+?)",
        "我[想要](?:和|跟|找)(?P<name>.+?)(?:聊聊天?|聊天|说说?话|聊)",
        "(?:叫|让|换)(?P<name>.+?)(?:出来|过来|来)(?:(?:跟|和|陪)我(?:聊天?|说话))?",
    )

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        name = arguments["name"]
        return await self._set(request, arguments["persona"], f"All right, here's {name}.", f"好，换{name}来陪你。")

    async def undo(self, request: Request, data: Arguments) -> Answer:
        return await self._set(request, data["before"], "All right, switching back.", "好，这就换回去。")

    def _others(self, request: Request, options: Sequence[Option]) -> Sequence[Option]:
        return [each for each in options if each.id != request.persona.id]

    def _decide(self, request: Request, chosen: Option) -> Answer | Act:
        if chosen.id == request.persona.id:
            return Answer(request.pick("That's me. I'm right here.", "就是我呀，我在呢。"))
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
