"""A persona as a card: the card that it came from, if any, with the user's edits written into it."""

import json
from pathlib import Path
from typing import Any, Literal

from voice_agent.files import file_inside
from voice_agent.persona.cards import images, png, reading
from voice_agent.persona.cards.assets import Pictures, pack
from voice_agent.persona.cards.card import FLAT_FIELDS, Card
from voice_agent.persona.cards.extension import changed_fields, read_persona, with_extension
from voice_agent.persona.cards.fields import write_fields
from voice_agent.persona.cards.importing import original_card, read_card_file
from voice_agent.persona.cards.lorebooks import imported_lore
from voice_agent.persona.library import PersonaLibrary
from voice_agent.persona.model import Persona

Spec = Literal["v2", "v3"]
Container = Literal["png", "json"]

_REQUIRED: dict[str, Any] = {
    **dict.fromkeys([*FLAT_FIELDS, "system_prompt", "post_history_instructions", "creator", "character_version"], ""),
    "alternate_greetings": [],
    "tags": [],
    "extensions": {},
}


def export_card(library: PersonaLibrary, name: str, spec: Spec, container: Container) -> bytes:
    found = library.usable(name)
    persona, folder = found.reading.persona, found.folder
    assert persona
    card = pack(_edited(original_card(folder), persona, imported_lore(folder)), _pictures(persona, folder), container)
    chunks = {path: data for path, data in card.files.items() if container == "png" and png.can_carry(path)}
    others = {path: data for path, data in card.files.items() if path not in chunks}
    document = card.document | {"data": with_extension(card.data, persona, others)}
    if card.picture is None:
        return _encode(_labelled(document, spec))
    cards = {"chara": _encode(_labelled(document, "v2"))}
    if spec == "v3":
        # The V2 copy is for older programs, which would not look at assets that double the file's size.
        slim = {key: value for key, value in document["data"].items() if key != "assets"}
        cards = {
            "chara": _encode(_labelled(document | {"data": slim}, "v2")),
            "ccv3": _encode(_labelled(document, spec)),
        }
    return png.join(card.picture, cards | {png.ASSET_PREFIX + path: data for path, data in chunks.items()})


def _edited(card: Card, persona: Persona, lore: list[dict[str, Any]]) -> Card:
    data = card.data
    updates = write_fields(data, persona, changed_fields(read_persona(data)[0], persona), lore)
    # V1 readers look at the top level, so the copies there must not go stale.
    copies = {
        spelling: value
        for key, value in updates.items()
        for spelling in FLAT_FIELDS.get(key, (key,))
        if spelling in card.document
    }
    # Where a card has null, or text in place of a list, strict readers would refuse the export.
    repairs = {
        key: reading.texts(_items(key, data.get(key))) if isinstance(empty, list) else empty
        for key, empty in _REQUIRED.items()
        if data.get(key) is None or (isinstance(empty, list) and isinstance(data[key], str))
    }
    document = card.document | copies | {"data": data | repairs | updates}
    return Card(document, card.container, card.files, card.picture)


def _items(key: str, value: str | None) -> list[str] | str | None:
    return value.split(",") if value and key == "tags" else value


def _pictures(persona: Persona, folder: Path) -> Pictures:
    def read(path: Path | None) -> bytes | None:
        return images.bare(read_card_file(folder / path)) if path and file_inside(folder, folder / path) else None

    sprites = {emotion: picture for emotion, path in persona.sprites.items() if (picture := read(path))}
    return Pictures(read(persona.avatar), sprites)


def _labelled(document: dict[str, Any], spec: Spec) -> dict[str, Any]:
    """V3's own fields stay in a V2 card, whose readers pass over them."""
    label = {"spec": f"chara_card_{spec}", "spec_version": f"{spec[1]}.0"}
    if document.get("spec") == label["spec"]:
        label["spec_version"] = document.get("spec_version", label["spec_version"])
    data = document["data"]
    if spec == "v3" and "group_only_greetings" not in data:
        data = data | {"group_only_greetings": []}
    return label | document | label | {"data": data}


def _encode(document: dict[str, Any]) -> bytes:
    # Half an emoji, which editors leave behind, is no UTF-8, but comes out as the JSON escape that it came in as.
    return json.dumps(document, ensure_ascii=False, indent=2).encode(errors="backslashreplace")
