"""From sound to words: voice activity, recognition, and the signs that a turn is over."""

import threading
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

RATE = 16_000
WINDOW_FRAMES = 3000  # Whisper's 30 s, in frames of its spectrogram
Samples = NDArray[np.float32]


class Abandonment(threading.Event):
    """Set when nobody waits for a transcript any more. `stop` ends a step that is too long to wait out."""

    stop: Callable[[], None] | None = None

    def set(self) -> None:
        super().set()
        if self.stop:
            self.stop()
