"""From sound to words: voice activity, recognition, and the signs that a turn is over."""

import numpy as np
from numpy.typing import NDArray

RATE = 16_000
WINDOW_FRAMES = 3000  # Whisper's 30 s, in frames of its spectrogram
Samples = NDArray[np.float32]
