"""Reading the versioned TOML files that people edit."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tts.errors import VoiceError
from tts.textfile import read_text
from voice_agent.errors import VoiceAgentError

MAX_BYTES = 1_000_000


def read_user_text(path: Path) -> str:
    try:
        return read_text(path, MAX_BYTES)
    except VoiceError as error:
        raise VoiceAgentError(str(error), "bad_file") from error


def read_toml(path: Path, version: int) -> dict[str, Any]:
    """The file's top-level keys in lower case, without `version`, which may be absent but not newer."""
    try:
        values = {key.lower(): value for key, value in tomllib.loads(read_user_text(path)).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise VoiceAgentError(f"{path} is not valid TOML: {error}.", "bad_file") from error
    found = values.pop("version", version)
    if not isinstance(found, int):
        raise VoiceAgentError(f"{path}: version must be a whole number, such as {version}.", "bad_file")
    if found > version:
        raise VoiceAgentError(f"{path} was written by a newer voice-agent. Upgrade to open it.", "bad_file")
    return values


def first_problem(error: ValidationError) -> tuple[str, str]:
    """The first bad field's name, and what is wrong with it. The value is left out, as it may be a secret."""
    problem = error.errors()[0]
    reason = "there is no such name" if problem["type"] == "extra_forbidden" else problem["msg"]
    reason = reason.removeprefix("Value error, ")
    return ".".join(map(str, problem["loc"])), reason[0].lower() + reason[1:]
