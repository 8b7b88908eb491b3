"""The persona's voice as ready-made Opus packets, which keeps a silent call cheap.

Given frames, aiortc measures each one's level in a Python loop and hands it to a thread to be encoded. The hand-over
costs more than the encoding, and silence needs neither.
"""

from typing import Any

import av
from aiortc import MediaStreamTrack

from tts.audio import RATE
from voice_agent.transport.tracks import TIME_BASE, PacedTrack, as_frame

# Silent frames that are still encoded, for the last sound to die away in both codecs.
_TAIL_FRAMES = 25
# One channel at this rate has more bits than each of aiortc's two, so the encoder need not search as hard (of 10).
_BIT_RATE, _EFFORT = 64_000, 1


class OpusTrack(MediaStreamTrack):
    kind = "audio"

    def __init__(self, source: PacedTrack) -> None:
        super().__init__()
        self._source = source
        codec = self._codec = av.CodecContext.create("libopus", "w")
        codec.format, codec.layout, codec.sample_rate, codec.bit_rate = "s16", "mono", RATE, _BIT_RATE
        codec.options = {"application": "audio", "compression_level": str(_EFFORT)}
        self._silent_frames = 0
        self._packet: av.Packet[Any] = av.Packet()

    async def recv(self) -> "av.Packet[Any]":
        """A packet holds good only until the next is asked for."""
        samples, pts = await self._source.next_samples()
        self._silent_frames = 0 if samples @ samples else self._silent_frames + 1
        if self._silent_frames <= _TAIL_FRAMES:
            (self._packet,) = self._codec.encode(as_frame(samples, pts))
            self._packet.time_base = TIME_BASE
        self._packet.pts = pts
        return self._packet
