"""A call over WebRTC."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from aiortc import MediaStreamTrack, RTCConfiguration, RTCDataChannel, RTCPeerConnection, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError

from voice_agent.errors import VoiceAgentError
from voice_agent.transport.aiortc_internals import divert_packets, negotiated_codec
from voice_agent.transport.audio_in import Microphone
from voice_agent.transport.audio_out import OpusTrack, PacedTrack
from voice_agent.transport.base import Admission, Transport
from voice_agent.transport.controls import ClientState
from voice_agent.transport.ice import IceConfig, parse_candidate

# Without end-of-candidates, ICE never reports that a caller did not come.
CONNECT_DEADLINE_S = 30
# How long the last messages may take to leave before the connection closes under them.
_LINGER_S = 0.2
MAX_MEDIA_SECTIONS = 8


async def _drain(track: MediaStreamTrack) -> None:
    """aiortc queues without limit for a track that nobody reads, such as a client's camera."""
    with suppress(MediaStreamError):
        while True:
            await track.recv()


class Peer(Transport):
    def __init__(
        self,
        id: str,
        admission: Admission,
        client: ClientState,
        ice: IceConfig,
        on_connected: Callable[[Transport], None],
    ) -> None:
        self._ice = ice
        self._connection = RTCPeerConnection(RTCConfiguration(iceServers=ice.ice_servers()))
        self._channel: RTCDataChannel | None = None
        self._has_microphone = False
        super().__init__(id, admission, client, on_connected)
        self._microphone = Microphone(self.call.hear)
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
            transceiver = next(each for each in connection.getTransceivers() if each.kind == "audio")
            if transceiver.sender.track is None:
                divert_packets(transceiver.receiver, self._microphone)
                voice = PacedTrack(self.call.speak)
                connection.addTrack(OpusTrack(voice) if negotiated_codec(transceiver) == "opus" else voice)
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

    def _begin(self) -> None:
        self._spawn(self._end_if_unconnected())

    def _send(self, text: str) -> None:
        if channel := self._open_channel():
            channel.send(text)

    async def _hang_up(self) -> None:
        if self._open_channel():
            await asyncio.sleep(_LINGER_S)
        await self._connection.close()

    def _open_channel(self) -> RTCDataChannel | None:
        """A channel still says that it is open when the connection under it has been lost."""
        channel = self._channel
        usable = channel and channel.readyState == "open" and channel.transport.transport.state == "connected"
        return channel if usable else None

    def _on_state(self) -> None:
        if self._connection.connectionState == "connected":
            self._connect()
        elif self._connection.connectionState in ("failed", "closed"):
            self.ended.set()

    def _on_track(self, track: MediaStreamTrack) -> None:
        if track.kind == "audio" and not self._has_microphone:
            self._has_microphone = True
            self._spawn(self._microphone.listen())
        else:
            self._spawn(_drain(track))

    def _on_channel(self, channel: RTCDataChannel) -> None:
        if self._channel is None:
            self._channel = channel
            channel.on("message", self._on_message)
            channel.on("close", self.ended.set)

    async def _end_if_unconnected(self) -> None:
        await asyncio.sleep(CONNECT_DEADLINE_S)
        if not self.connected:
            self.ended.set()
