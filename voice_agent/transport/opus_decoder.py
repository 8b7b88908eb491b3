"""Opus packets to 16 kHz mono, with what was lost between them made up."""

from typing import cast

import av
import numpy as np
from aiortc.jitterbuffer import JitterFrame
from numpy.typing import NDArray

from voice_agent.asr import RATE, Samples

_OPUS_RATE = 48_000
_STEP = _OPUS_RATE // RATE
# The sound is thinned through this low-pass filter, which is 6 dB down at 7.6 kHz. FFmpeg's resampler would start
# threads for every call, which last until the garbage is collected.
_LOW_PASS = (np.sinc(np.arange(-48, 49) * 0.317) * 0.317 * np.hamming(97)).astype(np.float32)
# Every frame is a whole number of blocks. A block of output is this matrix times two blocks of input, which is far
# quicker than a convolution that is then thinned.
_BLOCK = 120
_THINNING = np.array([np.pad(_LOW_PASS, (24 + at, _BLOCK - 1 - at)) for at in range(0, _BLOCK, _STEP)]).T / 32768
_FROM_EARLIER, _FROM_LATER = np.ascontiguousarray(_THINNING, np.float32).reshape(2, _BLOCK, -1)
# In a packet's first byte, the bits that say how many frames follow.
_FRAME_COUNT = 0b11


def _pcm(frame: av.AudioFrame) -> NDArray[np.int16]:
    """Without the checks and the copy of `to_ndarray`."""
    return np.frombuffer(cast(bytes, frame.planes[0]), np.int16, frame.samples)


class OpusDecoder:
    def __init__(self) -> None:
        codec = self._codec = av.CodecContext.create("libopus", "r")
        codec.format, codec.layout, codec.sample_rate = "s16", "mono", _OPUS_RATE
        self._past = np.zeros(_BLOCK, np.float32)
        self._empty = b""

    def decode(self, packet: JitterFrame) -> Samples:
        samples = self._decode(packet.data)
        self._empty = bytes([packet.data[0] & ~_FRAME_COUNT])
        return samples

    def conceal(self, seconds: float) -> Samples:
        """Given a frame of no length, libopus carries the last sound on and fades it (RFC 6716, 3.2.1)."""
        count, samples = round(seconds * RATE), np.zeros(0, np.float32)
        while self._empty and len(samples) < count and len(piece := self._decode(self._empty)):
            samples = np.concatenate([samples, piece])
        return np.pad(samples[:count], (0, max(0, count - len(samples))))

    def _decode(self, data: bytes) -> Samples:
        frames = [_pcm(each) for each in self._codec.decode(av.Packet(data))]
        blocks = np.concatenate([self._past, *frames], dtype=np.float32).reshape(-1, _BLOCK)
        self._past = blocks[-1]
        thinned: Samples = (blocks[:-1] @ _FROM_EARLIER + blocks[1:] @ _FROM_LATER).reshape(-1)
        return thinned
