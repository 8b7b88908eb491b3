"""Runs Piper voices on one worker thread."""

import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import soxr

from tts.audio import Audio, silence
from tts.catalog import Downloads, VoiceCatalog
from tts.clause import Clause, only_scripts, reads, scripts_of, speakable
from tts.errors import VoiceError
from tts.mixed import latin_runs
from tts.pacing import Pacing
from tts.spoken import spell_out
from tts.synthesizer import LATER_SECONDS, JobQueue
from tts.voice import PiperVoice

if TYPE_CHECKING:
    from tts.piper_model import PiperModel

# Each takes about 100 MB. Two let a conversation move between English and Mandarin.
MAX_LOADED, MAX_SPARE = 2, 6
_SENTENCE_PAUSE = 0.2
# Past its opening words, Piper needs a whole clause before it can go on, so the first one is kept short.
PACING = Pacing(first_seconds=1.8, min_seconds=0.0, max_seconds=7.0, speculate=True, opens=True)


class PiperEngine:
    def __init__(self, catalog: VoiceCatalog, worker: JobQueue) -> None:
        self.spare = 0  # further voices to keep loaded, for the guests of group calls
        self._downloads = Downloads(catalog)
        self._worker = worker
        # Touched only by the worker. The most recently used comes last.
        self._loaded: dict[Path, tuple[int, PiperModel]] = {}

    async def load(self, voice: PiperVoice) -> bool:
        """Whether it is new to memory, and so has yet to run."""
        path = await self._downloads.locate(voice.model, patient=True)

        def work() -> bool:
            _, before = self._loaded.get(path, (0, None))
            return self._load(path) is not before

        return await self._worker.run(work, time.monotonic() + LATER_SECONDS)

    async def stream(
        self,
        voice: PiperVoice,
        text: str,
        speed: float,
        *,
        patient: bool,
        first: bool = False,
        whole: Callable[[], Awaitable[str]] | None = None,
    ) -> AsyncGenerator[Audio, None]:
        """`first` is for a clause that somebody awaits in silence. Each piece is due when those before it end.

        `whole` is as in a `Clause`.
        """
        path = await self._downloads.locate(voice.model, patient=patient)
        due = time.monotonic() + (0 if first else LATER_SECONDS)
        model = await self._worker.run(lambda: self._load(path), due)
        # Imported by now, on the worker: it takes a moment that the event loop cannot spare.
        from tts.runtime import Inference

        async def made(pieces: Iterator[Audio]) -> Audio | None:
            nonlocal due
            audio: Audio | None = await self._worker.run(partial(next, pieces, None), due)
            due += audio.seconds if audio else 0
            return audio

        run, opening = Inference("Piper"), None
        try:
            if whole:
                opening = await self._worker.run(partial(model.open, text, speed, voice.speaker, run), due)
                while opening and (audio := await made(opening.pieces)):
                    yield audio
                text = await whole()
            for index, ids in enumerate(await self._worker.run(lambda: model.sentences(text), due)):
                pieces, pause = (
                    model.synthesize(ids, speed, voice.speaker, run, None if index else opening),
                    bool(index),
                )
                while audio := await made(pieces):
                    if pause:
                        pause = False
                        yield Audio(silence(_SENTENCE_PAUSE, audio.rate), audio.rate)
                    yield audio
        finally:
            run.abandon()

    async def close(self) -> None:
        await self._worker.close()
        self._loaded.clear()

    def _load(self, path: Path) -> "PiperModel":
        from tts.piper_model import PiperModel

        try:
            stamp = path.stat().st_mtime_ns
        except OSError as error:
            raise VoiceError(f"Cannot read the Piper model {path}: {error.strerror}.", "piper_failed") from error
        entry = self._loaded.pop(path, None)
        if entry is None or entry[0] != stamp:
            entry = (stamp, PiperModel(path))
        self._loaded[path] = entry
        while len(self._loaded) > MAX_LOADED + min(self.spare, MAX_SPARE):
            del self._loaded[next(iter(self._loaded))]
        return entry[1]


@dataclass(frozen=True)
class PiperSynthesizer:
    engine: PiperEngine
    voice: PiperVoice
    # The voice that says English words for one whose language has another script.
    english: Callable[[], PiperVoice | None] = lambda: None
    pacing: Pacing = PACING

    def reads(self, clause: Clause) -> bool:
        return reads(self.voice.language, clause)

    async def warm(self) -> None:
        if not await self.engine.load(self.voice):
            return
        # A digit is a word in every language.
        async for _ in self.engine.stream(self.voice, "1.", 1.0, patient=True):
            pass

    async def stream(self, clause: Clause, *, patient: bool) -> AsyncGenerator[Audio, None]:
        rate, first, speed = 0, clause.first, self.voice.speed * clause.pace
        if "LATIN" in scripts_of(self.voice.language):
            parts = [(self.voice, clause.text)]
        else:
            clause = await clause.written()
            english = self.english() or self.voice
            parts = [(english if latin else self.voice, text) for text, latin in latin_runs(clause.text)]

        async def whole() -> str:
            return _readable((await clause.written()).text, self.voice)

        for voice, written in parts:
            if speakable(text := _readable(written, voice)):
                rest = whole if clause.whole else None
                async with aclosing(
                    self.engine.stream(voice, text, speed, patient=patient, first=first, whole=rest)
                ) as stream:
                    async for audio in stream:
                        rate = rate or audio.rate
                        yield (
                            audio if audio.rate == rate else Audio(soxr.resample(audio.samples, audio.rate, rate), rate)
                        )
                first = False


def _readable(text: str, voice: PiperVoice) -> str:
    return only_scripts(spell_out(text, voice.language), scripts_of(voice.language))
