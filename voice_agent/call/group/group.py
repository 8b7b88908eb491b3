"""The personas in one call: its host and any guests. With no guests, it adds nothing to a turn.

Each keeps its own conversation. What is said in the call is copied into the others', and nothing else is.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from tts.speaker import Speaker
from voice_agent.asr.wake import wake_match
from voice_agent.call.group import floor
from voice_agent.call.group.guests import MAX_GUESTS
from voice_agent.call.group.lines import OwnLines, Remark, company_note, sifted
from voice_agent.call.wake_gate import WakeGate
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.events import Event, GroupChanged, Listener, MessageRemoved, Notice, StatusChanged
from voice_agent.dialogue.pipeline import Exchange
from voice_agent.dialogue.profile import Profile
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.model import Persona
from voice_agent.storage.messages import OVERHEARD, Message

_LINES_COMPARED = 6  # the latest, which a reply may not repeat


@dataclass
class Participant:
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
        self.host = Participant(host, make_speaker(lambda: self.host.conversation.profile().voices), None, emit)
        self.guests: list[Participant] = []
        self.addressed = host  # whom the user spoke to last
        self._speaking = host
        self._shown: GroupChanged | None = None
        self._shared: dict[str, tuple[Conversation, Message]] = {}  # by id: whose it is, and as it was last copied

    @property
    def participants(self) -> list[Participant]:
        return [self.host, *self.guests]

    def participant_of(self, conversation: Conversation) -> Participant | None:
        return next(
            (participant for participant in self.participants if participant.conversation is conversation), None
        )

    def join(self, conversation: Conversation) -> Participant | None:
        """None if it is here already."""
        if self.participant_of(conversation):
            return None
        if len(self.guests) >= MAX_GUESTS:
            raise VoiceAgentError(f"A call has room for {MAX_GUESTS} guests. Let one go first.", "conflict")
        if not self.guests:
            self._attach(self.host)

        def own_voices() -> list[str]:
            persona = conversation.profile().persona
            return [name for name in (persona.voice, persona.fallback_voice) if name]

        participant = Participant(
            conversation, self._make_speaker(own_voices), conversation.profile().now(), self._pass_on
        )
        self.guests.append(participant)
        conversation.listeners.append(participant.listener)
        self._attach(participant)
        self.show()
        return participant

    def leave(self, participant: Participant, quietly: bool = False) -> None:
        self.guests.remove(participant)
        participant.conversation.listeners.remove(participant.listener)
        self._detach(participant)
        if not self.guests:
            self._detach(self.host)
            self._shared.clear()
        self.addressed, self._speaking = (
            each if self.participant_of(each) else self.host.conversation for each in (self.addressed, self._speaking)
        )
        if not quietly:
            self.show()

    def change_host(self, conversation: Conversation) -> None:
        if participant := self.participant_of(conversation):
            self.leave(participant)
        if self.guests:
            self._detach(self.host)
        self.host.conversation = self.addressed = self._speaking = conversation
        self.host.since = conversation.profile().now()
        if self.guests:
            self._attach(self.host)

    def show(self, speaking: Conversation | None = None) -> None:
        if self.guests or self._shown:
            self._speaking = speaking or self._speaking
            shown = GroupChanged(
                tuple(participant.persona.id for participant in self.guests), self._speaking.profile().persona.id
            )
            if shown != self._shown:
                self._emit(shown)
            self._shown = shown if self.guests else None

    def asr_profile(self) -> Profile:
        """The host's, with the guests' names to listen for, and both languages if both are spoken here."""
        profile = self.host.conversation.profile()
        if not self.guests:
            return profile
        profiles = [participant.conversation.profile() for participant in self.participants]
        language = profile.language if all(each.language == profile.language for each in profiles) else "auto"
        hint = floor.name_hint([each.persona for each in profiles], profile.usual_language)
        return replace(profile, language=language, expected_names=(*profile.expected_names, hint))

    def admit(self, text: str, wake_gate: WakeGate) -> str:
        """Any of their names wakes a dozing call. It stays in the words, since it says who is to answer."""
        named = self.called(text) if wake_gate.mode == "wake" else []
        if not named or (named == [self.addressed] == [self.host.conversation]):
            return wake_gate.admit(text)
        match = wake_match(text, floor.names_of(named[0].profile().persona))
        if not wake_gate.dozing:
            return text
        return text.removeprefix(match.earlier).strip() if match else ""

    def called(self, text: str) -> list[Conversation]:
        """Those whom the words call by name."""
        by_id = (
            {participant.persona.id: participant.conversation for participant in self.participants}
            if self.guests
            else {}
        )
        named = floor.called(text, [participant.persona for participant in self.participants]) if by_id else []
        return [by_id[each.id] for each in named]

    def asked(self, text: str) -> list[Conversation]:
        """Who is to answer, in order."""
        if not self.guests:
            return [self.addressed]
        others = [
            participant.conversation
            for participant in self.participants
            if participant.conversation is not self.addressed
        ]
        return self.called(text) or [self.addressed, *(others if floor.to_everyone(text) else ())]

    def words(self, exchange: Exchange) -> AsyncGenerator[str, None]:
        own = exchange.conversation
        if not self.guests or (exchange.moment and exchange.moment.script):
            return exchange.words()
        profile = own.profile()
        others = [
            name
            for participant in self.participants
            if participant.conversation is not own
            for name in floor.names_of(participant.persona)
        ]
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
        if not self.guests or not self.participant_of(speaker := exchange.conversation):
            return
        if not isinstance(exchange, Remark):
            self.addressed = speaker
        for message in (exchange.question, exchange.answer):
            if message and self._shared.get(message.id) != (speaker, message):
                self._shared[message.id] = (speaker, message)
                ids = [id.removeprefix(OVERHEARD) for id in exchange.removed]
                stale = [form for id in ids if self._shared.pop(id, None) for form in (id, OVERHEARD + id)]
                for participant in self.participants:
                    if participant.conversation is not speaker and (
                        participant.since is None or message.time >= participant.since
                    ):
                        self._spawn(_finish(_copy(message, participant.conversation, stale)))

    def _attach(self, participant: Participant) -> None:
        participant.conversation.prompter.informants.append(self._inform)
        participant.conversation.listeners.append(self._remove_copies)

    def _detach(self, participant: Participant) -> None:
        participant.conversation.prompter.informants.remove(self._inform)
        participant.conversation.listeners.remove(self._remove_copies)

    async def _inform(self, _user: str, persona: Persona, _text: str, _budget: int) -> Sequence[str]:
        own = next((participant for participant in self.participants if participant.persona.id == persona.id), None)
        others = [participant.persona for participant in self.participants if participant is not own]
        return [company_note(own.conversation.profile(), others)] if own and others else []

    def _pass_on(self, event: Event) -> None:
        """A guest's messages reach the client as the host's copies, so one written in private does not."""
        if isinstance(event, Notice | StatusChanged):
            self._emit(event)

    def _remove_copies(self, event: Event) -> None:
        """What one of them forgets of this call goes for all."""
        if isinstance(event, MessageRemoved) and (id := event.id.removeprefix(OVERHEARD)) in self._shared:
            del self._shared[id]
            for participant in self.participants:
                self._spawn(_forget(participant.conversation, [id, OVERHEARD + id]))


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
