"""One connection carrying one call, whatever it travels over: its RTVI messages, and its end."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from voice_agent.call.group.guests import Guests
from voice_agent.call.session import SessionFactory
from voice_agent.dialogue.events import Event, Notice, Replaced
from voice_agent.errors import VoiceAgentError
from voice_agent.transport import rtvi
from voice_agent.transport.controls import ClientState, control
from voice_agent.transport.limits import member_rate_limit, redacted

log = logging.getLogger(__name__)

MAX_PENDING_REQUESTS = 100
# Room for the longest typed message with every character escaped.
MAX_MESSAGE_BYTES = 65_536
# How soon a call ends once a command has revoked its member's token.
RECHECK_S = 1.0


@dataclass(frozen=True)
class Admission:
    """A call that has been let in."""

    user: str
    open_call: SessionFactory
    guests: Guests
    greet: bool = True
    still_member: Callable[[], Awaitable[bool]] | None = None  # the owner's calls have none

    @property
    def is_members(self) -> bool:
        return self.still_member is not None


class Transport(ABC):
    def __init__(
        self, id: str, admission: Admission, client: ClientState, on_connected: Callable[["Transport"], None]
    ) -> None:
        self.id = id
        self.admission = admission
        self.client = client
        self.connected = False
        self.database_away = False  # it has been told so, and is not told of each failure that follows from that
        self.ended = asyncio.Event()
        self._on_connected = on_connected
        self._requests: asyncio.Queue[rtvi.ClientMessage] = asyncio.Queue(MAX_PENDING_REQUESTS)
        self._rate_limit = member_rate_limit() if admission.is_members else None
        self._tasks: list[asyncio.Task[None]] = []
        self._encoder = rtvi.Encoder(admission.user)
        self.call = admission.open_call(self._emit)
        client.apply(self.call)

    def supersede(self) -> None:
        """A newer call of the same user has connected."""
        self._emit(Replaced())
        self._leave()

    def dismiss(self) -> None:
        """Its member's token no longer holds."""
        self._emit(Notice("unauthorized", "The owner of this server has withdrawn your link."))
        self._leave()

    async def run(self) -> None:
        """Last until the call ends, then stop everything."""
        self._spawn(self._serve_requests())
        if self.admission.still_member:
            self._spawn(self._end_when_revoked(self.admission.still_member))
        self._begin()
        try:
            await self.ended.wait()
        finally:
            await self.close()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.call.close()
        await self._hang_up()

    @abstractmethod
    def _begin(self) -> None:
        """Spawn what this kind of connection needs."""

    @abstractmethod
    def _send(self, text: str) -> None: ...

    @abstractmethod
    async def _hang_up(self) -> None:
        """Let the last messages leave, and close the connection."""

    def _connect(self) -> None:
        self.connected = True
        self._on_connected(self)

    def _leave(self) -> None:
        self.call.live = False  # closing takes a moment, in which nothing more may be routed to it
        self._send(rtvi.PEER_LEFT)
        self.ended.set()

    def _on_message(self, raw: str | bytes) -> None:
        if len(raw) > MAX_MESSAGE_BYTES:
            self._refuse(f"A message is limited to {MAX_MESSAGE_BYTES // 1024} KB.", None)
        elif request := rtvi.parse(raw):
            if self._requests.full() or (self._rate_limit and self._rate_limit.take()):
                self._refuse("Too many messages at once.", request.id, "rate_limited")
            else:
                self._requests.put_nowait(request)

    def _refuse(self, reason: str, id: str | int | None, code: str = "invalid") -> None:
        self._send(rtvi.message("error-response", {"error": reason, "code": code}, id))

    async def _serve_requests(self) -> None:
        while True:
            request = await self._requests.get()
            try:
                await self._serve(request)
            except VoiceAgentError as error:
                self._refuse(self._worded(error.code, str(error)), request.id, error.code)

    async def _serve(self, request: rtvi.ClientMessage) -> None:
        match request.body:
            case str(problem):
                raise VoiceAgentError(problem, "invalid")
            case rtvi.ClientReady():
                self._send(rtvi.bot_ready(request.id))
                self.call.start(greet=self.admission.greet and not self.client.ready)
                self.client.ready = True
            case rtvi.Disconnect():
                self.ended.set()
            case body:
                await control(self.call, self.client, body, self.admission.guests)
        if request.name:
            self._send(rtvi.message("server-response", {"t": request.name, "d": {}}, request.id))

    async def _end_when_revoked(self, still_member: Callable[[], Awaitable[bool]]) -> None:
        while await still_member():  # noqa: ASYNC110 (another process revokes it, so there is no event)
            await asyncio.sleep(RECHECK_S)
        self.dismiss()

    def _worded(self, code: str, text: str) -> str:
        return redacted(code, text) if self.admission.is_members else text

    def _emit(self, event: Event) -> None:
        self.client.follow(event)
        if isinstance(event, Notice):
            if self.database_away and event.code in ("storage", "memory"):
                return
            event = Notice(event.code, self._worded(event.code, event.text))
        for text in self._encoder.encode(event):
            self._send(text)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        task.add_done_callback(self._end_on_failure)
        self._tasks.append(task)

    def _end_on_failure(self, task: asyncio.Task[None]) -> None:
        """A call that has gone deaf is worse than one that drops, since clients reconnect."""
        if not task.cancelled() and task.exception():
            log.error("A call failed", exc_info=task.exception())
            self.ended.set()
