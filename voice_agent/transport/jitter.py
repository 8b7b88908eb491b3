"""A jitter buffer for a listener that has no playout clock.

aiortc's holds every packet for 80 ms. Recognition needs order but not rhythm, so this one hands a packet on the
moment it is next in line, and waits only when one is missing.
"""

from aiortc.jitterbuffer import JitterFrame
from aiortc.rtp import RtpPacket

# A missing packet is given up once this many later ones have come: 100 ms, at 20 ms each.
REORDER_DEPTH = 5
# A packet this far behind means that the sender restarted its numbering.
_RESTART = 100
_WRAP = 1 << 16


class ReorderBuffer:
    """Stands in for `aiortc.jitterbuffer.JitterBuffer` on an audio receiver, where a packet is a frame."""

    def __init__(self) -> None:
        self._next: int | None = None
        self._waiting: dict[int, JitterFrame] = {}

    def add(self, packet: RtpPacket, retransmitted: bool = False) -> tuple[bool, list[JitterFrame]]:
        number = packet.sequence_number
        behind = _WRAP if self._next is None else (self._next - number) % _WRAP
        if 0 < behind <= _RESTART:
            return False, []
        if self._next is None or _RESTART < behind < _WRAP // 2:
            self._next, self._waiting = number, {}
        self._waiting[number] = JitterFrame(packet.payload, packet.timestamp)
        if len(self._waiting) > REORDER_DEPTH:
            origin = self._next
            self._next = min(self._waiting, key=lambda waiting: (waiting - origin) % _WRAP)
        frames = []
        while frame := self._waiting.pop(self._next, None):
            self._next = (self._next + 1) % _WRAP
            if frame.data:  # an empty packet is padding, and would flush the decoder
                frames.append(frame)
        return False, frames
