"""A caller cheap enough that twenty can share a machine with the server: it neither encodes nor decodes."""

import asyncio
import itertools
import time
from collections import deque
from fractions import Fraction

import av
import numpy as np
from aiortc import MediaStreamTrack

from tests.caller import Caller
from tts.audio import RATE

FRAME = RATE // 50
# Opus needs fewer bytes than this for silence, and more for sound.
_SILENT_BYTES = 30


def encoded(samples):
    """Packets as a browser would send them, with a room's hiss."""
    codec = av.CodecContext.create("libopus", "w")
    codec.bit_rate, codec.format, codec.layout, codec.sample_rate = 32_000, "flt", "mono", RATE
    samples = np.pad(samples, (0, -len(samples) % FRAME))
    samples = (samples + np.random.default_rng(0).normal(0, 0.0005, len(samples))).astype(np.float32)
    packets = []
    for piece in samples.reshape(-1, 1, FRAME):
        frame = av.AudioFrame.from_ndarray(piece, "flt", "mono")
        frame.sample_rate = RATE
        packets += map(bytes, codec.encode(frame))
    return packets


class _Microphone(MediaStreamTrack):
    kind = "audio"

    def __init__(self):
        super().__init__()
        self.waiting = deque()
        self.spoke_until = 0.0
        self._room = itertools.cycle(encoded(np.zeros(10 * FRAME)))
        self._sent = 0
        self._began = None

    async def recv(self):
        self._began = self._began or time.monotonic()
        await asyncio.sleep(self._began + self._sent / RATE - time.monotonic())
        if self.waiting:
            self.spoke_until = time.monotonic()
        packet = av.Packet(self.waiting.popleft() if self.waiting else next(self._room))
        packet.pts, packet.time_base = self._sent, Fraction(1, RATE)
        self._sent += FRAME
        return packet


class LightCaller(Caller):
    def __init__(self, http, user):
        super().__init__(http, requestData={"resume": True, "user": user})
        self.microphone = _Microphone()
        self.sounds = []  # when each packet with sound in it came
        (audio,) = self.peer.getTransceivers()
        audio.sender.replaceTrack(self.microphone)
        audio.receiver._RTCRtpReceiver__jitter_buffer = self

    def add(self, packet, retransmitted=False):
        if len(packet.payload) > _SILENT_BYTES:
            self.sounds.append(time.monotonic())
        return False, []

    async def say(self, packets):
        """Returns when the last of them left."""
        self.microphone.waiting += packets
        while self.microphone.waiting and self.peer.connectionState == "connected":  # noqa: ASYNC110
            await asyncio.sleep(len(self.microphone.waiting) * FRAME / RATE)
        return self.microphone.spoke_until

    def vanish(self):
        """Send nothing more, not even a goodbye, as when a phone loses its signal."""
        for protocol in self.peer.sctp.transport.transport._connection._protocols:
            protocol.transport.sendto = lambda *_: None
