"""One peer connection, carrying one call."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from aiortc import MediaStreamTrack, RTCConfiguration, RTCDataChannel, RTCPeerConnection, RTCSessionDescription

from voice_agent.conversation.call import CallFactory
from voice_agent.conversation.events import Event, Replaced
from voice_agent.errors import VoiceAgentError
from voice_agent.transport import rtvi
from voice_agent.transport.controls import ClientState, control
from voice_agent.transport.ice import IceConfig, parse_candidate
from voice_agent.transport.jitter import ReorderBuffer
from voice_agent.transport.tracks import PacedTrack, drain, listen

log = logging.getLogger(__name__)

# Without end-of-candidates, ICE never reports that a caller did not come.
CONNECT_DEADLINE_S = 30
# How long the last messages may take to leave before the connection closes under them.
_FAREWELL_S = 0.2
MAX_PENDING_REQUESTS = 100
MAX_MEDIA_SECTIONS = 8


class Peer:
    def __init__(
        self,
        id: str,
        ice: IceConfig,
        open_call: CallFactory,
        client: ClientState,
        greet: bool,
        on_connected: Callable[["Peer"], None],
    ) -> None:
        self.id = id
        self.client = client
        self.connected = False
        self.ended = asyncio.Event()
        self._ice = ice
        self._greet = greet
        self._on_connected = on_connected
        self._connection = RTCPeerConnection(RTCConfiguration(iceServers=ice.ice_servers()))
        self._channel: RTCDataChannel | None = None
        self._requests: asyncio.Queue[rtvi.Request] = asyncio.Queue(MAX_PENDING_REQUESTS)
        self._tasks: list[asyncio.Task[None]] = []
        self._has_microphone = False
        self.call = open_call(self._emit)
        self._encoder = rtvi.Encoder(self.call.conversation.user)
        client.apply(self.call)
        self._connection.on("track", self._on_track)
        self._connection.on("datachannel", self._on_channel)
        self._connection.on("connectionstatechange", self._on_state)

    async def answer(self, sdp: str) -> str:
        """The answer to a first offer or a renegotiation."""
        connection = self._connection
        try:
            if "m=audio" not in sdp or sdp.count("\nm=") > MAX_MEDIA_SECTIONS:
                raise ValueError(f"it needs an audio section, and may have {MAX_MEDIA_SECTIONS} sections at most")
            await connection.setRemoteDescription(RTCSessionDescription(self._ice.without_unusable(sdp), "offer"))
            microphone = next(each for each in connection.getTransceivers() if each.kind == "audio")
            if microphone.sender.track is None:
                microphone.receiver._RTCRtpReceiver__jitter_buffer = ReorderBuffer()  # type: ignore[attr-defined]
                connection.addTrack(PacedTrack(self.call.speak))
            await connection.setLocalDescription(await connection.createAnswer())
        except Exception as error:  # aiortc's parser raises whatever it happens to hit
            cause = str(error)[:200] if isinstance(error, ValueError) else "it is not valid SDP"
            raise VoiceAgentError(f"The offer cannot be used: {cause}.", "bad_request") from error
        return connection.localDescription.sdp

    async def add_candidate(self, text: str, mid: str | None, index: int | None) -> None:
        if not text:
            return  # end-of-candidates, which would fail a call whose only candidates were mDNS names
        try:
            candidate = parse_candidate(text)
            candidate.sdpMid, candidate.sdpMLineIndex = mid, index
            if self._ice.admits(candidate):
                await self._connection.addIceCandidate(candidate)
        except ValueError as error:
            raise VoiceAgentError(f"The candidate cannot be used: {str(error)[:200]}.", "bad_request") from error

    def give_way(self) -> None:
        """A newer call of the same user has connected."""
        self._emit(Replaced())
        self._send(rtvi.PEER_LEFT)
        self.ended.set()

    async def run(self) -> None:
        """Last until the call ends, then stop everything."""
        self._spawn(self._serve_requests())
        self._spawn(self._end_if_unconnected())
        try:
            await self.ended.wait()
        finally:
            await self.close()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.call.close()
        if self._channel and self._channel.readyState == "open":
            await asyncio.sleep(_FAREWELL_S)
        await self._connection.close()

    def _on_state(self) -> None:
        if self._connection.connectionState == "connected":
            self.connected = True
            self._on_connected(self)
        elif self._connection.connectionState in ("failed", "closed"):
            self.ended.set()

    def _on_track(self, track: MediaStreamTrack) -> None:
        if track.kind == "audio" and not self._has_microphone:
            self._has_microphone = True
            self._spawn(listen(track, self.call.hear))
        else:
            self._spawn(drain(track))

    def _on_channel(self, channel: RTCDataChannel) -> None:
        if self._channel is None:
            self._channel = channel
            channel.on("message", self._on_message)
            channel.on("close", self.ended.set)

    def _on_message(self, raw: str | bytes) -> None:
        if request := rtvi.parse(raw):
            try:
                self._requests.put_nowait(request)
            except asyncio.QueueFull:
                self._send(rtvi.message("error-response", {"error": "Too many messages at once."}, request.id))

    async def _serve_requests(self) -> None:
        while True:
            request = await self._requests.get()
            try:
                await self._serve(request)
            except VoiceAgentError as error:
                self._send(rtvi.message("error-response", {"error": str(error)}, request.id))

    async def _serve(self, request: rtvi.Request) -> None:
        match request.body:
            case str(problem):
                raise VoiceAgentError(problem)
            case rtvi.ClientReady():
                self._send(rtvi.bot_ready(request.id))
                self.call.start(greet=self._greet and not self.client.ready)
                self.client.ready = True
            case rtvi.Disconnect():
                self.ended.set()
            case body:
                await control(self.call, self.client, body)
        if request.name:
            self._send(rtvi.message("server-response", {"t": request.name, "d": {}}, request.id))

    async def _end_if_unconnected(self) -> None:
        await asyncio.sleep(CONNECT_DEADLINE_S)
        if not self.connected:
            self.ended.set()

    def _emit(self, event: Event) -> None:
        for text in self._encoder.encode(event):
            self._send(text)

    def _send(self, text: str) -> None:
        if self._channel and self._channel.readyState == "open":
            self._channel.send(text)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        task.add_done_callback(self._end_on_failure)
        self._tasks.append(task)

    def _end_on_failure(self, task: asyncio.Task[None]) -> None:
        """A call that has gone deaf is worse than one that drops, since clients reconnect."""
        if not task.cancelled() and task.exception():
            log.error("A call failed", exc_info=task.exception())
            self.ended.set()
