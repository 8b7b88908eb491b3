"""world.toml: what every persona knows."""

import os
from pathlib import Path

from voice_agent.files import Stamp, read_text, stamp
from voice_agent.persona.model import Memories
from voice_agent.tomlfile import Table, checked, parse_toml

FORMAT_VERSION = 1


class _WorldFacts(Table):
    knowledge: Memories = ()


class WorldFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp: Stamp | None = None
        self._knowledge: tuple[str, ...] = ()

    def read(self) -> tuple[str, ...]:
        """It is parsed again only when it has changed. No file means no knowledge."""
        if not os.path.lexists(self._path):
            return ()
        if (now := stamp(self._path)) is None or now != self._stamp:
            text = read_text(self._path)
            self._knowledge = checked(
                _WorldFacts, parse_toml(text, self._path, FORMAT_VERSION), text, self._path
            ).knowledge
            self._stamp = now
        return self._knowledge
