"""The open calls: how many there may be, whose each is, and the rule that a user has one."""

import asyncio
import uuid
from dataclasses import replace
from weakref import WeakSet

from starlette.websockets import WebSocket

from voice_agent.call.session import Session
from voice_agent.dialogue.events import Notice
from voice_agent.errors import VoiceAgentError
from voice_agent.storage.peers import BACK, LOST, Peers
from voice_agent.transport.base import Admission, Transport
from voice_agent.transport.controls import ClientState
from voice_agent.transport.ice import IceConfig
from voice_agent.transport.peer import Peer
from voice_agent.transport.websocket import WebSocketTransport

# How many connections, open or ended, a client may restart by their id.
_REMEMBERED = 1024
_DATABASE_LOST = "The connection to the database was lost. The call goes on, and answers again as soon as it is back."


class ConnectionManager:
    """`member` in its methods is the name of the member who asks. To them, another user's connection does not exist."""

    def __init__(self, ice: IceConfig, max_calls: int = 32) -> None:
        self.ice = ice
        self.max_calls = max_calls
        self.call_ended = asyncio.Event()  # for whoever clears it
        ice.apply()
        self._transports: dict[Transport, asyncio.Task[None]] = {}  # oldest first
        self._answering: set[Transport] = set()
        self._clients: dict[str, tuple[str, ClientState]] = {}  # by id: the user, and what their client has said
        self._peers = Peers(None)
        self._announced: WeakSet[Transport] = WeakSet()  # those that every server has heard of

    def share_users(self, peers: Peers) -> None:
        """From now on a user has one call among all the servers, and calls are told if the database goes."""
        self._peers = peers
        peers.on("call", self._give_way, own=True)
        peers.on(LOST, self._say_lost)
        peers.on(BACK, self._announce_all)

    async def answer(self, sdp: str, admission: Admission, pc_id: str | None = None) -> tuple[str, str]:
        """A new connection's id, and the answer. It takes the place of the one with that `pc_id`."""
        member = admission.user if admission.is_members else None
        existing = self.peer(pc_id, member)
        mine = self._transports_of(admission.user)
        # An offer that may replace a call needs no place of its own. A member cannot hold more places by offering.
        self._check_room(sparing=mine if member else mine[:1])
        user, known = self._clients.get(pc_id or "", (None, None))
        if pc_id and known and member in (None, user):
            peer = Peer(pc_id, admission, replace(known), self.ice, self._take_over)
        else:
            peer = Peer(uuid.uuid4().hex, admission, ClientState(), self.ice, self._take_over)
        self._answering.add(peer)
        try:
            answer = await peer.answer(sdp)
        except BaseException:
            await peer.close()
            raise
        finally:
            self._answering.discard(peer)
        if existing:
            existing.ended.set()
        if member:
            self._drop_unconnected(member)
        self._clients.pop(peer.id, None)
        self._clients = dict(list(self._clients.items())[-_REMEMBERED:]) | {peer.id: (admission.user, peer.client)}
        self._run(peer)
        return peer.id, answer

    async def carry(self, socket: WebSocket, admission: Admission) -> None:
        """Hold a call over a socket that has been accepted, until it ends."""
        self._check_room(sparing=self._transports_of(admission.user))
        self._drop_unconnected(admission.user)  # the attempt that the client has given up on
        await asyncio.shield(self._run(WebSocketTransport(uuid.uuid4().hex, admission, socket, self._take_over)))

    def peer(self, pc_id: str | None, member: str | None = None) -> Peer | None:
        transports = self._transports_of(member) if member else self._open()
        return next(
            (transport for transport in transports if isinstance(transport, Peer) and transport.id == pc_id), None
        )

    def calls(self) -> list[Session]:
        return [transport.call for transport in self._open() if transport.connected]

    def dismiss(self, member: str) -> None:
        for transport in self._transports_of(member):
            if transport.admission.is_members:
                transport.dismiss()

    async def close(self) -> None:
        for transport in self._transports:
            transport.ended.set()
        await asyncio.gather(*self._transports.values())

    def _open(self) -> list[Transport]:
        return [transport for transport in self._transports if not transport.ended.is_set()]

    def _transports_of(self, user: str) -> list[Transport]:
        return [transport for transport in self._open() if transport.admission.user == user]

    def _check_room(self, sparing: list[Transport]) -> None:
        if len(self._open()) + len(self._answering) - len(sparing) >= self.max_calls:
            raise VoiceAgentError(
                f"This server is holding as many calls as it may: {self.max_calls} (max_calls). Try again later.",
                "too_many_calls",
            )

    def _run(self, transport: Transport) -> asyncio.Task[None]:
        task = self._transports[transport] = asyncio.create_task(transport.run())
        task.add_done_callback(lambda _: self._transports.pop(transport))
        task.add_done_callback(lambda _: self.call_ended.set())
        return task

    def _drop_unconnected(self, user: str) -> None:
        for transport in self._transports_of(user):
            if isinstance(transport, Peer) and not transport.connected:
                transport.ended.set()

    def _take_over(self, newcomer: Transport) -> None:
        """Only a call that has really connected ends another, so a stray offer harms nobody."""
        for transport in self._transports_of(newcomer.admission.user):
            if transport is not newcomer and transport.connected:
                transport.supersede()
        self._peers.tell("call", user=newcomer.admission.user, id=newcomer.id)

    async def _give_way(self, user: str, id: str) -> None:
        """All servers hear of calls in one order, so of two that connect at once, exactly one goes on."""
        for transport in self._transports_of(user):
            if transport.id == id:
                self._announced.add(transport)
            elif transport in self._announced:
                transport.supersede()

    async def _say_lost(self) -> None:
        for transport in self._open():
            transport.call.emit(Notice("storage", _DATABASE_LOST))
            transport.database_away = True

    async def _announce_all(self) -> None:
        self._announced.clear()
        for transport in self._open():
            transport.database_away = False
            if transport.connected:
                self._peers.tell("call", user=transport.admission.user, id=transport.id)
