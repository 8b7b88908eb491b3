"""One persona's folder. Beside persona.toml it keeps the persona's id and the last version that was good."""

import contextlib
import hashlib
import itertools
import re
import unicodedata
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from voice_agent.errors import VoiceAgentError
from voice_agent.files import read_text, write_atomically
from voice_agent.persona.file import FILE_NAME, MAX_FILE_BYTES, parse
from voice_agent.persona.model import Persona

_MAX_ID_CHARACTERS = 40
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")
LAST_GOOD = ".last-good.json"


def fold(name: str) -> str:
    """The form in which names are compared."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def slug(name: str) -> str:
    """An id, which is also a folder's name and part of a URL, from a name that may be any text."""
    words = "-".join(re.findall(r"\w+", fold(name)))[:_MAX_ID_CHARACTERS].strip("-") or "persona"
    return f"{words}-persona" if _WINDOWS_DEVICE.fullmatch(words) else words


def free_id(name: str, taken: Container[str]) -> str:
    base = slug(name)
    candidates = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
    return next(each for each in candidates if each not in taken)


class LastGood(BaseModel):
    version: Literal[1] = 1
    id: str
    # The file's own id at the time. It differs from `id` in a copied folder, whose original kept that id.
    declared_id: str | None
    text: str


@dataclass(frozen=True)
class FolderReading:
    id: str
    persona: Persona | None  # None if no version was ever good
    text: str  # of the version in force
    problem: str | None


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def current_text(folder: Path) -> str:
    return read_text(folder / FILE_NAME, MAX_FILE_BYTES)


def holds_persona(folder: Path) -> bool:
    """Some editors remove a file before they write it anew, so the last good version alone counts too."""
    try:
        return (folder / FILE_NAME).exists() or (folder / LAST_GOOD).exists()
    except OSError:
        return False


def read_bundled(folder: Path) -> FolderReading:
    try:
        text = current_text(folder)
        persona, _ = parse(text, folder / FILE_NAME, slug(folder.name))
    except VoiceAgentError as error:
        return FolderReading(slug(folder.name), None, "", str(error))
    return FolderReading(persona.id, persona, text, None)


def read_own(folder: Path, claim: Callable[[str | None, str], str]) -> FolderReading:
    """`claim(id, name)` returns that id if this folder may have it, and otherwise a free one made from the name."""
    path, last, problem = folder / FILE_NAME, _last_good(folder), None
    try:
        text = current_text(folder)
        persona, declared = parse(text, path, "unsettled")
    except VoiceAgentError as error:
        problem, text = str(error), last.text if last else ""
        try:
            persona, declared = parse(text, path, "unsettled")
        except VoiceAgentError:
            return FolderReading(claim(last.id if last else slug(folder.name), folder.name), None, "", problem)
    id = claim(last.id if last and declared in (None, last.declared_id) else declared, persona.name)
    if (good := LastGood(id=id, declared_id=declared, text=text)) != last:
        with contextlib.suppress(OSError):  # a read-only folder still works
            remember(folder, good)
    return FolderReading(id, persona.model_copy(update={"id": id}), text, problem)


def remember(folder: Path, good: LastGood) -> None:
    write_atomically(folder / LAST_GOOD, good.model_dump_json().encode(), durable=False)


def _last_good(folder: Path) -> LastGood | None:
    try:
        return LastGood.model_validate_json((folder / LAST_GOOD).read_bytes())
    except (OSError, ValidationError):
        return None
