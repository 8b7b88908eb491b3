"""A call with guests. It wraps the session, and takes the place of its one persona for as long as a guest is there.

Each persona keeps its own conversation. What is said in the call is copied into the others', and nothing else is.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from tts.speaker import Speaker
from voice_agent.asr.wake import wake_match
from voice_agent.call.group import floor
from voice_agent.call.group.lines import OwnLines, Remark, company_note, hello
from voice_agent.call.group.moderator import Moderator, Witnessed, called
from voice_agent.call.party import Party
from voice_agent.call.session import Session
from voice_agent.call.wake_gate import WakeGate
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.events import Event, GroupChanged, MessageRemoved, Notice, StatusChanged
from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.profile import Profile
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.life import Moment
from voice_agent.persona.model import Persona
from voice_agent.storage.messages import OVERHEARD, Message

MAX_GUESTS = 3
_LINES_COMPARED = 6  # the latest, which a reply may not repeat


@dataclass(frozen=True)
class Participant:
    speaker: Speaker
    since: datetime | None  # it is told nothing that was said before; None for a host who was there all along


class Group(Party):
    def __init__(
        self,
        call: Session,
        witnesses: Sequence[Witnessed],
        on_change: Callable[[], None],
        exists: Callable[[str], bool],
    ) -> None:
        """`exists` says whether there still is a persona with an id."""
        super().__init__(lambda: call.conversation, call.speaker)
        self.call = call
        self.moderator = Moderator(call, self._everyone, witnesses)
        self._exists = exists
        self._solo = call.party
        self._on_change = on_change
        self._present: dict[Conversation, Participant] = {}  # the host first; empty while there is no guest
        self._addressed = self._speaking = call.conversation
        self._shown: GroupChanged | None = None
        self._shared: dict[str, tuple[Conversation, Message]] = {}  # by id: whose it is, and as it was last copied

    @property
    def guests(self) -> list[Conversation]:
        return list(self._present)[1:]

    def join(self, guest: Conversation, greet: bool) -> None:
        if guest in self._present or guest is self.call.conversation or not self._exists(guest.profile().persona.id):
            return
        if len(self.guests) >= MAX_GUESTS:
            raise VoiceAgentError(f"A call has room for {MAX_GUESTS} guests. Let one go first.", "conflict")
        if not self._present:
            self._addressed = self._speaking = self.call.conversation
            self._add(self.call.conversation, Participant(self.call.speaker, None))
            self.call.party = self

        speaker = self.call.speaker_for(lambda: guest.profile().own_voices)
        self._add(guest, Participant(speaker, guest.profile().now()))
        guest.listeners.append(self._pass_on)
        self._changed()
        self.call.spawn(self._welcome(guest, speaker) if greet else speaker.warm())

    def leave(self, guest: Conversation) -> None:
        if self.call.reply and self.call.reply.exchange.conversation is guest and guest is not self.call.conversation:
            self.call.interrupt()
        self._part_with(guest)
        self._changed()

    def drop_deleted(self) -> None:
        for guest in self.guests:
            if not self._exists(guest.profile().persona.id):
                self.leave(guest)

    def close(self) -> None:
        for guest in self.guests:
            self._part_with(guest)

    def profile(self) -> Profile:
        """The host's, with the guests' names to listen for, and both languages if both are spoken here."""
        host, *guests = (each.profile() for each in self._present)
        language = host.language if all(each.language == host.language for each in guests) else "auto"
        hint = floor.name_hint([each.persona for each in (host, *guests)], host.usual_language)
        return replace(host, language=language, expected_names=(*host.expected_names, hint))

    def admit(self, text: str, gate: WakeGate) -> str:
        """Any of their names wakes a dozing call. It stays in the words, since it says who is to answer."""
        named = called(text, list(self._present)) if gate.by_name else []
        if not named or (named == [self._addressed] == [self.call.conversation]):
            return gate.admit(text)
        if not gate.dozing:
            return text
        match = wake_match(text, floor.names_of(named[0].profile().persona))
        return text.removeprefix(match.earlier).strip() if match else ""

    def addressee(self, text: str = "") -> Conversation:
        return self._asked(text)[0]

    def speaker(self, conversation: Conversation) -> Speaker:
        return self._present[conversation].speaker if conversation in self._present else self.call.speaker

    def opened(self, exchange: Exchange) -> None:
        exchange.last_filter = partial(self._own_lines, exchange)
        self._speaking = exchange.conversation
        self._show()

    def saved(self, exchange: Exchange) -> None:
        """Let the others hear it, as far as it has come."""
        if (speaker := exchange.conversation) not in self._present:
            return
        if not isinstance(exchange, Remark):
            self._addressed = speaker
        for message in (exchange.question, exchange.answer):
            if message and self._shared.get(message.id) != (speaker, message):
                self._shared[message.id] = (speaker, message)
                ids = [id.removeprefix(OVERHEARD) for id in exchange.removed]
                stale = [form for id in ids if self._shared.pop(id, None) for form in (id, OVERHEARD + id)]
                for hearer, each in self._present.items():
                    if hearer is not speaker and (each.since is None or message.time >= each.since):
                        self.call.spawn(_finish(_copy(message, hearer, stale)))

    def answered(self, exchange: Exchange, aloud: bool) -> None:
        """Nobody follows a skill, a refusal or a line that was said unasked."""
        chatted = exchange.answer and exchange.moment and not exchange.moment.script and not exchange.skill
        if exchange.question and chatted:
            self.moderator.follow(exchange, self._asked(exchange.text), aloud)

    def interrupted(self) -> None:
        self.moderator.hush()

    def host_changed(self) -> None:
        old, new = next(iter(self._present)), self.call.conversation
        if new in self._present:
            self._part_with(new)
        if self._present:
            self._remove(old)
            self._add(new, Participant(self.call.speaker, new.profile().now()))
            self._present = {new: self._present[new]} | self._present
        self._addressed = self._speaking = new
        self._changed()

    async def _welcome(self, guest: Conversation, speaker: Speaker) -> None:
        self.call.spawn(guest.warm())
        await speaker.warm()
        greeting = Remark(guest, "", Moment(script=hello(guest.profile())))
        await self.call.speak_up(lambda: greeting if guest in self.guests else None)

    def _asked(self, text: str) -> list[Conversation]:
        """Who is to answer, in order."""
        present = self._everyone()
        first = self._addressed if self._addressed in present else self.call.conversation
        others = [each for each in present if each is not first]
        return called(text, present) or [first, *(others if floor.to_everyone(text) else ())]

    def _everyone(self) -> list[Conversation]:
        """Without a guest who has just been deleted, and has yet to be dropped."""
        host = self.call.conversation
        return [each for each in self._present if each is host or self._exists(each.profile().persona.id)]

    def _own_lines(self, exchange: Exchange) -> OwnLines:
        own, profile = exchange.conversation, exchange.profile
        others = [name for each in self._present if each is not own for name in floor.names_of(each.profile().persona)]
        lines = [m.text for by, m in self._shared.values() if by is not own and m.role == "assistant"]
        return OwnLines(
            floor.names_of(profile.persona),
            [*others, "User", "用户", profile.user_name or ""],
            [*lines[-_LINES_COMPARED:], exchange.text],
            loosely=isinstance(exchange, Remark),
            owed=not isinstance(exchange, Remark) or exchange.owed,
        )

    def _add(self, conversation: Conversation, participant: Participant) -> None:
        self._present[conversation] = participant
        conversation.prompt.informants.append(self._inform)
        conversation.listeners.append(self._remove_copies)

    def _remove(self, conversation: Conversation) -> None:
        del self._present[conversation]
        conversation.prompt.informants.remove(self._inform)
        conversation.listeners.remove(self._remove_copies)

    def _part_with(self, guest: Conversation) -> None:
        self._remove(guest)
        guest.listeners.remove(self._pass_on)
        if not self.guests:
            self._remove(next(iter(self._present)))
            self._shared.clear()
            self.moderator.hush()
            self.call.party = self._solo
        self._addressed, self._speaking = (
            each if each in self._present else self.call.conversation for each in (self._addressed, self._speaking)
        )

    def _changed(self) -> None:
        self._show()
        self._on_change()

    def _show(self) -> None:
        ids = tuple(each.profile().persona.id for each in self.guests)
        if (shown := GroupChanged(ids, self._speaking.profile().persona.id)) != self._shown:
            self._shown = shown
            self.call.emit(shown)

    async def _inform(self, _user: str, persona: Persona, _text: str, _budget: int) -> Sequence[str]:
        profiles = {profile.persona.id: profile for profile in (each.profile() for each in self._present)}
        own = profiles.pop(persona.id, None)
        return [company_note(own, [each.persona for each in profiles.values()])] if own and profiles else []

    def _pass_on(self, event: Event) -> None:
        """A guest's messages reach the client as the host's copies, so one written in private does not."""
        if isinstance(event, Notice | StatusChanged):
            self.call.emit(event)

    def _remove_copies(self, event: Event) -> None:
        """What one of them forgets of this call goes for all."""
        if isinstance(event, MessageRemoved) and (id := event.id.removeprefix(OVERHEARD)) in self._shared:
            del self._shared[id]
            for each in self._present:
                self.call.spawn(_forget(each, [id, OVERHEARD + id]))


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
