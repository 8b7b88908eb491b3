"""The voices that users keep, joined to the engines of `tts` and to the model store."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from tts.catalog import CatalogVoice, VoiceCatalog
from tts.errors import VoiceError
from tts.speaker import Speaker
from voice_agent.model_store import ModelError, ModelStore, catalog, machine
from voice_agent.voices.library import VoiceLibrary


def open_voices(folder: Path, store: ModelStore, environ: Mapping[str, str]) -> VoiceLibrary:
    def fetch(name: str) -> Path:
        try:
            return store.fetch(name)
        except ModelError as error:
            raise VoiceError(str(error), "voice_download_failed") from error

    voices = {
        each.info.name: CatalogVoice("kokoro" if each.needs else "piper", each.info.languages[0], each.gender)
        for each in catalog.entries()
        if each.info.kind == "voice"
    }
    suits_kokoro = cache(lambda: machine.suits_kokoro(store.directory / ".voice-speed.json"))
    return VoiceLibrary(folder, VoiceCatalog(voices, store.installed, fetch, suits_kokoro), environ)


async def warm_local_voice(voices: VoiceLibrary, names: Sequence[str], language: str | None = None) -> list[VoiceError]:
    """Returns what failed. A voice server may be slow or away, so it is warmed when a call starts, and not here."""
    served = [each for each in voices.list() if each.engine not in ("piper", "kokoro")]
    remote = {name.casefold() for each in served for name in (each.id, each.name)}
    local = [name for name in names if name.casefold() not in remote]
    failures: list[VoiceError] = []
    await Speaker(voices, lambda: local, failures.append).warm(language)
    return failures
