"""From sound to words: voice activity, recognition, and the signs that a turn is over."""

import numpy as np
from numpy.typing import NDArray

RATE = 16_000
Samples = NDArray[np.float32]
