"""The voices that users keep, joined to the engines of `tts` and to the model store."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tts.errors import VoiceError
from tts.piper_engine import PiperCatalog
from tts.speaker import Speaker
from voice_agent.model_store import ModelError, ModelStore
from voice_agent.voices.library import VoiceLibrary


def open_voices(folder: Path, store: ModelStore, environ: Mapping[str, str]) -> VoiceLibrary:
    def fetch(name: str) -> Path:
        try:
            return store.fetch(name)
        except ModelError as error:
            raise VoiceError(str(error), "voice_download_failed") from error

    languages = {model.name: model.languages[0] for model in store.catalog() if model.kind == "voice"}
    return VoiceLibrary(folder, PiperCatalog(languages, store.installed, fetch), environ)


async def warm_local_voice(voices: VoiceLibrary, names: Sequence[str]) -> list[VoiceError]:
    """Returns what failed. A voice server may be slow or away, so it is warmed when a call starts, and not here."""
    remote = {name.casefold() for each in voices.list() if each.engine != "piper" for name in (each.id, each.name)}
    local = [name for name in names if name.casefold() not in remote]
    failures: list[VoiceError] = []
    await Speaker(voices, lambda: local, failures.append).warm()
    return failures
