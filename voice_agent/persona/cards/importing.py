"""Turning a card into a persona's folder. The file itself is kept there, so that an export loses nothing."""

from dataclasses import dataclass
from pathlib import Path

from voice_agent.files import file_inside, read_head
from voice_agent.persona.cards import images
from voice_agent.persona.cards.assets import asset_warnings, pictures_of
from voice_agent.persona.cards.card import Card, read_card
from voice_agent.persona.cards.extension import NO_ID, NO_NAME, read_persona
from voice_agent.persona.cards.reading import MAX_CARD_BYTES
from voice_agent.persona.editing import NameNeeded, add_persona
from voice_agent.persona.file import fields_of, validate
from voice_agent.persona.library import PersonaLibrary

ORIGINAL_NAMES = {container: f"original-card.{container}" for container in ("png", "json", "charx")}


@dataclass(frozen=True)
class ImportedCard:
    id: str
    name: str
    warnings: tuple[str, ...]


def read_card_file(path: Path) -> bytes:
    return read_head(path, MAX_CARD_BYTES)


def original_card(folder: Path) -> Card:
    """The one that the persona in this folder came from, or an empty one."""
    paths = (folder / name for name in ORIGINAL_NAMES.values())
    path = next((path for path in paths if file_inside(folder, path)), None)
    return read_card(read_card_file(path)) if path else Card({})


def import_card(library: PersonaLibrary, content: bytes, name: str | None = None) -> ImportedCard:
    card = read_card(content)
    persona, warnings = read_persona(card.data)
    name = (name or "").strip()
    if not name and persona.name == NO_NAME:
        raise NameNeeded("This card has no name. Give it one.", "invalid")
    original, pictures = ORIGINAL_NAMES[card.container], pictures_of(card)
    files = {original: content}

    def keep(stem: str, picture: bytes) -> str:
        if picture == card.picture:
            return original
        files[path := f"{stem}.{images.kind_of(picture)}"] = picture
        return path

    own = {
        "name": name or persona.name,
        "avatar": keep("avatar", pictures.avatar) if pictures.avatar else None,
        "sprites": {emotion: keep(f"sprites/{emotion}", picture) for emotion, picture in pictures.sprites.items()},
    }
    persona = validate(fields_of(persona) | own)
    id = add_persona(library, persona, files, keep_id=persona.id != NO_ID and not name)
    return ImportedCard(id, persona.name, (*warnings, *asset_warnings(card)))
