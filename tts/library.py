"""Every voice that this process can speak in."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from pathlib import Path

from tts.audio import Samples
from tts.clause import Clause
from tts.errors import VoiceError, brief
from tts.piper_engine import PiperCatalog, PiperEngine, PiperSynthesizer
from tts.rendering import render
from tts.synthesizer import Synthesizer
from tts.voice import PiperVoice, VoiceInfo

__all__ = ["PiperCatalog", "VoiceInfo", "VoiceLibrary"]


class VoiceLibrary:
    def __init__(self, directory: Path, piper: PiperCatalog, environ: Mapping[str, str]) -> None:
        self._catalog = piper
        self._piper = PiperEngine(piper)
        self._levels: dict[str, float] = {}
        self.environment_voice: str | None = None

    def list(self) -> list[VoiceInfo]:
        return [
            VoiceInfo(name, name, "piper", language, "catalogue", self._catalog.installed(name))
            for name, language in self._catalog.languages.items()
        ]

    def info(self, name: str) -> VoiceInfo:
        for info in self.list():
            if info.id.casefold() == name.casefold():
                return info
        raise VoiceError(f"There is no voice named “{brief(name, 80)}”.", "unknown_voice")

    def open(self, name: str) -> Synthesizer:
        info = self.info(name)
        return PiperSynthesizer(
            self._piper, PiperVoice(id=info.id, name=info.name, language=info.language, model=info.id)
        )

    def standby(self, language: str) -> Sequence[Synthesizer]:
        names = [name for name, spoken in self._catalog.languages.items() if spoken == language]
        return [self.open(next(filter(self._catalog.installed, names), names[0]))] if names else []

    def render(self, synthesizer: Synthesizer, clause: Clause) -> AsyncGenerator[Samples, None]:
        return render(synthesizer, clause, self._levels)

    async def close(self) -> None:
        await self._piper.close()
