"""Speech for the wake benchmark: Piper voices for English, espeak-ng for Mandarin, in a little noise."""

import hashlib
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import soxr

from tests.speech import model
from tts.decode import decode_audio
from voice_agent.asr import RATE

VOICES = {
    "en": [f"en_US-{name}-medium" for name in ("kristin", "john", "bryce", "norman", "ljspeech")],
    "zh": ["cmn-latn-pinyin", "cmn-latn-pinyin+f2"],
}
NOISE_DB = -25  # against the speech
MARGIN = RATE * 3 // 10


def key_of(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@cache
def _piper(voice):
    from piper import PiperVoice

    return PiperVoice.load(model(voice))


def _by_piper(text, voice):
    """Without Piper's randomness, so that runs agree."""
    from piper import SynthesisConfig

    chunks = list(_piper(voice).synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0)))
    return soxr.resample(np.concatenate([chunk.audio_float_array for chunk in chunks]), chunks[0].sample_rate, RATE)


def _by_espeak(text, voice):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "speech.wav"
        subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", file, "--stdin"], input=text.encode(), check=True)
        return decode_audio(file, RATE, 30)


def clip(text, voice, cache_dir):
    file = cache_dir / f"{key_of(text, voice)}.npy"
    if not file.exists():
        speech = (_by_piper if voice in VOICES["en"] else _by_espeak)(text, voice)
        speech = speech * (0.5 / np.abs(speech).max())
        noise = np.random.default_rng(0).normal(0, speech.std() * 10 ** (NOISE_DB / 20), len(speech) + 2 * MARGIN)
        np.save(file, (np.pad(speech, MARGIN) + noise).astype(np.float32))
    return np.load(file)
