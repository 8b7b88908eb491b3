"""Inviting a guest, or letting one go, by asking."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from voice_agent.call.group.group import MAX_GUESTS
from voice_agent.call.group.guests import Guests
from voice_agent.call.live import LiveCalls
from voice_agent.call.session import Session
from voice_agent.language import has_han
from voice_agent.nlu.words import plain_words
from voice_agent.persona.library import PersonaLibrary
from voice_agent.skills.api import Act, Answer, Arguments, Match, Request, Skill, SkillError
from voice_agent.skills.switching import Option, named_option
from voice_agent.skills.words import Phrases

_CALL = "(?:the|this|our) (?:call|chat|conversation)"
_INVITE = Phrases(
    rf"(?:let's )?(?:invite|bring in|call in) (?P<name>.+?)(?: (?:in|over|too|to join(?: us)?|(?:in)?to {_CALL}))?",
    rf"(?:let's )?(?:add|bring|get) (?P<name>.+?) (?:in|in here|(?:to|into|on|in on) {_CALL})",
    rf"(?:let's )?(?:ask|get|have|let|can|could) (?P<name>.+?) (?:to )?join(?: us| in| {_CALL})?",
    "邀请(?P<name>.+?)(?:加入|进来|来)?(?:通话|聊天)?",
    "(?:把|让|叫|请)(?P<name>.+?)也?(?:拉进来|加进来|叫进来|加入(?:通话|我们)?|来?一起来?聊天?)",
)
_DISMISS = Phrases(
    rf"you (?:can|may) (?:go|leave)(?: {_CALL})?(?: now)?|你(?:可以|先)(?:走|退下|退出)了?",
    rf"let (?P<name>.+?) (?:go|leave)(?: {_CALL})?",
    rf"(?:ask|tell) (?P<name>.+?) to leave(?: {_CALL})?",
    rf"(?:dismiss|remove|drop) (?P<name>.+?)(?: from {_CALL})?",
    "(?:让|请|叫)(?P<name>.+?)先?(?:走|离开|退出)(?:通话)?",
)


class GuestSkill(Skill):
    """Words that name no persona, as in "invite my sister", are left to ordinary chat."""

    name = "guests"
    description = "Brings another character into the call, or lets one go."
    read_only = True  # nothing of it is stored

    def __init__(
        self,
        calls: LiveCalls,
        guests: Guests,
        personas: PersonaLibrary,
        spawn: Callable[[Coroutine[Any, Any, None]], object],
    ) -> None:
        self._calls = calls
        self._guests = guests
        self._personas = personas
        self._spawn = spawn

    def match(self, request: Request) -> Match | None:
        if call := self._calls.of(request.user):
            for text in (request.plain, plain_words(request.text)):
                if found := _INVITE.read(text):
                    return Match(0.75, found | {"join": True})
                if self._guests.of(call) and (found := _DISMISS.read(text)) is not None:
                    return Match(0.75, {"name": request.persona.id} | found | {"join": False})
        return None

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Act | None:
        chosen, sure = await asyncio.to_thread(lambda: named_option(arguments["name"], self._options()))
        if chosen is None or not (call := self._calls.of(request.user)):
            return None
        names = (name for name in (chosen.name, *chosen.aliases) if has_han(name) == (request.language == "zh"))
        name, present = next(names, chosen.name), [call.conversation.profile().persona.id, *self._guests.of(call)]
        if not arguments["join"]:
            return (
                Act({"persona": chosen.id, "name": name, "join": False}) if sure and chosen.id in present[1:] else None
            )
        if chosen.id in present:
            return Answer(request.pick(f"{name} is here already.", f"{name}已经在了。")) if sure else None
        if len(self._guests.of(call)) >= MAX_GUESTS:
            return Answer(request.pick("The call is full. Let somebody go first.", "人已经满了，先请一位离开吧。"))
        check = "" if sure else request.pick(f"Do you mean {name}?", f"你是说{name}吗？")
        return Act({"persona": chosen.id, "name": name, "join": True}, check)

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        if not (call := self._calls.of(request.user)):
            raise SkillError(request.pick("The call has ended.", "通话已经结束了。"))
        name = arguments["name"]
        if arguments["join"]:
            await self._guests.invite(call, arguments["persona"])
            return Answer(request.pick(f"I'll fetch {name}.", f"我去叫{name}。"))
        self._spawn(self._see_out(call, arguments["persona"]))
        if arguments["persona"] == request.persona.id:
            return Answer(request.pick("Goodbye for now.", "那我先走了。"))
        return Answer(request.pick(f"Goodbye, {name}.", f"{name}，再见。"))

    def _options(self) -> list[Option]:
        summaries = (listing.summary for listing in self._personas.listings())
        return [Option(each.id, each.name, each.aliases) for each in summaries if not each.problem]

    async def _see_out(self, call: Session, persona_id: str) -> None:
        """Once the goodbye has been said."""
        await call.until_quiet(0)
        if persona_id in self._guests.of(call):
            await self._guests.dismiss(call, persona_id)
