"""`extensions.voice_agent`: what a card's standard fields cannot say about a persona.

Another program may edit a standard field and pass the extension along untouched. So the extension records a digest
of each field that it refines, and yields to a field that no longer matches.
"""

import base64
import hashlib
import json
from collections.abc import Mapping
from typing import Any

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.cards import reading
from voice_agent.persona.cards.book import without_id
from voice_agent.persona.cards.card import EXTENSION
from voice_agent.persona.cards.fields import HOMES, read_fields
from voice_agent.persona.file import fields_of, validate
from voice_agent.persona.model import Persona

VERSION = 1
# What `read_persona` gives a card that has none of its own.
NO_ID, NO_NAME = "_", "\ufffd"
_NOT_CARRIED = ("id", "avatar", "sprites", "vrm")  # pictures travel as assets, and a model not at all


def read_persona(data: dict[str, Any]) -> tuple[Persona, list[str]]:
    """The persona without its pictures, and warnings."""
    plain, ours = _plain(data), _ours(data)
    if not ours:
        return plain, []
    if ours.get("version") != VERSION:
        return plain, ["The card's voice-agent settings come from a newer version, and were not applied."]
    digests = reading.table(ours.get("digests"))
    refined = {
        name: value
        for name, value in reading.table(ours.get("fields")).items()
        if name not in _NOT_CARRIED and all(digests.get(key) == _digest(data.get(key)) for key in HOMES.get(name, ()))
    }
    try:
        return validate(fields_of(plain) | refined | {"id": ours.get("id", NO_ID)}), []
    except VoiceAgentError as error:
        return plain, [f"The card's voice-agent settings were not applied. {error}"]


def changed_fields(old: Persona, new: Persona) -> list[str]:
    names = (name for name in Persona.model_fields if name not in _NOT_CARRIED)
    return [name for name in names if _value(old, name) != _value(new, name)]


def _value(persona: Persona, name: str) -> object:
    """A lore entry's id belongs to the card, and a persona need not know it."""
    return list(map(without_id, persona.lore)) if name == "lore" else getattr(persona, name)


def with_extension(data: dict[str, Any], persona: Persona, files: Mapping[str, bytes]) -> dict[str, Any]:
    """A card that says it all in its standard fields is left as it is."""
    values, brief = fields_of(persona), fields_of(persona, defaults=False)
    fields = {name: brief.get(name, values[name]) for name in changed_fields(_plain(data), persona)}
    unread = _ours(data) and read_persona(data)[1]
    if not fields and not files and (unread or not _ours(data)):
        return data
    ours: dict[str, Any] = {
        "version": VERSION,
        "id": persona.id,
        "fields": fields,
        "digests": {key: _digest(data.get(key)) for name in fields for key in HOMES.get(name, ())},
    }
    if files:
        ours["files"] = {path: base64.b64encode(content).decode() for path, content in files.items()}
    return data | {"extensions": reading.table(data.get("extensions")) | {EXTENSION: ours}}


def _ours(data: dict[str, Any]) -> dict[str, Any]:
    return reading.table(reading.table(data.get("extensions")).get(EXTENSION))


def _plain(data: dict[str, Any]) -> Persona:
    fields = read_fields(data)
    return validate(fields | {"id": NO_ID, "name": fields["name"] or NO_NAME})


def _digest(value: Any) -> str:
    """Editors change line ends, which is no edit."""
    content = value if isinstance(value, dict) else reading.texts(value)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
