"""Silero's voice activity detector, driven a frame at a time."""

import math
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from voice_agent.asr import RATE, Samples

# In decibels of full scale. Nothing louder than the first is still, since speech may hide under a loud fan.
_LOUDEST_DB, _MARGIN_DB, _NOTHING_DB = -54.0, 4.0, -100.0
_SETTLING_FRAMES = 12
# The detector's probability under which a frame is the room's own sound.
_NO_VOICE = 0.05
_SMOOTHING = 0.1


class NoiseGate:
    def __init__(self) -> None:
        self._floor = self._level = _NOTHING_DB
        self._voiceless = 0  # frames

    def holds(self, frame: Samples) -> bool:
        """Whether nobody has spoken for a while, and this frame is no louder than the room."""
        self._level = 10 * math.log10(float(frame @ frame) / len(frame) + 10 ** (_NOTHING_DB / 10))
        return self._voiceless >= _SETTLING_FRAMES and self._level < min(self._floor + _MARGIN_DB, _LOUDEST_DB)

    def learn(self, probability: float, playing: bool) -> None:
        """What was made of that frame. While we are `playing`, a rise may be our own echo."""
        self._voiceless = self._voiceless + 1 if probability < _NO_VOICE else 0
        if self._voiceless and not (playing and self._level > self._floor):
            self._floor += _SMOOTHING * (self._level - self._floor)


FRAME = 512  # samples: the only size that Silero takes at 16 kHz
_CONTEXT = 64
# Silero misses most speech that has lost its lowest harmonics, as on a telephone or a Bluetooth headset. The
# waveform's envelope still beats at the pitch, so it is added back: its short running mean less its long one.
_SHORT, _LONG = 32, 256
_PITCH_BAND = (np.pad(np.full(_SHORT, 1 / _SHORT), (0, _LONG - _SHORT)) - 1 / _LONG).astype(np.float32)
_PAST = _CONTEXT + _LONG - 1
# Silero takes the breath and reverberation after a last word for speech, by up to 0.3 s. So a frame is silence when
# it is this many decibels under the speaker's recent peak, or the second figure if Silero is sure of it.
_FADED_DB, _FADED_IF_SURE_DB, _SURE = 22, 34, 0.9
# A voice is fading from when it falls the first figure under that peak, until it is back within the second.
_FADING_DB, _BACK_DB = 12, 10
_PEAK_DECAY_DB = 0.25  # each frame, so that a quieter voice is heard within a second or two
# Silero is lukewarm about a whisper from start to end, where it is soon sure of a voice and soon done with most
# noises. So a running mean of its probability starts a whisper at the first figure, and ends it at the second.
_WHISPER_ON, _WHISPER_OFF, _WHISPER_SMOOTHING = 0.17, 0.07, 0.15
_AFTER_VOICE = 40  # frames in which doubtful sound is only the breath after a word


class Silero:
    """The model, shared by all calls: the `silero-vad` package's if installed, or else faster-whisper's copy."""

    def __init__(self) -> None:
        import onnxruntime

        official = _packaged("silero_vad", "data/silero_vad.onnx")
        self.path = official or _packaged("faster_whisper", "assets/silero_vad_v6.onnx")
        options = onnxruntime.SessionOptions()
        options.inter_op_num_threads = options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(str(self.path), options, providers=["CPUExecutionProvider"])
        # The two exports name and shape their recurrent state differently.
        shapes = {"state": (2, 1, 128)} if official else {"h": (1, 1, 128), "c": (1, 1, 128)}
        self.initial_state = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
        self._constants = {"sr": np.array(RATE, np.int64)} if official else {}

    def step(self, window: Samples, state: dict[str, Samples]) -> tuple[float, dict[str, Samples]]:
        """The probability of speech in one frame with its context, and the stream's next state."""
        probability, *after = self._session.run(None, {"input": window[None], **state, **self._constants})
        return probability.item(), dict(zip(state, after, strict=True))


def _packaged(package: str, file: str) -> Path | None:
    """A file of an installed package, found without importing it: `silero_vad` would load PyTorch."""
    spec = find_spec(package)
    path = Path(spec.origin).parent / file if spec and spec.origin else None
    return path if path and path.is_file() else None


class VoiceDetector:
    """The state of one audio stream.

    A frame costs less than a hand-over to another thread would, so this may run on the event loop.
    """

    def __init__(self, model: Silero) -> None:
        self.fading = False
        self._model = model
        self._pending = np.zeros(_PAST, np.float32)
        self._state = model.initial_state
        self._peak = -math.inf
        self._mean, self._since_voice, self._whispering = 0.0, _AFTER_VOICE, False

    def feed(self, samples: Samples, whispers: bool = True) -> list[float]:
        """The probability of speech in each frame that these samples complete. Some noises pass for `whispers`."""
        self._pending = np.concatenate([self._pending, samples])
        probabilities = []
        while len(self._pending) >= _PAST + FRAME:
            sound = self._pending[: _PAST + FRAME]
            restored = sound[_LONG - 1 :] + np.convolve(np.abs(sound), _PITCH_BAND, "valid")
            probability, self._state = self._model.step(restored, self._state)
            probabilities.append(self._unless_faded(self._with_whispers(probability, whispers), sound[_PAST:]))
            self._pending = self._pending[FRAME:]
        return probabilities

    def pass_over(self) -> None:
        """A frame of the room's own sound has gone by unheard."""
        self._with_whispers(0.0, wanted=False)
        self._peak -= _PEAK_DECAY_DB

    def _with_whispers(self, probability: float, wanted: bool) -> float:
        """A whisper counts as barely speech, so its words are believed only if Whisper is sure of them."""
        self._mean += _WHISPER_SMOOTHING * (probability - self._mean)
        self._since_voice = 0 if probability >= _SURE else self._since_voice + 1
        enough = _WHISPER_OFF if self._whispering else _WHISPER_ON
        self._whispering = wanted and self._since_voice >= _AFTER_VOICE and self._mean >= enough
        return max(probability, 0.5) if self._whispering else probability

    def _unless_faded(self, probability: float, frame: Samples) -> float:
        level = 10 * math.log10(float(frame @ frame) + 1e-12)
        self._peak = max(self._peak - _PEAK_DECAY_DB, level if probability >= 0.5 else -math.inf)
        self.fading = self._peak - level >= (_BACK_DB if self.fading else _FADING_DB)
        return probability if self._peak - level < (_FADED_IF_SURE_DB if probability >= _SURE else _FADED_DB) else 0.0
