"""The conversations that this process has in memory, kept in step with what other servers store."""

import asyncio
from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.events import MessageRemoved, MessageSaved
from voice_agent.storage.peers import BACK, Peers

IDLE_S = 30 * 60.0
_LATEST = 10  # messages, among which one that another server has just stored is looked for


class HeldConversations(WeakValueDictionary[tuple[str, str], Conversation]):
    """By user and persona. An idle one leaves once nothing else refers to it, so there are never two of the same."""

    def __init__(self, peers: Peers) -> None:
        super().__init__()
        self._peers = peers
        self._timers: dict[tuple[str, str], asyncio.TimerHandle] = {}
        peers.on("message", self._stored_elsewhere)
        peers.on("skill state", self._skill_state)
        peers.on(BACK, self._resume_all)

    def use(self, key: tuple[str, str]) -> Conversation:
        """It stays for `IDLE_S`, and for as long as somebody listens to it."""
        conversation = self[key]
        conversation.skills.elsewhere = lambda id: self._peers.ask("skill state", user=key[0], persona=key[1], id=id)
        if timer := self._timers.get(key):
            timer.cancel()
        self._timers[key] = asyncio.get_running_loop().call_later(IDLE_S, self._expire, key, conversation)
        return conversation

    def _expire(self, key: tuple[str, str], conversation: Conversation) -> None:
        del self._timers[key]
        if conversation.listeners:
            self.use(key)

    async def _stored_elsewhere(self, user: str, persona: str, id: str, removed: Sequence[str]) -> None:
        if (conversation := self.get((user, persona))) is None:
            return
        before, messages = conversation.latest, await conversation.log.latest(_LATEST)
        if messages and conversation.latest is before:
            conversation.latest = messages[-1]
        for gone in removed:
            conversation.publish(MessageRemoved(gone))
        for message in (each for each in messages if each.id == id):
            conversation.publish(MessageSaved(message))

    async def _skill_state(self, user: str, persona: str, id: str) -> dict[str, Any] | None:
        conversation = self.get((user, persona))
        return conversation.skills.after(id) if conversation else None

    async def _resume_all(self) -> None:
        for conversation in list(self.values()):
            await conversation.resume()
