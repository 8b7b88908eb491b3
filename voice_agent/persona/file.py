"""The text of a persona.toml."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.model import Persona
from voice_agent.tomlfile import checked, parse_toml, update_table

FILE_NAME = "persona.toml"
FORMAT_VERSION = 1
MAX_FILE_BYTES = 4_000_000


def parse(text: str, path: Path, fallback_id: str) -> tuple[Persona, str | None]:
    """The persona, and the id that the file gives itself, if it does."""
    values = parse_toml(text, path, FORMAT_VERSION)
    persona = checked(Persona, {"id": fallback_id} | values, text, path)
    return persona, persona.id if "id" in values else None


def validate(values: Mapping[str, Any]) -> Persona:
    return checked(Persona, values)


def fields_of(persona: Persona, defaults: bool = True) -> dict[str, Any]:
    """The fields as JSON holds them, which `validate` takes back. The pictures must be relative."""
    values = persona.model_dump(mode="json", exclude_defaults=not defaults)
    if persona.avatar:
        values["avatar"] = persona.avatar.as_posix()
    if persona.vrm:
        values["vrm"] = persona.vrm.as_posix()
    if persona.sprites:
        values["sprites"] = {emotion: path.as_posix() for emotion, path in persona.sprites.items()}
    # The default language is not left out, as it would then be guessed.
    return {name: values.get(name, persona.language) for name in Persona.model_fields if name in {*values, "language"}}


def render(persona: Persona) -> str:
    values: dict[str, Any] = {"version": FORMAT_VERSION} | fields_of(persona, defaults=False)
    # tomlkit takes quadratic time over one long array of tables.
    pages = [values, *({"lore": [entry]} for entry in values.pop("lore", ()))]
    text = "\n".join(update_table(tomlkit.document(), page).as_string() for page in pages)
    if not _reads_back(text, persona):
        raise VoiceAgentError("A field holds a control character, which the persona's file cannot.", "invalid")
    return text


def revise(text: str, old: Persona, new: Persona) -> str:
    """Write the fields that differ into the text, and leave its comments and its other fields as they are."""
    with contextlib.suppress(TOMLKitError):
        if _reads_back(revised := _with_changes(text, old, new), new):
            return revised
    render(new)  # if the value is to blame, this says so
    raise VoiceAgentError(f"This change does not fit the layout of {FILE_NAME}. Make it in the file.", "conflict")


def _with_changes(text: str, old: Persona, new: Persona) -> str:
    before, after, brief = fields_of(old), fields_of(new), fields_of(new, defaults=False)
    document = tomlkit.parse(text)
    spelled = {key.lower(): key for key in document}
    changes: dict[str, Any] = {"version": FORMAT_VERSION} if "version" not in spelled else {}
    # An id that was given out, or a language that was guessed, must not shift with the new name or words.
    before["id"] = document.get(spelled.get("id", "id"))
    before["language"] = before["language"] if document.get(spelled.get("language", "language")) else None
    for name in after:
        if after[name] != before[name]:
            changes[spelled.get(name, name)] = brief.get(name, after[name] if isinstance(after[name], int) else None)
    return update_table(document, changes).as_string()


def _reads_back(text: str, persona: Persona) -> bool:
    """tomlkit writes and tomllib reads, and they do not agree on every character or layout."""
    if len(text.encode()) > MAX_FILE_BYTES:
        raise VoiceAgentError(f"A persona's text is limited to {MAX_FILE_BYTES // 10**6} MB.", "invalid")
    try:
        return parse(text, Path(FILE_NAME), persona.id)[0] == persona
    except VoiceAgentError:
        return False
