"""Giving the floor, after a reply in a group call, to those who have cause to follow it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from voice_agent import locales
from voice_agent.call.group import floor
from voice_agent.call.group.lines import Remark
from voice_agent.call.session import Session
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.exchange import Exchange
from voice_agent.persona.life import Moment

# Of quiet before the next persona starts to think. After a question, the user gets first go at it.
HANDOVER_S, AFTER_QUESTION_S = 0.2, 2.0

# Given a persona's id, some words and a language: its own account of a late event, if the words are about one.
Witnessed = Callable[[str, str, str], Awaitable[str | None]]


def called(text: str, present: Sequence[Conversation]) -> list[Conversation]:
    """Those whom the words call by name."""
    personas = [each.profile().persona for each in present]
    return [present[personas.index(each)] for each in floor.called(text, personas)]


class Moderator:
    def __init__(
        self, call: Session, present: Callable[[], Sequence[Conversation]], witnesses: Sequence[Witnessed]
    ) -> None:
        self._call = call
        self._present = present
        self._witnesses = witnesses
        self._limit = floor.RemarkLimit()
        self._round: asyncio.Task[None] | None = None

    def follow(self, exchange: Exchange, asked: Sequence[Conversation], aloud: bool) -> None:
        """`asked` are all those whom the user's words were put to."""
        self.hush()
        self._round = self._call.spawn(self._go_round(exchange, asked, aloud))

    def hush(self) -> None:
        """The user has spoken, so whoever was waiting to speak no longer has cause."""
        if self._round:
            self._round.cancel()
            self._round = None

    async def _go_round(self, last: Exchange, asked: Sequence[Conversation], aloud: bool) -> None:
        self._limit.new_turn()
        said, spoken = last.text, [last.conversation]
        for conversation in asked:
            if conversation not in spoken:
                spoken.append(conversation)
                note = locales.line(conversation.profile().usual_language, "guests.asked")
                last = await self._give_floor(conversation, said, note, HANDOVER_S, aloud, owed=True) or last
        if len(spoken) > 1:
            return
        while last.answer and (found := await self._next_with_cause(last, said, spoken)):
            conversation, cue, note = found
            spoken.append(conversation)
            self._limit.spend(conversation.profile().persona.id, self._call.clock)
            users_go = _asks(last.answer.text) and not called(last.answer.text, self._present())
            pause = AFTER_QUESTION_S if users_go else HANDOVER_S
            if (remark := await self._give_floor(conversation, cue, note, pause, aloud)) is None:
                return
            last = remark

    async def _next_with_cause(
        self, last: Exchange, said: str, spoken: Sequence[Conversation]
    ) -> tuple[Conversation, str, str] | None:
        """Who, the words that it answers, and a note of why."""
        assert last.answer
        line, speaker, present = last.answer.text, last.profile.persona, self._present()
        plain = floor.without_name(said, speaker)
        for conversation in sorted(present, key=lambda each: not floor.mentions(line, each.profile().persona)):
            persona, language = conversation.profile().persona, conversation.profile().usual_language
            if conversation is last.conversation or not self._limit.allows(persona.id, self._call.clock):
                continue
            who = floor.name_in(speaker, language)
            if conversation in spoken:
                # One who has had its say comes back only for a question that is put to it.
                if _asks(line) and conversation in called(line, present):
                    return conversation, f"{who}: {line}", locales.line(language, "guests.named", who=who)
            elif floor.mentions(line, persona):
                return conversation, f"{who}: {line}", locales.line(language, "guests.named", who=who)
            elif floor.own_subject(said, persona):
                return conversation, plain, locales.line(language, "guests.subject", who=who)
            else:
                for witnessed in self._witnesses:
                    if event := await witnessed(persona.id, f"{said} {line}", language):
                        return conversation, plain, locales.line(language, "guests.event", event=event)
        return None

    async def _give_floor(
        self, conversation: Conversation, cue: str, note: str, pause: float, aloud: bool, owed: bool = False
    ) -> Exchange | None:
        """The remark, if any of it was heard."""
        profile = conversation.profile()
        # Its mood colours the line, but words that were not its own to act on have no effect on it.
        felt = await conversation.life.consider(conversation.user, profile.persona, "", profile.usual_language)
        remark = Remark(conversation, cue, Moment(notes=(*felt.notes, note), emotion=felt.emotion), owed)
        await self._call.speak_up(lambda: remark if conversation in self._present() else None, pause, aloud)
        return remark if remark.answer else None


def _asks(line: str) -> bool:
    return line.rstrip().endswith(("?", "？"))
