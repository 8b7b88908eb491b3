"""Speech to test with, made by a Piper voice other than the persona's, and an ear for what comes back."""

import re
from functools import cache

import numpy as np
import soxr

from tests.support import MODELS_DIR, unavailable
from tts.audio import Audio
from voice_agent.model_store import ModelError, ModelStore


def model(name):
    try:
        return ModelStore(MODELS_DIR).fetch(name)
    except ModelError as error:
        unavailable(str(error))


@cache
def _voice(name):
    from piper import PiperVoice

    return PiperVoice.load(model(name))


@cache
def whisper():
    from voice_agent.asr.whisper import Whisper

    return Whisper(model("whisper-base"))


@cache
def spoken(text, rate, pace=None, voice="en_US-john-medium"):
    """Float32 samples, the same on every run."""
    from piper import SynthesisConfig

    config = SynthesisConfig(length_scale=pace and 1 / pace, noise_scale=0, noise_w_scale=0, volume=0.5)
    chunks = list(_voice(voice).synthesize(text, config))
    return soxr.resample(np.concatenate([chunk.audio_float_array for chunk in chunks]), chunks[0].sample_rate, rate)


def write_wav(path, samples, rate):
    path.write_bytes(Audio(np.asarray(samples, np.float32), rate).wav())
    return path


def transcribe(samples, rate):
    """Up to 30 s of English."""
    return whisper().transcribe(soxr.resample(np.asarray(samples, np.float32), rate, 16_000), "en").text


def share_heard(said, heard):
    """The share of the distinct words said that are among those heard."""
    said, heard = (set(re.findall(r"[a-z']+", text.lower())) for text in (said, heard))
    return len(said & heard) / max(1, len(said))
