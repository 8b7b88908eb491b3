"""Reading town.toml: the user's copy if there is one, and otherwise the bundled one."""

import os
from contextlib import suppress
from pathlib import Path

from voice_agent.errors import VoiceAgentError
from voice_agent.features.town.layout import Layout
from voice_agent.files import Stamp, read_text, stamp, write_atomically
from voice_agent.persona.library import PersonaLibrary
from voice_agent.persona.model import Persona
from voice_agent.tomlfile import checked, line_of, parse_toml

FORMAT_VERSION = 1
BUNDLED = Path(__file__).with_name("town.toml")


def parse(text: str, path: Path) -> Layout:
    return checked(Layout, parse_toml(text, path, FORMAT_VERSION), text, path)


class TownFile:
    """It blocks, so keep it off the event loop."""

    def __init__(self, data_dir: Path, personas: PersonaLibrary) -> None:
        self.path = data_dir / "town.toml"
        self.problem: str | None = None
        self._good_path = data_dir / ".town.good.toml"
        self._personas = personas
        self._stamp: Stamp | None = None
        self._good: tuple[str, Layout] | None = None
        self._broken: str | None = None
        self._own = False  # whether the user has a copy
        self._kept: str | None = None

    def create(self) -> Path:
        """The user's copy, made now if there is none."""
        if not self.path.exists():
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                write_atomically(self.path, BUNDLED.read_bytes())
            except OSError as error:
                raise VoiceAgentError(f"Cannot write {self.path}: {error.strerror}.", "unwritable") from error
        return self.path

    def read(self) -> tuple[Layout, list[Persona]]:
        """It is parsed again only when it has changed. Behind a broken edit stands the last good version."""
        self._own = os.path.lexists(self.path)
        source = self.path if self._own else BUNDLED
        if (now := stamp(source)) is None or now != self._stamp or not self._good:
            try:
                self._good, self._broken = _load(source), None
            except VoiceAgentError as error:
                self._good, self._broken = self._good or self._earlier(), str(error)
            self._stamp = now
        text, layout = self._good
        personas, problem = {}, self._broken
        for name in layout.residents:
            try:
                persona = self._personas.get(name)
                personas[persona.id] = persona
            except VoiceAgentError as error:
                problem = problem or f"{self.path}, line {line_of(text, ['residents'])}: residents: {error}"
        self.problem = problem
        return layout, list(personas.values())

    def keep(self) -> None:
        """Save the version in force, for a start that finds the file broken."""
        if self._good and self._own and not self._broken and self._good[0] != self._kept:
            self._kept = self._good[0]
            with suppress(OSError):
                write_atomically(self._good_path, self._kept.encode())

    def _earlier(self) -> tuple[str, Layout]:
        try:
            return _load(self._good_path)
        except VoiceAgentError:
            return _load(BUNDLED)


def _load(path: Path) -> tuple[str, Layout]:
    text = read_text(path)
    return text, parse(text, path)
