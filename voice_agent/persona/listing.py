"""Personas as the routes and the commands' --json describe them."""

import contextlib
from pathlib import Path
from typing import Any
from urllib.parse import quote

from voice_agent.persona.disk import file_inside
from voice_agent.persona.file import FILE_NAME, fields_of
from voice_agent.persona.folder import digest
from voice_agent.persona.library import Listing, PersonaLibrary

_SHOWN = {"id", "name", "aliases", "language", "description", "voice", "vitals", "has_scenes", "problem"}


def describe(listing: Listing, active_id: str | None) -> dict[str, Any]:
    summary, url = listing.summary, f"/api/personas/{quote(listing.summary.id, safe='')}"

    def exists(picture: Path) -> bool:
        return file_inside(listing.folder, listing.folder / picture)

    avatar = summary.avatar if summary.avatar and exists(summary.avatar) else None
    return summary.model_dump(mode="json", include=_SHOWN) | {
        "active": summary.id == active_id,
        "bundled": listing.bundled,
        "own": listing.own,
        "avatar": f"{url}/avatar" if avatar else None,
        "avatar_kind": avatar and ("svg" if avatar.suffix.lower() == ".svg" else "image"),
        "sprites": {emotion: f"{url}/sprites/{emotion}" for emotion, path in summary.sprites.items() if exists(path)},
        # Listed even if its file is missing, so that the page can say so.
        "vrm": f"{url}/vrm" if summary.vrm else None,
        "face_revision": _face_revision(listing),
    }


def _face_revision(listing: Listing) -> str:
    """Changes with any file of the face, so that an open page knows to fetch it again."""
    summary, marks = listing.summary, []
    for path in filter(None, (summary.avatar, summary.vrm, *summary.sprites.values())):
        with contextlib.suppress(OSError, ValueError):
            status = (listing.folder / path).stat()
            marks.append((path.as_posix(), status.st_mtime_ns, status.st_size))
    return digest(repr(marks))[:12]


def describe_all(library: PersonaLibrary, active_id: str | None) -> list[dict[str, Any]]:
    return [describe(listing, active_id) for listing in library.listings()]


def describe_fully(library: PersonaLibrary, name: str, active_id: str | None) -> dict[str, Any]:
    """`fields` is the file's content, with every default filled in."""
    persona, listing = library.usable(name).reading.persona, library.listing(name)
    assert persona
    return describe(listing, active_id) | {"file": str(listing.folder / FILE_NAME), "fields": fields_of(persona)}
