"""Creating, changing and deleting the user's personas. All of it blocks, so keep it off the event loop."""

import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from voice_agent.errors import VoiceAgentError
from voice_agent.files import file_inside, write_atomically
from voice_agent.persona.file import FILE_NAME, fields_of, render, revise, validate
from voice_agent.persona.folder import fold, free_id
from voice_agent.persona.index import WORK_FOLDER
from voice_agent.persona.library import TRASH_FOLDER, PersonaLibrary
from voice_agent.persona.model import Persona

_LOCK_SECONDS = 30


class NameNeeded(VoiceAgentError):
    """The same request would work with another name."""


def create_persona(library: PersonaLibrary, fields: Mapping[str, Any]) -> str:
    """Returns the new id."""
    if fields.get("id") is not None:
        raise VoiceAgentError("id: it is made from the name, so leave it out.", "invalid")
    return add_persona(library, validate(_without_nulls(fields) | {"id": "new"}), {})


def add_persona(library: PersonaLibrary, persona: Persona, files: Mapping[str, bytes], keep_id: bool = False) -> str:
    """Give it a folder with these files, and an id: with `keep_id` its own, if that is free. Returns the id."""
    with _writing(library) as directory:
        _require_free(library, persona.name, None)
        summaries = [listing.summary for listing in library.listings()]
        # An id outranks a name in a look-up, so it must not be anyone's name either.
        taken = {fold(name) for summary in summaries for name in (summary.id, summary.name)}
        if not keep_id or persona.id in taken or persona.id in library.stored_ids():
            persona = persona.model_copy(update={"id": free_id(persona.name, taken | library.reserved_ids())})
        _install(directory, persona.id, {**files, FILE_NAME: render(persona).encode()})
        return library.find(persona.id).summary.id


def update_persona(
    library: PersonaLibrary, name: str, changes: Mapping[str, Any], files: Mapping[str, bytes] = {}
) -> str:
    """Change these fields and files only; None restores a default. A bundled one is copied first. Returns the id."""
    with _writing(library) as directory:
        found = library.find(name)
        old = found.reading.persona
        if old is None or found.summary.problem:
            raise VoiceAgentError(f"Saving would overwrite an unfinished edit. {found.summary.problem}", "conflict")
        new = validate(_without_nulls(fields_of(old) | dict(changes)))
        if new.id != old.id:
            raise VoiceAgentError("id: it cannot be changed, as the conversations are stored under it.", "invalid")
        if fold(new.name) != fold(old.name):
            _require_free(library, new.name, old.id)
        if new != old or files:
            written = {**files, FILE_NAME: revise(found.reading.text, old, new).encode()}
            if found.folder.parent == directory:
                _write_files(found.folder, written)
            else:
                _install(directory, old.id, _files_of(found.folder) | written)
        return library.find(old.id).summary.id


def delete_persona(library: PersonaLibrary, name: str, active_id: str | None) -> None:
    """Move the user's folder to the trash, which uncovers the bundled persona with that id, if there is one."""
    with _writing(library) as directory:
        listing = library.listing(name)
        id, shown = listing.summary.id, listing.summary.name
        if not listing.own:
            raise VoiceAgentError(f"{shown} comes with voice-agent and cannot be deleted.", "conflict")
        if id == active_id and not listing.bundled:
            raise VoiceAgentError(f"{shown} is in use. Switch to another persona first.", "conflict")
        (directory / TRASH_FOLDER).mkdir(exist_ok=True)
        listing.folder.rename(directory / TRASH_FOLDER / f"{id}.{uuid.uuid4().hex[:8]}")


@contextmanager
def _writing(library: PersonaLibrary) -> Iterator[Path]:
    """One writer at a time, across processes, so that a name found free is still free when it is taken."""
    directory = library.directory
    if directory is None:
        raise VoiceAgentError("There is no folder for your own personas.", "storage")
    try:
        directory.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        (directory / WORK_FOLDER).mkdir(parents=True, exist_ok=True)
        with FileLock(directory / WORK_FOLDER / "lock", timeout=_LOCK_SECONDS):
            yield directory
    except Timeout as error:
        raise VoiceAgentError("Another program is changing the personas. Try again.", "conflict") from error
    except OSError as error:
        raise VoiceAgentError(f"Cannot write in {directory}: {error.strerror or error}.", "storage") from error


def _install(directory: Path, id: str, files: Mapping[str, bytes]) -> None:
    """The folder appears whole or not at all."""
    staged = directory / WORK_FOLDER / "incoming"
    shutil.rmtree(staged, ignore_errors=True)  # left by a writer that was killed
    try:
        _write_files(staged, files)
        staged.rename(directory / free_id(id, {fold(path.name) for path in directory.iterdir()}))
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, data)


def _files_of(folder: Path) -> dict[str, bytes]:
    paths = (path for path in folder.rglob("*") if file_inside(folder, path))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _require_free(library: PersonaLibrary, name: str, own_id: str | None) -> None:
    for summary in (listing.summary for listing in library.listings()):
        # A renamed persona leaves its old name free, unless restoring a bundled one would bring that back.
        original = library.original(summary.id)
        if summary.id != own_id and fold(name) in (fold(summary.name), original and fold(original.summary.name)):
            raise NameNeeded(
                f"The name {name!r} is taken, by the persona with the id {summary.id}. Give this one another name.",
                "name_taken",
            )


def _without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
