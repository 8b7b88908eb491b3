"""Stand-ins for the recognizer and the speaker, for tests that run a call on its sample clock."""

import asyncio
import math
from collections import deque

import numpy as np

from tts import audio
from tts.errors import VoiceError
from tts.pacing import Pacing
from voice_agent.asr.vad import FRAME
from voice_agent.asr.whisper import Transcript

WORD_SECONDS = 0.3


class LoudnessDetector:
    fading = False

    def __init__(self):
        self._pending = np.zeros(0, np.float32)

    def pass_over(self): ...

    def feed(self, samples, whispers=True):
        self._pending = np.concatenate([self._pending, samples])
        whole = len(self._pending) // FRAME * FRAME
        frames, self._pending = self._pending[:whole].reshape(-1, FRAME), self._pending[whole:]
        return [float(frame.mean() > 0.05) for frame in frames]


class FakeRecognizer:
    """Gives the queued transcripts in turn, and raises one that is an exception."""

    captions = True
    quick = False
    has_time = False  # so that no caption takes a transcript

    def __init__(self):
        self.transcripts = deque()
        self.lead_ins = []

    def detector(self):
        return LoudnessDetector()

    async def transcribe(self, samples, language, names, voice, before="", draft="", hasty=True):
        self.lead_ins.append(before)
        await asyncio.sleep(0)
        if isinstance(text := self.transcripts.popleft(), Exception):
            raise text
        return text if isinstance(text, Transcript) else Transcript(text, language)


class FakeSpeaker:
    """Speaks English only. Every sample of the nth clause has the value n / 100."""

    def __init__(self):
        self.pacing = Pacing(first_seconds=math.inf, min_seconds=0, max_seconds=30, speculate=True)
        self.voice = "fake"
        self.clauses = []
        self.openings = []  # their samples have the value 0.5
        self.failing = False
        self.working = asyncio.Event()
        self.working.set()

    async def warm(self):
        await self.working.wait()

    async def speak(self, clause):
        if clause.language != "en":
            raise VoiceError("No voice at hand can speak this language.", "no_voice")
        if self.failing:
            raise VoiceError("Piper failed.", "piper_failed")
        if clause.whole:
            self.openings.append(clause.text)
            yield np.full(round(WORD_SECONDS * audio.RATE), 0.5, np.float32)
            clause = await clause.written()
        self.clauses.append(clause)
        level = len(self.clauses) / 100
        await self.working.wait()
        yield np.full(round(len(clause.text.split()) * WORD_SECONDS * audio.RATE), level, np.float32)
