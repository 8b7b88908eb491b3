"""Running a group call: letting guests in and out, and giving the floor to those who have cause to follow a reply."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from typing import TYPE_CHECKING, Any

from voice_agent.call.group import floor
from voice_agent.call.group.group import Group, Participant
from voice_agent.call.group.guests import GuestRegistry
from voice_agent.call.group.lines import CUES, Remark, hello
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.pipeline import Exchange
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.life import Moment

if TYPE_CHECKING:
    from voice_agent.call.session import Session

# Of quiet before the next persona starts to think. After a question, the user gets first go at it.
HANDOVER_S, AFTER_QUESTION_S = 0.2, 2.0


class Moderator:
    def __init__(
        self,
        call: "Session",
        group: Group,
        book: GuestRegistry | None,
        spawn: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]],
    ) -> None:
        self._call = call
        self._group = group
        self._book = book
        self._spawn = spawn
        self._limit = floor.RemarkLimit()
        self._round: asyncio.Task[None] | None = None
        self._open = False

    def open(self, resumed: bool) -> None:
        """A call that takes up a dropped one gets its guests back."""
        self._open = True
        for conversation in self._book.left_behind(self._call.conversation.user) if self._book and resumed else ():
            if participant := self._group.join(conversation):
                self._spawn(participant.speaker.warm())
        self.note_guests()

    def close(self) -> None:
        self._open = False
        if self._book:
            self._book.hang_up(self)
        for participant in tuple(self._group.guests):
            self._group.leave(participant, quietly=True)

    async def invite(self, name: str) -> None:
        conversation = await self._find(name)
        if conversation is self._call.conversation:
            raise VoiceAgentError(f"{conversation.profile().persona.name} is the host of this call.", "conflict")
        if participant := self._group.join(conversation):
            self.note_guests()
            self._spawn(self._welcome(participant))

    async def dismiss(self, name: str) -> None:
        """One whose folder has gone can still be dismissed by its id."""
        participant = next((participant for participant in self._group.guests if participant.persona.id == name), None)
        participant = participant or self._group.participant_of(await self._find(name))
        if participant is self._group.host:
            raise VoiceAgentError("The host cannot be dismissed. Change the persona, or end the call.", "conflict")
        if participant:
            if self._call.speaking is participant.conversation:
                self._call.interrupt()
            self._group.leave(participant)
            self.note_guests()

    def follow(self, exchange: Exchange, aloud: bool) -> None:
        """A reply has been heard to its end. Nobody follows a skill, a refusal or a line that was said unasked."""
        chatted = exchange.answer and exchange.moment and not exchange.moment.script and not exchange.skill
        if self._group.guests and exchange.question and chatted:
            self.hush()
            self._round = self._spawn(self._go_round(exchange, exchange.question.text, aloud))

    def hush(self) -> None:
        """The user has spoken, so whoever was waiting to speak no longer has cause."""
        if self._round:
            self._round.cancel()
            self._round = None

    def note_guests(self) -> None:
        if self._book and self._open:
            self._book.note(
                self, self._call.conversation.user, [participant.conversation for participant in self._group.guests]
            )

    async def _find(self, name: str) -> Conversation:
        conversation = await self._book.conversation(self._call.conversation.user, name) if self._book else None
        if conversation is None or not self._open:
            raise VoiceAgentError("Guests can join only a call that is under way.", "conflict")
        return conversation

    async def _welcome(self, participant: Participant) -> None:
        self._spawn(participant.conversation.warm())
        await participant.speaker.warm()
        greeting = Remark(participant.conversation, "", Moment(script=hello(participant.conversation.profile())))
        await self._call.speak_up(lambda: greeting if participant in self._group.guests else None)

    async def _go_round(self, last: Exchange, said: str, aloud: bool) -> None:
        self._limit.new_turn()
        spoken = [last.conversation]
        for conversation in self._group.asked(said):
            if conversation not in spoken:
                spoken.append(conversation)
                note = CUES["asked"][conversation.profile().usual_language]
                last = await self._give_floor(conversation, said, note, HANDOVER_S, aloud, owed=True) or last
        if len(spoken) > 1:
            return
        while last.answer and (found := await self._next_with_cause(last, said, spoken)):
            conversation, cue, note = found
            spoken.append(conversation)
            self._limit.spend(conversation.profile().persona.id, self._call.clock)
            users_go = last.answer.text.rstrip().endswith(("?", "？")) and not self._group.called(last.answer.text)
            remark = await self._give_floor(
                conversation, cue, note, AFTER_QUESTION_S if users_go else HANDOVER_S, aloud
            )
            if remark is None:
                return
            last = remark

    async def _next_with_cause(
        self, last: Exchange, said: str, spoken: Sequence[Conversation]
    ) -> tuple[Conversation, str, str] | None:
        """Who, the words that it answers, and a note of why."""
        assert last.answer
        line, speaker = last.answer.text, last.conversation.profile().persona
        free = [
            participant
            for participant in self._group.participants
            if participant.conversation is not last.conversation
            and self._limit.allows(participant.persona.id, self._call.clock)
        ]
        called, plain = self._group.called(line), floor.without_name(said, speaker)
        for participant in sorted(free, key=lambda participant: not floor.mentions(line, participant.persona)):
            conversation, language = participant.conversation, participant.conversation.profile().usual_language
            who = floor.name_in(speaker, language)
            if conversation in spoken:
                # One who has had its say comes back only for a question that is put to it.
                if conversation in called and line.rstrip().endswith(("?", "？")):
                    return conversation, f"{who}: {line}", CUES["named"][language].format(who=who)
            elif floor.mentions(line, participant.persona):
                return conversation, f"{who}: {line}", CUES["named"][language].format(who=who)
            elif floor.own_subject(said, participant.persona):
                return conversation, plain, CUES["subject"][language].format(who=who)
            elif self._book and (
                event := await self._book.witnessed(participant.persona.id, f"{said} {line}", language)
            ):
                return conversation, plain, CUES["event"][language].format(event=event)
        return None

    async def _give_floor(
        self, conversation: Conversation, cue: str, note: str, pause: float, aloud: bool, owed: bool = False
    ) -> Exchange | None:
        """The remark, if any of it was heard."""
        profile = conversation.profile()
        # Its mood colours the line, but words that were not its own to act on have no effect on it.
        felt = await conversation.life.consider(conversation.user, profile.persona, "", profile.usual_language)
        remark = Remark(conversation, cue, Moment(notes=(*felt.notes, note), emotion=felt.emotion), owed)
        await self._call.speak_up(lambda: remark if self._group.participant_of(conversation) else None, pause, aloud)
        return remark if remark.answer else None
