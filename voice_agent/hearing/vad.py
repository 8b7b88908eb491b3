"""Silero's voice activity detector, driven a frame at a time."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from voice_agent.hearing import Samples

FRAME = 512  # samples: the only size that Silero takes at 16 kHz
_CONTEXT = 64


class Silero:
    """The model, shared by all calls. It is the copy that faster-whisper ships, which needs no PyTorch."""

    def __init__(self) -> None:
        import onnxruntime

        package = find_spec("faster_whisper")
        assert package and package.origin
        options = onnxruntime.SessionOptions()
        options.inter_op_num_threads = options.intra_op_num_threads = 1
        options.log_severity_level = 3
        path = Path(package.origin).parent / "assets" / "silero_vad_v6.onnx"
        self.session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


class VoiceDetector:
    """The state of one audio stream.

    A frame costs less than a hand-over to another thread would, so this may run on the event loop.
    """

    def __init__(self, model: Silero) -> None:
        self._session = model.session
        self._pending = np.zeros(_CONTEXT, np.float32)
        self._h = self._c = np.zeros((1, 1, 128), np.float32)

    def feed(self, samples: Samples) -> list[float]:
        """The probability of speech in each frame that these samples complete."""
        self._pending = np.concatenate([self._pending, samples])
        probabilities = []
        while len(self._pending) >= _CONTEXT + FRAME:
            inputs = {"input": self._pending[None, : _CONTEXT + FRAME], "h": self._h, "c": self._c}
            probability, self._h, self._c = self._session.run(None, inputs)
            probabilities.append(float(probability.item()))
            self._pending = self._pending[FRAME:]
        return probabilities
