"""What the tests of speech share: a call to listen to, and ways to measure what it says."""

from contextlib import asynccontextmanager
from functools import cache

import numpy as np

from tests.fakes.speech_server import now, tone
from tts.audio import RATE, Audio, frame_levels
from tts.clause import guess_language
from tts.clips import prepare_clip
from tts.speaker import Clause, Speaker
from voice_agent.voices.drafts import gpt_sovits_draft
from voice_agent.voices.library import VoiceLibrary

AMY, BOB, LAN = "en_US-amy-medium", "en_US-bob-medium", "zh_CN-lan-medium"
SENTENCE = "The rain has stopped at last."
LONG = "The rain has stopped at last over the hills, so we could walk down to the harbour before it gets dark."


def floats(samples):
    return samples.astype(np.float32) / 32768


def pitch(samples, rate=RATE):
    """To the nearest 10 Hz."""
    return round(np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples), -1)


def loudness(samples):
    """Decibels, pauses left out."""
    levels = frame_levels(samples, RATE // 100)
    return 10 * np.log10(np.mean(levels[levels > levels.max() / 10] ** 2))


@cache
def clip(hertz=220):
    return prepare_clip(Audio(floats(tone(4, 16_000, hertz)), 16_000).wav())


def add_voice(library, name, url, **settings):
    return library.add(gpt_sovits_draft(name, url, settings.pop("clip", clip()), "This is my voice.", **settings))


@asynccontextmanager
async def open_library(directory, piper, environ=None):
    library = VoiceLibrary(directory / "voices", piper.catalog, environ or {})
    try:
        yield library
    finally:
        await library.close()


class Call:
    """`arrivals` holds when each piece of the last clause came, and its length in seconds."""

    def __init__(self, library, *voices, strict=False):
        self.voices, self.notices, self.arrivals = list(voices), [], []
        self.speaker = Speaker(library, lambda: self.voices, self.notices.append, strict=strict)

    @property
    def codes(self):
        return [notice.code for notice in self.notices]

    def stream(self, text=SENTENCE, language=None, **options):
        return self.speaker.speak(Clause(text, language or guess_language(text), **options))

    async def say(self, text=SENTENCE, language=None, **options):
        self.arrivals, pieces = [], [np.zeros(0, np.float32)]
        async for samples in self.stream(text, language, **options):
            self.arrivals.append((now(), len(samples) / RATE))
            pieces.append(samples)
        return np.concatenate(pieces)

    def starved(self):
        """Seconds for which a player that began at once ran dry inside the last clause."""
        cursor, dry = self.arrivals[0][0], 0.0
        for time, seconds in self.arrivals:
            dry += max(0.0, time - cursor)
            cursor = max(cursor, time) + seconds
        return dry
