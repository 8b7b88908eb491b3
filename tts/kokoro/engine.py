"""Runs Kokoro on one worker thread. All its voices share one model, which is loaded when the first of them speaks."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from tts.audio import Audio, silence
from tts.catalog import Downloads, VoiceCatalog
from tts.clause import Clause, pause_after, reads, sample_sentence, scripts_of
from tts.errors import VoiceError
from tts.pacing import Pacing
from tts.spoken import spell_out
from tts.synthesizer import LATER_SECONDS, JobQueue
from tts.voice import KokoroVoice

if TYPE_CHECKING:
    from tts.kokoro.model import KokoroModel, Style

MODEL = "kokoro-82m"
# By the first letter of a voice's name. b is British English.
LANGUAGES = dict(zip("abefhijpz", ("en", "en", "es", "fr", "hi", "it", "ja", "pt", "zh"), strict=True))
# Only the front's work, a seventh of the whole, grows with the first clause. So it is seldom cut between words, which
# would be heard.
PACING = Pacing(first_seconds=2.5, min_seconds=0.0, max_seconds=7.0, speculate=True)
_MAX_STYLES = 16


class KokoroEngine:
    def __init__(self, catalog: VoiceCatalog, worker: JobQueue) -> None:
        self._downloads = Downloads(catalog)
        self._worker = worker
        # Touched only by the worker. The most recently used style comes last.
        self._model: KokoroModel | None = None
        self._styles: dict[object, Style] = {}

    async def warm(self, voice: KokoroVoice) -> None:
        due = time.monotonic() + LATER_SECONDS
        model, style, _ = await self._read(voice, sample_sentence(voice.language), voice.language, due, patient=True)
        from tts.runtime import Inference

        run = Inference("Kokoro")
        steps = model.prepare(style, run)
        try:
            while await self._worker.run(partial(next, steps, True), time.monotonic() + LATER_SECONDS) is None:
                pass
        finally:
            run.abandon()

    async def stream(self, voice: KokoroVoice, clause: Clause, *, patient: bool) -> AsyncGenerator[Audio, None]:
        """Each piece is due when those before it end."""
        due = time.monotonic() + (0 if clause.first else LATER_SECONDS)
        language = "en" if _borrows_english(voice, clause) else voice.language
        model, style, sentences = await self._read(voice, clause.text, language, due, patient=patient)
        # Imported by now, on the worker: it takes a moment that the event loop cannot spare.
        from tts.runtime import Inference

        run, pause = Inference("Kokoro"), 0.0
        try:
            for sentence in sentences:
                pieces = model.synthesize(sentence, style, voice.speed * clause.pace, run)
                while audio := await self._worker.run(partial(next, pieces, None), due):
                    if pause:
                        yield Audio(silence(pause, audio.rate), audio.rate)
                    due, pause = due + pause + audio.seconds, 0.0
                    yield audio
                pause = pause_after(sentence)
        finally:
            run.abandon()

    async def close(self) -> None:
        await self._worker.close()
        self._model = None

    async def _read(
        self, voice: KokoroVoice, text: str, language: str, due: float, *, patient: bool
    ) -> tuple["KokoroModel", "Style", list[str]]:
        if language == "ja" and not find_spec("pyopenjtalk"):
            message = "Japanese speech needs the japanese extra: `uv sync --extra japanese`, and then start again."
            raise VoiceError(message, "phonemizer_missing")
        shares = {await self._downloads.locate(name, patient=patient): share for name, share in voice.blend.items()}
        folder = await self._downloads.locate(MODEL, patient=patient)

        def work() -> tuple["KokoroModel", "Style", list[str]]:
            from tts.kokoro.model import KokoroModel
            from tts.kokoro.phonemes import phonemes

            style = self._style(shares)
            model = self._model = self._model or KokoroModel(folder)
            return model, style, model.sentences(phonemes(spell_out(text, language), language, british=voice.british))

        return await self._worker.run(work, due)

    def _style(self, shares: dict[Path, float]) -> "Style":
        from tts.kokoro.model import read_style

        # By content, so that a file may be replaced, and a draft keeps its statistics when it is saved.
        style = read_style(shares)
        key = style.rows[0].tobytes()
        style = self._styles[key] = self._styles.pop(key, style)
        if len(self._styles) > _MAX_STYLES:
            del self._styles[next(iter(self._styles))]
        return style


@dataclass(frozen=True)
class KokoroSynthesizer:
    engine: KokoroEngine
    voice: KokoroVoice
    pacing: Pacing = PACING

    def reads(self, clause: Clause) -> bool:
        return reads(self.voice.language, clause) or _borrows_english(self.voice, clause)

    async def warm(self) -> None:
        await self.engine.warm(self.voice)

    async def stream(self, clause: Clause, *, patient: bool) -> AsyncGenerator[Audio, None]:
        async with aclosing(self.engine.stream(self.voice, clause, patient=patient)) as stream:
            async for audio in stream:
                yield audio


def _borrows_english(voice: KokoroVoice, clause: Clause) -> bool:
    """So that "OK!" in a Mandarin reply is not said by a stranger."""
    return clause.language == "en" and "LATIN" not in scripts_of(voice.language)
