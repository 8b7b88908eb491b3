"""Timers, alarms and reminders as a skill. Every line is fixed, so no model can claim what was not done."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import timedelta

from voice_agent.errors import VoiceAgentError
from voice_agent.features.reminders import tool
from voice_agent.features.reminders.agenda import agenda
from voice_agent.features.reminders.book import MOST_PENDING, Reminders
from voice_agent.features.reminders.command import Command, Target, packed, unpacked
from voice_agent.features.reminders.deciding import Change, Situation, decide, when_ringing
from voice_agent.features.reminders.reading import Follows, command_in, guessed, may_change
from voice_agent.features.reminders.replies import answered
from voice_agent.features.reminders.sentence import has_class
from voice_agent.features.reminders.store import RINGS_FOR, Reminder, from_row, to_row
from voice_agent.features.reminders.talk import is_plain, opens_with_request
from voice_agent.features.reminders.targets import target_in
from voice_agent.features.reminders.wording import ReminderWords
from voice_agent.memory.learning.plans import Plan
from voice_agent.nlu.answers import answer_in
from voice_agent.nlu.corrections import has_correction
from voice_agent.nlu.when import When
from voice_agent.nlu.words import has
from voice_agent.skills import Act, Answer, Arguments, Ask, Match, Request, Skill, SkillError, Unparsed

_SNOOZABLE = timedelta(minutes=10)
_MOST_UNROUTED = 160  # characters; reading a longer message would add milliseconds to a turn of plain talk
_QUESTIONS = ("list", "left", "agenda")


class ReminderSkill(Skill):
    name = "reminders"
    description = (
        "Sets, lists, changes and cancels the user's reminders, timers and alarms, and says what they have on."
    )
    ability = "set, change and cancel timers, alarms and reminders"
    parameters = tool.PARAMETERS
    samples = tool.SAMPLES

    def __init__(self, reminders: Reminders, plans: Callable[[str, str], Awaitable[Sequence[Plan]]]) -> None:
        """`plans` gives those that a user has told a persona."""
        self._reminders = reminders
        self._plans = plans
        self._changed: dict[str, tuple[str, set[str]]] = {}  # by user: the last change's line, and the ids that it put

    def match(self, request: Request) -> Match | None:
        """A plain request needs no router, and "stop" or "make it twelve" has no meaning for one to go by."""
        if len(request.words) > _MOST_UNROUTED or (command := self._read(request)) is None:
            return None
        if command.unsure or has_correction(request.words) or not is_plain(request.words):
            # Should the router pass over "remind me at five...", the user is asked rather than ignored.
            asks = command.action == "set" and command.items[0].when and opens_with_request(request.words)
            return Match(0.52, packed(replace(command, unsure=True))) if asks else None
        if _only_thanks(request, command) or (command.vague and command.action == "set" and command.items[0].kind):
            return None
        # Above 0.9, so that "remind me at five to search the web" is no search, and "stop" hushes an alarm.
        named = not command.vague or command.action == "dismiss" or command.when
        # "What's the best alarm clock?" names one that is not there.
        doubted = command.action == "list" and bool(command.target.text)
        return Match(
            0.97 if named else 0.8 if request.last_skill == self.name and command.target.it else 0.6,
            packed(replace(command, vague=command.vague or doubted)),
        )

    def parse(self, request: Request, intent: str) -> Match | Unparsed | None:
        command = self._read(request, intent) or guessed(request.words, request.talk, intent)
        if command is None:
            return Unparsed() if may_change(request.words, intent, request.last_skill == self.name) else None
        if _only_thanks(request, command):
            return None
        if command.action in _QUESTIONS:
            return Match(0.9 if command.unsure else 0.96, packed(command))
        if not command.unsure:
            return Match(0.7 if command.vague and not command.when else 0.96, packed(command))
        if command.action != "set":
            return Match(0.7, packed(command))
        # Without a time there is nothing for a model to find, and with one the user is asked before it is set.
        proposal = decide(command, Situation((), ReminderWords(request.language, request.now)))
        if isinstance(proposal, Change):
            return Unparsed(proposal.question, packed(replace(command, asked="yes")))
        return Match(0.7, packed(command))

    def check(self, request: Request, arguments: Arguments) -> bool:
        return tool.borne_out(request, arguments)

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        if "command" not in arguments:
            return None
        command = unpacked(arguments)
        if command.asked == "yes" and answer_in(request.text, request.persona.names):
            return Match(0.98, packed(replace(command, unsure=False)))
        if (found := answered(command, request.words, request.text.rstrip().endswith(("?", "？")))) is None:
            return None
        return Match(0.6 if command.asked == "text" else 0.98, packed(found))

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act | None:
        command = unpacked(arguments) if "command" in arguments else tool.command_of(request, arguments)
        command = replace(command, language=command.language or request.language)
        given = await self._situation(request, command)
        if command.action == "agenda":
            plans = await self._plans(request.user, request.persona.id)
            return Answer(agenda(next(iter(command.target.whens), When()), given.pending, plans, given.say))
        decision = decide(command, given)
        if not isinstance(decision, Change):
            return decision
        hushes = bool((given.sounding or given.heard) and when_ringing(command, given))
        # What "it" meant is settled now, since the reply before will be another by the time of a yes.
        known = {each.id for each in given.pending}
        ids = tuple(each.id for each in (*decision.put, *decision.gone) if each.id in known)
        if ids:
            command = replace(command, target=Target(whens=command.target.whens, all=True, among=ids))
        settled = packed(replace(command, vague=False, unsure=False, asked=None))
        loses = bool(ids and _loses(command))
        return Act(settled, decision.question * decision.doubtful, decision.question * loses, hushes)

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        command, user = unpacked(arguments), request.user
        given = replace(await self._situation(request, command), key=key)
        decision = decide(command, given)
        if not isinstance(decision, Change):
            if isinstance(decision, Answer):
                raise SkillError(decision.line)
            raise SkillError(given.say.line("gone" if command.action != "set" else "passed"))
        before = await self._change(user, [each.id for each in decision.gone], decision.put, given.say)
        for each in decision.finished:
            await self._reminders.finish(user, each)
        self._changed[user] = decision.line, {each.id for each in decision.put}
        return Answer(decision.line, undo=way_back(decision.put, before))

    async def stands(self, request: Request, data: Arguments) -> bool:
        put = set(data.get("set", []))
        touched = put | {row["id"] for row in data.get("cancelled", [])}
        return put == touched.intersection(each.id for each in await self._reminders.pending(request.user))

    async def can_undo(self, request: Request, data: Arguments) -> bool:
        put = data.get("set", [])
        return not put or any(each.id in put for each in await self._reminders.pending(request.user))

    async def undo(self, request: Request, data: Arguments) -> Answer:
        say, ids = ReminderWords(request.language, request.now), data.get("set", [])
        put = [each for each in await self._reminders.pending(request.user) if each.id in ids]
        if ids and not put:
            raise SkillError(say.line("gone"))
        restored = [from_row(row) for row in data.get("cancelled", [])]
        await self._change(request.user, [each.id for each in put], restored, say)
        if restored:
            return Answer(say.line("restored", listing=say.listing(restored)))
        return Answer(say.line("cancelled", what=say.all_of(put)))

    def _read(self, request: Request, intent: str = "") -> Command | None:
        opening, words = _opening(request), request.words
        # The "no" of "no alarm tomorrow" has been tidied away with that of "no, an alarm".
        denial, noun = opening[-3:], words.partition(" ")[0]
        if has_class(denial + noun, "not") and not has_class(noun, "not"):
            words, opening = denial + words, ""
        correcting = has(opening, "speech.corrections", "speech.hesitations")
        follows: Follows = None if request.last_skill != self.name else "correction" if correcting else "reminders"
        command = command_in(words, request.talk, follows, intent)
        if command and command.items and command.items[0].kind is None and (kind := target_in(opening).kind):
            # "Cancel the timer and set one for twenty minutes."
            return replace(command, items=tuple(replace(each, kind=kind) for each in command.items), vague=False)
        return command

    async def _situation(self, request: Request, command: Command) -> Situation:
        user, reply = request.user, request.last_reply
        say = ReminderWords(command.language or request.language, self._reminders.now())
        pending = await self._reminders.pending(user)
        line, ids = self._changed.get(user, ("", set()))
        mentioned = [each for each in pending if each.id in ids and line in reply] or [
            each for each in pending if (each.text or say.schedule(each)).casefold() in reply.casefold()
        ]
        heard, stopped = (self._reminders.just_heard(user, within) for within in (_SNOOZABLE, RINGS_FOR))
        return Situation(pending, say, request.last_skill == self.name, mentioned, heard, stopped is not None)

    async def _change(
        self, user: str, gone: Sequence[str], put: Sequence[Reminder], say: ReminderWords
    ) -> list[Reminder]:
        try:
            return await self._reminders.change(user, gone, put)
        except VoiceAgentError as error:
            if error.code != "conflict":
                raise
            raise SkillError(say.line("full", most=MOST_PENDING)) from error


def way_back(put: Sequence[Reminder], gone: Sequence[Reminder]) -> Arguments | None:
    """What `undo` needs for a change. `gone` are those that it removed or replaced."""
    return {"set": [each.id for each in put], "cancelled": [to_row(each) for each in gone]} if put or gone else None


def _opening(request: Request) -> str:
    """What was tidied away before the request's words."""
    return request.text.partition(request.words[:4])[0]


def _only_thanks(request: Request, command: Command) -> bool:
    """谢谢你提醒我 is no request, although it is a bare "remind me" once its courtesy has gone."""
    bare = command.action == "set" and not (command.items[0].when or command.items[0].text)
    return bare and has_class(_opening(request), "told")


def _loses(command: Command) -> bool:
    """Whether the user would miss a telling that they had asked for."""
    return command.action in ("cancel", "stop", "skip", "pause")
