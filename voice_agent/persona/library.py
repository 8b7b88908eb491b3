"""Personas, each a folder with a persona.toml."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from voice_agent.errors import VoiceAgentError
from voice_agent.tomlfile import first_problem, read_toml

FORMAT_VERSION = 1
DEFAULT_PERSONA = "wren"


class Persona(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    name: str
    description: str
    language: Literal["en", "zh"] = "en"
    voice: str | None = None
    avatar: Path | None = None
    backstory: str = ""
    speaking_style: str = ""
    greetings: tuple[str, ...] = ()


class PersonaLibrary:
    def __init__(self, directory: Path) -> None:
        self._personas = [_load(path) for path in sorted(directory.glob("*/persona.toml"))]

    def list(self) -> list[Persona]:
        return self._personas

    def get(self, name: str | None) -> Persona:
        """By id or name, in any letter case; None is the default persona."""
        wanted = (name or DEFAULT_PERSONA).casefold()
        for persona in self._personas:
            if wanted in (persona.id.casefold(), persona.name.casefold()):
                return persona
        known = ", ".join(persona.id for persona in self._personas)
        raise VoiceAgentError(f"There is no persona named {name!r}. There are: {known}.", "not_found")


def _load(path: Path) -> Persona:
    try:
        persona = Persona(**read_toml(path, FORMAT_VERSION))
    except ValidationError as error:
        raise VoiceAgentError("{}: {}: {}.".format(path, *first_problem(error)), "bad_file") from error
    return persona.model_copy(update={"avatar": path.parent / persona.avatar}) if persona.avatar else persona
