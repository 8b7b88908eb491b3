"""world.toml: what every persona knows."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.model import Memories
from voice_agent.tomlfile import first_problem, read_toml

FORMAT_VERSION = 1


class _World(BaseModel):
    model_config = ConfigDict(extra="forbid")

    knowledge: Memories = ()


class WorldFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp: tuple[int, int] | None = None
        self._knowledge: tuple[str, ...] = ()

    def read(self) -> tuple[str, ...]:
        """It is parsed again only when it has changed. No file means no knowledge."""
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return ()
        except OSError as error:
            raise VoiceAgentError(f"Cannot read {self._path}: {error.strerror}.", "bad_file") from error
        if (stamp := (status.st_mtime_ns, status.st_size)) != self._stamp:
            try:
                self._knowledge = _World.model_validate(read_toml(self._path, FORMAT_VERSION)).knowledge
            except ValidationError as error:
                raise VoiceAgentError(f"{self._path}: {': '.join(first_problem(error))}.", "bad_file") from error
            self._stamp = stamp
        return self._knowledge
