"""Samples, and the few operations on them that every engine needs."""

import io
import wave
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RATE = 48_000
# RMS of speech, pauses left out: -20 dBFS leaves room for its peaks.
SPEECH_LEVEL = 0.1
# RMS, -60 dBFS. Anything quieter is silence.
SILENCE_LEVEL = 0.001

Samples = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono float32 samples from -1 to 1, and their rate in hertz."""

    samples: Samples
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def wav(self) -> bytes:
        """A complete 16-bit WAV file."""
        file = io.BytesIO()
        with wave.open(file, "wb") as writer:
            writer.setnchannels(1)
            writer.setsampwidth(2)
            writer.setframerate(self.rate)
            writer.writeframes(np.rint(np.clip(self.samples, -1, 1) * 32767).astype(np.int16).tobytes())
        return file.getvalue()


def silence(seconds: float, rate: int = RATE) -> Samples:
    return np.zeros(round(seconds * rate), np.float32)


def frame_levels(samples: Samples, frame: int) -> Samples:
    """The RMS of each whole run of `frame` samples."""
    frames = samples[: len(samples) // frame * frame].reshape(-1, frame)
    levels: Samples = np.sqrt(np.einsum("ij,ij->i", frames, frames) / np.float32(frame))
    return levels


def fade_in(samples: Samples, length: int) -> Samples:
    faded = samples.copy()
    length = min(length, len(faded))
    faded[:length] *= np.linspace(0, 1, length, endpoint=False, dtype=np.float32)
    return faded


def fade_out(samples: Samples, length: int) -> Samples:
    return fade_in(samples[::-1], length)[::-1].copy()
