"""The persona's voice as ready-made Opus packets, which keeps a silent call cheap.

Given frames, aiortc measures each one's level in a Python loop and hands it to a thread to be encoded. The hand-over
costs more than the encoding, and silence needs neither.
"""

from typing import Any

import av
from aiortc import MediaStreamTrack
from aiortc.codecs.opus import OpusEncoder

from voice_agent.transport.tracks import PacedTrack

# Silent frames that are still encoded, for the last sound to die away in both codecs.
_TAIL_FRAMES = 25


class OpusTrack(MediaStreamTrack):
    kind = "audio"

    def __init__(self, source: PacedTrack) -> None:
        super().__init__()
        self._source = source
        self._encoder = OpusEncoder()
        self._silent_frames = 0
        self._payload = b""

    async def recv(self) -> "av.Packet[Any]":
        frame = await self._source.recv()
        pts, time_base = frame.pts, frame.time_base
        assert time_base
        self._silent_frames = 0 if frame.to_ndarray().any() else self._silent_frames + 1
        if self._silent_frames <= _TAIL_FRAMES:
            (self._payload,), _ = self._encoder.encode(frame)
        packet = av.Packet(self._payload)
        packet.pts, packet.time_base = pts, time_base
        return packet
