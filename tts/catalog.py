"""The voices that are known by name, and fetching one when it is first needed."""

import asyncio
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from tts.errors import VoiceError, brief

RETRY_DOWNLOAD_SECONDS = 300.0
# Long enough to learn that a download is refused, short enough not to hold up a turn.
DOWNLOAD_GRACE_SECONDS = 0.5


@dataclass(frozen=True)
class CatalogVoice:
    engine: str
    language: str
    gender: str = ""


@dataclass(frozen=True)
class VoiceCatalog:
    """`fetch` blocks, downloads on first need, and returns the file that an engine opens.

    `suits_kokoro` says whether this computer can spare the time that Kokoro takes.
    """

    voices: Mapping[str, CatalogVoice]
    installed: Callable[[str], bool]
    fetch: Callable[[str], Path]
    suits_kokoro: Callable[[], bool] = lambda: False

    def default(self, language: str, like: str | None) -> str | None:
        """For someone who has chosen none. It is as near as can be to the voice `like`, and may need downloading."""
        piper, kokoro = (self._nearest(engine, language, like, at_hand=not like) for engine in ("piper", "kokoro"))
        if not piper or not kokoro:
            return piper or kokoro
        # The second case is what a refused download of the Piper voice leaves.
        return kokoro if self.suits_kokoro() or (not self.installed(piper) and self.installed(kokoro)) else piper

    def standby(self, language: str, like: str | None) -> list[str]:
        """One voice of each engine that has the language, to be tried in order. Those that are installed come first."""
        engines = ("kokoro", "piper") if self.suits_kokoro() else ("piper", "kokoro")
        names = filter(None, (self._nearest(engine, language, like, at_hand=True) for engine in engines))
        return sorted(names, key=lambda name: not self.installed(name))

    def _nearest(self, engine: str, language: str, like: str | None, *, at_hand: bool) -> str | None:
        model = self.voices.get(like or "")
        names = [name for name, each in self.voices.items() if (each.engine, each.language) == (engine, language)]
        names.sort(key=lambda name: (name != like, model is not None and self.voices[name].gender != model.gender))
        return next(filter(self.installed, names if at_hand else ()), names[0] if names else None)


@dataclass
class _Fetch:
    path: Future[Path]
    started: float
    ended: float | None = None


class Downloads:
    def __init__(self, catalog: VoiceCatalog) -> None:
        self._catalog = catalog
        self._fetches: dict[str, _Fetch] = {}

    async def locate(self, model: str | Path, *, patient: bool) -> Path:
        """Unless `patient`, a download that takes long goes on in the background, and VoiceError is raised."""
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
        threading.Thread(target=download, name="voice-fetch", daemon=True).start()
        return fetch
