"""The personas in one call: its host and any guests. With no guests, it adds nothing to a turn.

Each keeps its own conversation. What is said in the call is copied into the others', and nothing else is.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from tts.speaker import Speaker
from voice_agent.conversation.call.attention import Attention
from voice_agent.conversation.conversation import Conversation
from voice_agent.conversation.events import Event, GroupChanged, Listener, MessageRemoved, Notice, StatusChanged
from voice_agent.conversation.group import floor
from voice_agent.conversation.group.guests import MAX_GUESTS
from voice_agent.conversation.group.lines import OwnLines, Remark, company_note, sifted
from voice_agent.conversation.pipeline import Exchange
from voice_agent.conversation.profile import Profile
from voice_agent.errors import VoiceAgentError
from voice_agent.hearing.wake import summons_in
from voice_agent.persona.model import Persona
from voice_agent.storage.messages import OVERHEARD, Message

_LINES_COMPARED = 6  # the latest, which a reply may not repeat


@dataclass
class Seat:
    conversation: Conversation
    speaker: Speaker
    since: datetime | None  # it is told nothing that was said before; None for a host who was there all along
    listener: Listener

    @property
    def persona(self) -> Persona:
        return self.conversation.profile().persona


class Group:
    def __init__(
        self,
        host: Conversation,
        make_speaker: Callable[[Callable[[], Sequence[str]]], Speaker],
        emit: Listener,
        spawn: Callable[[Coroutine[Any, Any, None]], object],
    ) -> None:
        self._make_speaker = make_speaker
        self._emit = emit
        self._spawn = spawn
        self.host = Seat(host, make_speaker(lambda: self.host.conversation.profile().voices), None, emit)
        self.guests: list[Seat] = []
        self.addressed = host  # whom the user spoke to last
        self._speaking = host
        self._shown: GroupChanged | None = None
        self._shared: dict[str, tuple[Conversation, Message]] = {}  # by id: whose it is, and as it was last copied

    @property
    def seats(self) -> list[Seat]:
        return [self.host, *self.guests]

    def seat_of(self, conversation: Conversation) -> Seat | None:
        return next((seat for seat in self.seats if seat.conversation is conversation), None)

    def join(self, conversation: Conversation) -> Seat | None:
        """None if it is here already."""
        if self.seat_of(conversation):
            return None
        if len(self.guests) >= MAX_GUESTS:
            raise VoiceAgentError(f"A call has room for {MAX_GUESTS} guests. Let one go first.", "conflict")
        if not self.guests:
            self._attach(self.host)

        def own_voices() -> list[str]:
            persona = conversation.profile().persona
            return [name for name in (persona.voice, persona.fallback_voice) if name]

        seat = Seat(conversation, self._make_speaker(own_voices), conversation.profile().now(), self._pass_on)
        self.guests.append(seat)
        conversation.listeners.append(seat.listener)
        self._attach(seat)
        self.show()
        return seat

    def leave(self, seat: Seat, quietly: bool = False) -> None:
        self.guests.remove(seat)
        seat.conversation.listeners.remove(seat.listener)
        self._detach(seat)
        if not self.guests:
            self._detach(self.host)
            self._shared.clear()
        self.addressed, self._speaking = (
            each if self.seat_of(each) else self.host.conversation for each in (self.addressed, self._speaking)
        )
        if not quietly:
            self.show()

    def change_host(self, conversation: Conversation) -> None:
        if seat := self.seat_of(conversation):
            self.leave(seat)
        if self.guests:
            self._detach(self.host)
        self.host.conversation = self.addressed = self._speaking = conversation
        self.host.since = conversation.profile().now()
        if self.guests:
            self._attach(self.host)

    def show(self, speaking: Conversation | None = None) -> None:
        if self.guests or self._shown:
            self._speaking = speaking or self._speaking
            shown = GroupChanged(tuple(seat.persona.id for seat in self.guests), self._speaking.profile().persona.id)
            if shown != self._shown:
                self._emit(shown)
            self._shown = shown if self.guests else None

    def hearing_profile(self) -> Profile:
        """The host's, with the guests' names to listen for, and both languages if both are spoken here."""
        profile = self.host.conversation.profile()
        if not self.guests:
            return profile
        profiles = [seat.conversation.profile() for seat in self.seats]
        language = profile.language if all(each.language == profile.language for each in profiles) else "auto"
        hint = floor.name_hint([each.persona for each in profiles], profile.usual_language)
        return replace(profile, language=language, expected_names=(*profile.expected_names, hint))

    def admit(self, text: str, attention: Attention) -> str:
        """Any of their names wakes a dozing call. It stays in the words, since it says who is to answer."""
        named = self.called(text) if attention.mode == "wake" else []
        if not named or (named == [self.addressed] == [self.host.conversation]):
            return attention.admit(text)
        summons = summons_in(text, floor.names_of(named[0].profile().persona))
        if not attention.dozing:
            return text
        return text.removeprefix(summons.earlier).strip() if summons else ""

    def called(self, text: str) -> list[Conversation]:
        """Those whom the words call by name."""
        by_id = {seat.persona.id: seat.conversation for seat in self.seats} if self.guests else {}
        named = floor.called(text, [seat.persona for seat in self.seats]) if by_id else []
        return [by_id[each.id] for each in named]

    def asked(self, text: str) -> list[Conversation]:
        """Who is to answer, in order."""
        if not self.guests:
            return [self.addressed]
        others = [seat.conversation for seat in self.seats if seat.conversation is not self.addressed]
        return self.called(text) or [self.addressed, *(others if floor.to_everyone(text) else ())]

    def words(self, exchange: Exchange) -> AsyncGenerator[str, None]:
        own = exchange.conversation
        if not self.guests or (exchange.moment and exchange.moment.script):
            return exchange.words()
        profile = own.profile()
        others = [name for seat in self.seats if seat.conversation is not own for name in floor.names_of(seat.persona)]
        lines = [m.text for by, m in self._shared.values() if by is not own and m.role == "assistant"]
        users = ["User", "用户", profile.user_name or ""]
        remark = exchange if isinstance(exchange, Remark) else None
        heard = [
            *lines[-_LINES_COMPARED:],
            remark.cue if remark else exchange.question.text if exchange.question else "",
        ]
        sieve = OwnLines(floor.names_of(profile.persona), [*others, *users], heard, loosely=bool(remark))
        return sifted(exchange, sieve, owed=remark is None or remark.owed)

    def share(self, exchange: Exchange) -> None:
        """Let the others hear a committed exchange, as far as it has come."""
        if not self.guests or not self.seat_of(speaker := exchange.conversation):
            return
        if not isinstance(exchange, Remark):
            self.addressed = speaker
        for message in (exchange.question, exchange.answer):
            if message and self._shared.get(message.id) != (speaker, message):
                self._shared[message.id] = (speaker, message)
                ids = [id.removeprefix(OVERHEARD) for id in exchange.removed]
                stale = [form for id in ids if self._shared.pop(id, None) for form in (id, OVERHEARD + id)]
                for seat in self.seats:
                    if seat.conversation is not speaker and (seat.since is None or message.time >= seat.since):
                        self._spawn(_finish(_copy(message, seat.conversation, stale)))

    def _attach(self, seat: Seat) -> None:
        seat.conversation.prompter.informants.append(self._inform)
        seat.conversation.listeners.append(self._remove_copies)

    def _detach(self, seat: Seat) -> None:
        seat.conversation.prompter.informants.remove(self._inform)
        seat.conversation.listeners.remove(self._remove_copies)

    async def _inform(self, _user: str, persona: Persona, _text: str, _budget: int) -> Sequence[str]:
        own = next((seat for seat in self.seats if seat.persona.id == persona.id), None)
        others = [seat.persona for seat in self.seats if seat is not own]
        return [company_note(own.conversation.profile(), others)] if own and others else []

    def _pass_on(self, event: Event) -> None:
        """A guest's messages reach the client as the host's copies, so one written in private does not."""
        if isinstance(event, Notice | StatusChanged):
            self._emit(event)

    def _remove_copies(self, event: Event) -> None:
        """What one of them forgets of this call goes for all."""
        if isinstance(event, MessageRemoved) and (id := event.id.removeprefix(OVERHEARD)) in self._shared:
            del self._shared[id]
            for seat in self.seats:
                self._spawn(_forget(seat.conversation, [id, OVERHEARD + id]))


def _copy(message: Message, hearer: Conversation, stale: Sequence[str]) -> list[asyncio.Future[Any]]:
    """The writes are queued at once, so the hearer's next prompt has it. A line ends where its sound did."""
    going_on = hearer.new_message(message.role, "").conversation_id
    if message.role == "user":
        copy = replace(message, conversation_id=going_on)
    else:
        text = message.text[: message.heard] + "…" * message.interrupted
        copy = replace(message, id=OVERHEARD + message.id, conversation_id=going_on, text=text)
    saved = hearer.save(copy, stale)
    learned = hearer.memory.learn_from(hearer.user, hearer.profile().persona.id, copy)
    return [saved, learned] if learned else [saved]


async def _finish(writes: Sequence[asyncio.Future[Any]]) -> None:
    await asyncio.shield(asyncio.gather(*writes))


async def _forget(conversation: Conversation, ids: Sequence[str]) -> None:
    if found := await conversation.memory.get(conversation.user, conversation.profile().persona.id, ids):
        await conversation.forget([item.id for item in found])
