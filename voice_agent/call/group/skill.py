"""Inviting a guest, or letting one go, by asking."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from voice_agent.call.group.group import MAX_GUESTS
from voice_agent.call.group.guests import Guests
from voice_agent.call.live import LiveCalls
from voice_agent.call.session import Session
from voice_agent.language import has_han
from voice_agent.nlu.names import names_in
from voice_agent.nlu.words import has, pattern, tokens, trimmed
from voice_agent.persona.library import PersonaLibrary
from voice_agent.skills.api import Act, Answer, Arguments, Match, Request, Skill, SkillError

_FRAME = ("guests.joining", "guests.leaving", "guests.around")
_LONGEST_NAME = 8  # words
_LIKELY = 0.75  # until the name is known to be a persona's


def _calls_by_name(request: Request) -> bool:
    return bool(names_in(request.text, {"": request.persona.names}, by_sound=False)) and has(
        request.words, "guests.may"
    )


class GuestSkill(Skill):
    """Words that name no persona, as in "invite my sister", are left to ordinary chat."""

    name = "guests"
    description = "Brings another character into the call, or lets one go."
    ability = "bring another character into a call"
    parameters = {  # noqa: RUF012
        "type": "object",
        "properties": {"name": {"type": "string"}, "join": {"type": "boolean", "description": "False lets them go."}},
        "required": ["name", "join"],
    }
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
        """No example knows the user's own personas, so whatever stands between the known words may be a name."""
        words = request.words
        if not self._calls.of(request.user) or not has(words, "guests.joining", "guests.leaving"):
            return None
        name = trimmed(words, _FRAME, _FRAME)
        frame = words.replace(name, " ") if name else words
        join, leave = has(frame, "guests.joining"), has(frame, "guests.leaving")
        # "Barnaby can go", said to Barnaby, has lost the name as a form of address.
        if leave and (pattern("guests.you").fullmatch(name) or (not name and _calls_by_name(request))):
            name = request.persona.name
        named = 0 < len(tokens(name)) <= _LONGEST_NAME
        return Match(_LIKELY, {"name": name, "join": join}) if named and join != leave else None

    def parse(self, request: Request, intent: str) -> Match | None:
        return self.match(request)

    def check(self, request: Request, arguments: Arguments) -> bool:
        verbs = "guests.joining" if arguments["join"] else "guests.leaving"
        return has(request.words, verbs, "guests.around") and bool(names_in(request.text, {"": [arguments["name"]]}))

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Act | None:
        found = await asyncio.to_thread(self._named, arguments["name"], request.language)
        if found is None or not (call := self._calls.of(request.user)):
            return None
        (id, name, sure), guests = found, self._guests.of(call)
        chosen = {"persona": id, "name": name, "join": arguments["join"]}
        if not arguments["join"]:
            question = request.line("guests.confirm_leaving", name=name)
            return Act(chosen, "" if sure else question, question) if id in guests else None
        if id in guests or id == call.conversation.profile().persona.id:
            return Answer(request.line("guests.here_already", name=name)) if sure else None
        if len(guests) >= MAX_GUESTS:
            return Answer(request.line("guests.full"))
        question = request.line("guests.did_you_mean", name=name)
        return Act(chosen, "" if sure else question, request.line("guests.confirm_joining", name=name))

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        if not (call := self._calls.of(request.user)):
            raise SkillError(request.line("guests.ended"))
        name = arguments["name"]
        if arguments["join"]:
            await self._guests.invite(call, arguments["persona"])
            return Answer(request.line("guests.fetching", name=name))
        self._spawn(self._see_out(call, arguments["persona"]))
        own = arguments["persona"] == request.persona.id
        return Answer(request.line("guests.going" if own else "guests.goodbye", name=name))

    def _named(self, heard: str, language: str) -> tuple[str, str, bool] | None:
        """The id of the one persona whose name is all of `heard`, its name in that language, and whether it is sure."""
        summaries = (listing.summary for listing in self._personas.listings())
        names = {each.id: (each.name, *each.aliases) for each in summaries if not each.problem}
        # "Ada" will do for Ada Lovelace.
        spellings = {id: (*each, *each[0].split()[:1]) for id, each in names.items()}
        found = [each for each in names_in(heard, spellings) if each.end - each.start == len(heard)]
        if len(found) != 1:
            return None
        own = names[found[0].key]
        return found[0].key, next((each for each in own if has_han(each) == (language == "zh")), own[0]), found[0].sure

    async def _see_out(self, call: Session, persona_id: str) -> None:
        """Once the goodbye has been said."""
        await call.until_quiet(0)
        if persona_id in self._guests.of(call):
            await self._guests.dismiss(call, persona_id)
