"""Runs Piper voices on one worker thread, and fetches catalogue voices when they are first needed."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from tts.audio import Audio, silence
from tts.clause import Clause, only_scripts, reads, scripts_of, speakable
from tts.errors import VoiceError, brief
from tts.money import spell_money
from tts.pacing import Pacing
from tts.voice import PiperVoice

if TYPE_CHECKING:
    from tts.piper_model import PiperModel

# Each takes about 100 MB. Two let a conversation move between English and Mandarin.
MAX_LOADED, MAX_SPARE = 2, 6
RETRY_DOWNLOAD_SECONDS = 300.0
# Long enough to learn that a download is refused, short enough not to hold up a turn.
DOWNLOAD_GRACE_SECONDS = 0.5
_SENTENCE_PAUSE = 0.2
# Past its opening words, Piper needs a whole clause before it can go on, so the first one is kept short.
PACING = Pacing(first_seconds=1.8, min_seconds=0.0, max_seconds=7.0, speculate=True, opens=True)
# A later clause is asked for while an earlier one plays, so it can give way to first clauses for this long.
_LATER_SECONDS = 1.0


T = TypeVar("T")


class JobQueue(Protocol):
    """One thread, which takes the job that is due soonest on the clock of `time.monotonic`."""

    async def run(self, job: Callable[[], T], due: float) -> T: ...

    async def close(self) -> None: ...


@dataclass(frozen=True)
class PiperCatalog:
    """The Piper voices on offer, by name. `fetch` blocks, downloads on first need and returns the .onnx file."""

    languages: Mapping[str, str]
    installed: Callable[[str], bool]
    fetch: Callable[[str], Path]


@dataclass
class _Fetch:
    path: Future[Path]
    started: float
    ended: float | None = None


class PiperEngine:
    def __init__(self, catalog: PiperCatalog, worker: JobQueue) -> None:
        self.spare = 0  # further voices to keep loaded, for the guests of group calls
        self._catalog = catalog
        self._worker = worker
        self._fetches: dict[str, _Fetch] = {}
        # Touched only by the worker. The most recently used comes last.
        self._loaded: dict[Path, tuple[int, PiperModel]] = {}

    async def _locate(self, model: str | Path, *, patient: bool) -> Path:
        if isinstance(model, Path):
            return model
        fetch = self._fetches.get(model)
        if fetch is None or self._is_stale(model, fetch, patient):
            fetch = self._fetches[model] = self._start_fetch(model)
        if not fetch.path.done():
            grace = max(0.0, fetch.started + DOWNLOAD_GRACE_SECONDS - time.monotonic())
            waiting = asyncio.wrap_future(fetch.path)
            try:
                await asyncio.wait([waiting], timeout=None if patient or self._catalog.installed(model) else grace)
            finally:
                if not waiting.cancel():
                    waiting.exception()
        if not fetch.path.done():
            raise VoiceError(f"The voice {model} is still being downloaded.", "voice_downloading")
        if error := fetch.path.exception():
            raise VoiceError(str(error), "voice_download_failed") from error
        return fetch.path.result()

    async def load(self, voice: PiperVoice) -> bool:
        """Whether it is new to memory, and so has yet to run."""
        path = await self._locate(voice.model, patient=True)

        def work() -> bool:
            _, before = self._loaded.get(path, (0, None))
            return self._load(path) is not before

        return await self._worker.run(work, time.monotonic() + _LATER_SECONDS)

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
        path = await self._locate(voice.model, patient=patient)
        due = time.monotonic() + (0 if first else _LATER_SECONDS)
        model = await self._worker.run(lambda: self._load(path), due)
        # Imported by now, on the worker: it takes a moment that the event loop cannot spare.
        from tts.piper_model import Inference

        async def made(pieces: Iterator[Audio]) -> Audio | None:
            nonlocal due
            audio: Audio | None = await self._worker.run(partial(next, pieces, None), due)
            due += audio.seconds if audio else 0
            return audio

        run, opening = Inference(), None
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

    def _is_stale(self, model: str, fetch: _Fetch, patient: bool) -> bool:
        if not fetch.path.done() or fetch.ended is None:
            return False
        if fetch.path.exception() is None:
            return not fetch.path.result().exists()
        return patient or time.monotonic() - fetch.ended > RETRY_DOWNLOAD_SECONDS or self._catalog.installed(model)

    def _start_fetch(self, model: str) -> _Fetch:
        fetch = _Fetch(Future(), time.monotonic())
        # A running future cannot be cancelled by one of its waiters.
        fetch.path.set_running_or_notify_cancel()

        def download() -> None:
            try:
                path = self._catalog.fetch(model)
            except Exception as error:
                fetch.ended = time.monotonic()
                plain = VoiceError(f"The voice {model} could not be fetched: {brief(error)}")
                fetch.path.set_exception(error if isinstance(error, VoiceError) else plain)
            else:
                fetch.ended = time.monotonic()
                fetch.path.set_result(path)

        # A daemon, so that a download never holds up the program's exit.
        threading.Thread(target=download, name="piper-fetch", daemon=True).start()
        return fetch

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
        async def whole() -> str:
            return self._readable((await clause.written()).text)

        if speakable(text := self._readable(clause.text)):
            speed, rest = self.voice.speed * clause.pace, whole if clause.whole else None
            async with aclosing(
                self.engine.stream(self.voice, text, speed, patient=patient, first=clause.first, whole=rest)
            ) as stream:
                async for audio in stream:
                    yield audio

    def _readable(self, text: str) -> str:
        return only_scripts(spell_money(text, self.voice.language), scripts_of(self.voice.language))
