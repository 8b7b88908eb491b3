"""The open calls, and the rule that a user has one."""

import asyncio
import uuid
from dataclasses import replace

from voice_agent.conversation.call import Call, CallFactory
from voice_agent.errors import VoiceAgentError
from voice_agent.transport.controls import ClientState
from voice_agent.transport.ice import IceConfig
from voice_agent.transport.peer import Peer

MAX_CONNECTIONS = 64


class Switchboard:
    def __init__(self, ice: IceConfig) -> None:
        self.ice = ice
        ice.apply()
        self._peers: dict[Peer, asyncio.Task[None]] = {}  # oldest first
        self._clients: dict[str, ClientState] = {}  # of recent connections too, which may be restarted

    async def answer(
        self, sdp: str, open_call: CallFactory, pc_id: str | None = None, restart: bool = False, greet: bool = True
    ) -> tuple[str, str]:
        """The connection's id, and the answer."""
        existing = self._find(pc_id)
        if existing and not restart:
            return existing.id, await existing.answer(sdp)
        if len(self._peers) >= MAX_CONNECTIONS:
            raise VoiceAgentError(f"There are already {MAX_CONNECTIONS} open connections.", "not_ready")
        known = self._clients.get(pc_id or "")
        client = replace(known) if known else ClientState()
        peer = Peer(pc_id if pc_id and known else uuid.uuid4().hex, self.ice, open_call, client, greet, self._take_over)
        try:
            answer = await peer.answer(sdp)
        except BaseException:
            await peer.close()
            raise
        if existing:
            existing.ended.set()
        self._clients.pop(peer.id, None)
        self._clients = dict(list(self._clients.items())[-MAX_CONNECTIONS:]) | {peer.id: client}
        self._peers[peer] = asyncio.create_task(peer.run())
        self._peers[peer].add_done_callback(lambda _: self._peers.pop(peer))
        return peer.id, answer

    def peer(self, pc_id: str) -> Peer:
        peer = self._find(pc_id)
        if peer is None:
            raise VoiceAgentError("There is no connection with that pc_id.", "not_found")
        return peer

    def calls(self) -> list[Call]:
        return [peer.call for peer in self._peers if peer.connected and not peer.ended.is_set()]

    async def close(self) -> None:
        for peer in self._peers:
            peer.ended.set()
        await asyncio.gather(*self._peers.values())

    def _find(self, pc_id: str | None) -> Peer | None:
        return next((peer for peer in self._peers if peer.id == pc_id and not peer.ended.is_set()), None)

    def _take_over(self, newcomer: Peer) -> None:
        """Only a call that has really connected ends another, so a stray offer harms nobody."""
        for peer in self._peers:
            same_user = peer.call.conversation.user == newcomer.call.conversation.user
            if peer is not newcomer and same_user and peer.connected and not peer.ended.is_set():
                peer.give_way()
