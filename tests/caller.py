"""A WebRTC caller on loopback, for tests and benchmarks."""

import asyncio
import json
import time
from contextlib import suppress

import numpy as np
from aiortc import RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError

from tests.support import until
from tts.audio import RATE
from voice_agent.transport.audio_out import PacedTrack
from voice_agent.transport.ice import IceConfig

AUDIBLE = 0.01  # RMS


class Caller:
    """`http` is an httpx client for the server. `edit` may rewrite the offer's SDP; `offer` adds to its body."""

    def __init__(self, http, edit=lambda sdp: sdp, video=False, ready=True, **offer):
        IceConfig(["127.0.0.1"]).apply()
        self.events = []
        self.frames = []  # (arrival time, samples)
        self._http, self._edit, self._ready, self._offer = http, edit, ready, offer
        self._to_say = np.zeros(0, np.float32)
        self._listening = []
        self.peer = RTCPeerConnection(RTCConfiguration(iceServers=[]))
        self.peer.addTrack(PacedTrack(self._microphone))
        if video:
            self.peer.addTransceiver("video")
        self.channel = self.peer.createDataChannel("chat")
        self.channel.on("message", lambda text: self.events.append(json.loads(text)))
        self.peer.on("track", lambda track: self._listening.append(asyncio.create_task(self._listen(track))))

    async def __aenter__(self):
        await self.peer.setLocalDescription()
        body = {"sdp": self._edit(self.peer.localDescription.sdp), "type": "offer"} | self._offer
        answer = (await self._http.post("/api/offer", json=body)).raise_for_status().json()
        self.pc_id = answer["pc_id"]
        await self.peer.setRemoteDescription(RTCSessionDescription(answer["sdp"], answer["type"]))
        await until(lambda: self.channel.readyState == "open")
        if self._ready:
            self.send("client-ready", {"version": "2.1.0"})
            await self.expect("bot-ready")
        return self

    async def __aexit__(self, *_):
        await self.peer.close()
        for task in self._listening:
            task.cancel()
        await asyncio.gather(*self._listening, return_exceptions=True)

    def send(self, kind, data=None, id="1"):
        self.channel.send(json.dumps({"label": "rtvi-ai", "type": kind, "id": id, "data": data}))

    def play(self, samples):
        self._to_say = np.concatenate([self._to_say, samples])

    def received(self, kind, **fields):
        """The data of the messages of this RTVI type, or of this type of `server-message`."""
        found = []
        for event in self.events:
            data = event.get("data") or {}
            if kind in (event["type"], data.get("type")) and fields.items() <= data.items():
                found.append(data)
        return found

    async def expect(self, kind, count=1, **fields):
        await until(lambda: len(self.received(kind, **fields)) >= count)
        return self.received(kind, **fields)[count - 1]

    def audible_since(self, moment=0):
        return [at for at, samples in self.frames if at > moment and np.sqrt(np.mean(samples**2)) > AUDIBLE]

    def recording(self, since=0):
        return np.concatenate([samples for at, samples in self.frames if at > since])

    def _microphone(self, count):
        head, self._to_say = self._to_say[:count], self._to_say[count:]
        return np.pad(head, (0, count - len(head)))

    async def _listen(self, track):
        with suppress(MediaStreamError):
            while track.kind == "audio":
                frame = await track.recv()
                assert frame.sample_rate == RATE
                self.frames.append(
                    (time.monotonic(), frame.to_ndarray().reshape(-1, 2).mean(1, dtype=np.float32) / 32768)
                )
