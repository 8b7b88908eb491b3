"""Speech for the wake benchmark: Piper voices for English, Kokoro's for Mandarin, in a little noise."""

import hashlib
from functools import cache

import numpy as np
import soxr

from tests import kokoro
from tests.speech import model
from voice_agent.asr import RATE

VOICES = {
    "en": [f"en_US-{name}-medium" for name in ("kristin", "john", "bryce", "norman", "ljspeech")],
    "zh": ["zf_xiaoxiao", "zm_yunxi", "zf_xiaoyi", "zm_yunyang"],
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


def clip(text, voice, cache_dir):
    file = cache_dir / f"{key_of(text, voice)}.npy"
    if not file.exists():
        speech = _by_piper(text, voice) if voice in VOICES["en"] else kokoro.spoken(text, RATE, voice)
        speech = speech * (0.5 / np.abs(speech).max())
        noise = np.random.default_rng(0).normal(0, speech.std() * 10 ** (NOISE_DB / 20), len(speech) + 2 * MARGIN)
        np.save(file, (np.pad(speech, MARGIN) + noise).astype(np.float32))
    return np.load(file)
