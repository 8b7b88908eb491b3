"""Letting guests into calls and out again, and keeping them between one connection and the next."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from voice_agent.call.group.group import Group
from voice_agent.call.group.moderator import Witnessed
from voice_agent.call.live import LiveCalls
from voice_agent.call.session import Session
from voice_agent.dialogue.conversation import Conversation
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.library import PersonaLibrary

# Guests wait this long for a call that has dropped.
WAIT_S = 600.0
# A persona can also be deleted by a command or in a file manager, so nothing tells of it.
LOOK_EVERY_S = 1.0


class Guests:
    """A call gets its `Group` when it is first given a guest."""

    def __init__(
        self,
        calls: LiveCalls,
        conversation: Callable[[str, str], Awaitable[Conversation]],
        witnesses: Sequence[Witnessed],
        keep_voices: Callable[[int], None],
        personas: PersonaLibrary,
    ) -> None:
        """`conversation` takes a user and a persona's name. `keep_voices` is told how many guests need a voice."""
        self._calls = calls
        self._conversation = conversation
        self._witnesses = witnesses
        self._keep_voices = keep_voices
        self._personas = personas
        self._groups: dict[Session, Group] = {}  # oldest first
        self._waiting: dict[str, tuple[float, Sequence[Conversation]]] = {}  # by user: since when, and who
        calls.on_add.append(self._take_up)

    def of(self, call: Session | None) -> list[str]:
        """The ids of its guests."""
        group = self._groups.get(call) if call else None
        return [each.profile().persona.id for each in group.guests] if group else []

    async def invite(self, call: Session, name: str) -> None:
        guest = await self._find(call, name)
        if guest is call.conversation:
            raise VoiceAgentError(f"{guest.profile().persona.name} is the host of this call.", "conflict")
        self._group(call).join(guest, greet=True)

    async def dismiss(self, call: Session, name: str) -> None:
        """One whose folder has gone can still be dismissed by its id."""
        group = self._groups.get(call)
        known = (each for each in (group.guests if group else ()) if each.profile().persona.id == name)
        guest = next(known, None) or await self._find(call, name)
        if guest is call.conversation:
            raise VoiceAgentError("The host cannot be dismissed. Change the persona, or end the call.", "conflict")
        if group and guest in group.guests:
            group.leave(guest)

    async def _find(self, call: Session, name: str) -> Conversation:
        conversation = await self._conversation(call.conversation.user, name)
        if not call.live:
            raise VoiceAgentError("Guests can join only a call that is under way.", "conflict")
        return conversation

    def _group(self, call: Session) -> Group:
        if call not in self._groups:
            self._groups[call] = Group(call, self._witnesses, self._count, self._exists)
            call.spawn(_watch(self._groups[call]))
            call.on_close.append(partial(self._hang_up, call))
        return self._groups[call]

    def _exists(self, id: str) -> bool:
        try:
            return self._personas.find(id).summary.id == id
        except VoiceAgentError:
            return False

    def _take_up(self, call: Session) -> None:
        """A resumed call gets the guests of the user's last one, which may not yet know that it has dropped."""
        user = call.conversation.user
        since, waiting = self._waiting.pop(user, (0, ()))
        earlier = [group.guests for other, group in self._groups.items() if other.conversation.user == user]
        if call.resumed:
            for guest in earlier[-1] if earlier else waiting if time.monotonic() - since < WAIT_S else ():
                self._group(call).join(guest, greet=False)

    def _hang_up(self, call: Session) -> None:
        group, user = self._groups.pop(call), call.conversation.user
        if group.guests and not self._calls.of(user):
            self._waiting[user] = (time.monotonic(), group.guests)
        group.close()
        self._count()

    def _count(self) -> None:
        self._keep_voices(len({id for call in self._groups for id in self.of(call)}))


async def _watch(group: Group) -> None:
    while True:
        await asyncio.sleep(LOOK_EVERY_S)
        group.drop_deleted()
