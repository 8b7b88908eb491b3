"""What is known of each folder without parsing it. On disk it is only a cache, and may be deleted."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from voice_agent.files import Stamp, write_atomically
from voice_agent.persona.folder import FolderReading, digest
from voice_agent.persona.macros import expand, names_for
from voice_agent.persona.model import Persona
from voice_agent.persona.text import cut

# In a folder of its own, so that writing it does not make the personas' directory look changed.
WORK_FOLDER = ".work"
_BLURB_TOKENS = 80


class Summary(BaseModel):
    """A persona as a picker shows it. Its pictures are relative to its folder."""

    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    aliases: tuple[str, ...] = ()
    language: str = "en"
    description: str = ""
    voice: str | None = None
    vitals: bool = False
    has_scenes: bool = False
    avatar: Path | None = None
    vrm: Path | None = None
    sprites: dict[str, Path] = {}
    problem: str | None = None
    stamp: Stamp | None = None
    digest: str = ""


class _Index(BaseModel):
    version: Literal[1] = 1
    folders: dict[str, Summary]


def summarize(reading: FolderReading, stamp: Stamp | None) -> Summary:
    persona = reading.persona
    if persona is None:
        return Summary(id=reading.id, name=reading.id, problem=reading.problem, stamp=stamp)
    return Summary(
        **persona.model_dump(include={"id", "name", "aliases", "language", "voice", "vitals", "avatar", "sprites"}),
        vrm=persona.vrm,
        description=_blurb(persona),
        has_scenes=persona.scenes is not None,
        problem=reading.problem,
        stamp=stamp,
        digest=digest(reading.text),
    )


def load_index(directory: Path) -> dict[str, Summary]:
    try:
        folders = _Index.model_validate_json((directory / WORK_FOLDER / "index.json").read_bytes()).folders
    except (OSError, ValidationError):
        return {}
    # A file that was broken is read again: an upgrade may be what it needed.
    return {name: each.model_copy(update={"stamp": None}) if each.problem else each for name, each in folders.items()}


def save_index(directory: Path, folders: Mapping[str, Summary]) -> None:
    with contextlib.suppress(OSError, ValueError):
        (directory / WORK_FOLDER).mkdir(exist_ok=True)
        data = _Index(folders=dict(folders)).model_dump_json().encode()
        write_atomically(directory / WORK_FOLDER / "index.json", data, durable=False)


def _blurb(persona: Persona) -> str:
    """A card's description is written for the model. Where it is long, the author's notes say more to a person."""
    text = persona.description
    if not text[:1].isalnum() or cut(text, _BLURB_TOKENS) != text:
        text = persona.notes or text
    return cut(" ".join(expand(text[:2000], names_for(persona, None)).split()), _BLURB_TOKENS, mid_sentence=True)
