"""Recognition as the event loop sees it: one worker thread, and work that can be abandoned."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from voice_agent.errors import VoiceAgentError
from voice_agent.hearing import Samples
from voice_agent.hearing.recording import speech_pieces
from voice_agent.hearing.vad import Silero, VoiceDetector
from voice_agent.hearing.whisper import Transcript, Whisper
from voice_agent.language import join_text

# A caption's transcription may hold up the one that a turn waits for, so a slower model gives no live captions.
_QUICK_S = 0.5


class Recognizer:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="whisper")
        self._models: tuple[Silero, Whisper] | None = None
        self._waiting = 0
        self._recent: deque[float] = deque(maxlen=5)  # seconds that each took

    async def load(self, folder: Path) -> None:
        """Load and warm a model. The one in use goes on working until then, and stays if this fails."""
        self._models = await asyncio.to_thread(lambda: (Silero(), Whisper(folder)))

    @property
    def device(self) -> str:
        return self._loaded()[1].device

    @property
    def has_time(self) -> bool:
        """For a transcription that no turn depends on."""
        return not self._waiting and min(self._recent, default=0) < _QUICK_S

    def detector(self) -> VoiceDetector:
        return VoiceDetector(self._loaded()[0])

    async def transcribe(
        self, samples: Samples, language: str, names: Sequence[str], voice: float, before: str = "", hasty: bool = False
    ) -> Transcript:
        """One utterance of up to 30 s. Cancelling frees the worker as soon as the model allows."""
        abandoned = threading.Event()
        work = self._thread.submit(
            self._loaded()[1].transcribe, samples, language, names, voice, abandoned, before, hasty
        )
        began, alone = time.monotonic(), not self._waiting
        self._waiting += 1
        try:
            transcript = await asyncio.wrap_future(work)
            if alone:
                self._recent.append(time.monotonic() - began)
            return transcript
        except RuntimeError as error:
            raise VoiceAgentError(f"Speech recognition failed: {error}", "asr_failed") from error
        finally:
            self._waiting -= 1
            abandoned.set()

    async def transcribe_recording(self, samples: Samples, language: str, names: Sequence[str] = ()) -> Transcript:
        """A recording of any length. Under "auto", its language is the one with the most text."""
        pieces = await asyncio.to_thread(speech_pieces, samples, self.detector())
        parts = [await self.transcribe(piece, language, names, voice) for piece, voice in pieces]
        longest = max(parts, key=lambda part: len(part.text.encode()), default=Transcript("", language))
        return Transcript(join_text(part.text for part in parts), longest.language)

    async def close(self) -> None:
        await asyncio.to_thread(self._thread.shutdown, cancel_futures=True)

    def _loaded(self) -> tuple[Silero, Whisper]:
        if self._models is None:
            raise VoiceAgentError("The speech recognizer is still loading.", "not_ready")
        return self._models
