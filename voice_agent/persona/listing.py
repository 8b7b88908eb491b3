"""Personas as the routes and the commands' --json describe them."""

import contextlib
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from pydantic import Field

from voice_agent.files import file_inside
from voice_agent.persona.file import FILE_NAME, fields_of
from voice_agent.persona.folder import digest
from voice_agent.persona.library import Listing, PersonaLibrary
from voice_agent.schema import ApiModel

_SHOWN = {"id", "name", "aliases", "language", "description", "voice", "vitals", "has_scenes", "problem"}


class PersonaSummary(ApiModel):
    id: str
    name: str
    aliases: tuple[str, ...]
    language: str
    description: str
    voice: str | None
    vitals: bool = Field(description="It has health, energy, hunger and happiness.")
    has_scenes: bool
    problem: str | None = Field(description="What is wrong with its file.")
    active: bool = Field(description="It is the caller's persona.")
    bundled: bool = Field(description="One with this id ships with the program.")
    own: bool = Field(description="Its folder is the user's. An edited bundled persona is both `bundled` and `own`.")
    avatar: str | None = Field(description="The picture's address.")
    avatar_kind: Literal["svg", "image"] | None
    sprites: dict[str, str] = Field(description="The address of a picture, by emotion.")
    vrm: str | None = Field(description="The 3D model's address. It is given even if the file is missing.")
    face_revision: str = Field(description="It changes with any file of the face.")


class PersonaDetail(PersonaSummary):
    file: str = Field(description="The path of its persona.toml.")
    fields: dict[str, Any] = Field(description="The file's content, with every default filled in.")


def _summary(listing: Listing, active_id: str | None) -> PersonaSummary:
    summary, url = listing.summary, f"/api/personas/{quote(listing.summary.id, safe='')}"

    def exists(picture: Path) -> bool:
        return file_inside(listing.folder, listing.folder / picture)

    avatar = summary.avatar if summary.avatar and exists(summary.avatar) else None
    return PersonaSummary(
        **summary.model_dump(include=_SHOWN),
        active=summary.id == active_id,
        bundled=listing.bundled,
        own=listing.own,
        avatar=f"{url}/avatar" if avatar else None,
        avatar_kind=("svg" if avatar.suffix.lower() == ".svg" else "image") if avatar else None,
        sprites={emotion: f"{url}/sprites/{emotion}" for emotion, path in summary.sprites.items() if exists(path)},
        vrm=f"{url}/vrm" if summary.vrm else None,
        face_revision=_face_revision(listing),
    )


def _face_revision(listing: Listing) -> str:
    """Changes with any file of the face, so that an open page knows to fetch it again."""
    summary, marks = listing.summary, []
    for path in filter(None, (summary.avatar, summary.vrm, *summary.sprites.values())):
        with contextlib.suppress(OSError, ValueError):
            status = (listing.folder / path).stat()
            marks.append((path.as_posix(), status.st_mtime_ns, status.st_size))
    return digest(repr(marks))[:12]


def persona_summaries(library: PersonaLibrary, active_id: str | None) -> list[PersonaSummary]:
    return [_summary(listing, active_id) for listing in library.listings()]


def persona_detail(library: PersonaLibrary, name: str, active_id: str | None) -> PersonaDetail:
    persona, listing = library.usable(name).reading.persona, library.listing(name)
    assert persona
    summary = dict(_summary(listing, active_id))
    return PersonaDetail(**summary, file=str(listing.folder / FILE_NAME), fields=fields_of(persona))
