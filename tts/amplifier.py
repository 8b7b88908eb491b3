"""Making speech softer or louder, without clipping."""

import numpy as np

from tts.audio import RATE, Samples, silence

CEILING = 0.99
_FRAME = RATE // 200  # 5 ms
# Frames over which the gain goes down before a peak, and up after it. Any faster would distort a low voice.
_REACH = 2


class Amplifier:
    """For one clause. Where `gain` would clip a peak, it is turned down around that peak, so waves keep their shape."""

    def __init__(self, gain: float) -> None:
        self._gain = gain
        self._held = silence(0)
        self._peaks = np.zeros(2 * _REACH + 1, np.float32)  # of the frames that were given out last

    def feed(self, samples: Samples, *, last: bool = False) -> Samples:
        """Above a gain of 1 it holds back 30 ms, to see peaks coming, until `last`."""
        if self._gain <= 1:
            return samples * np.float32(self._gain)
        samples, margin = np.concatenate([self._held, samples]), len(self._peaks)
        whole = np.pad(samples, (0, -len(samples) % _FRAME + margin * _FRAME)) if last else samples
        peaks = np.abs(whole[: len(whole) // _FRAME * _FRAME]).reshape(-1, _FRAME).max(axis=1)
        if (ready := len(peaks) - margin) <= 0:
            self._held = samples
            return silence(0)
        peaks = np.concatenate([self._peaks, peaks])
        allowed = np.minimum(self._gain, CEILING / np.maximum(peaks, 1e-6))
        # At each edge between frames: the mean of several gains, each of which is safe for the frames on both sides.
        least = np.lib.stride_tricks.sliding_window_view(allowed, margin + 1).min(axis=1)
        edges = np.convolve(least, np.full(margin, 1 / margin), "valid")
        out, self._held = np.split(samples, [ready * _FRAME])
        self._peaks = peaks[ready : ready + margin]
        gains = np.interp(np.arange(len(out)) / _FRAME, np.arange(len(edges)), edges)
        return np.asarray(out * gains, np.float32)
