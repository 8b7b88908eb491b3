"""Adding a standalone lorebook to a persona."""

import json
import threading
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from voice_agent.files import file_inside
from voice_agent.persona.cards import reading
from voice_agent.persona.cards.book import entries_of, in_card_form, next_id, read_book, read_entry, without_id
from voice_agent.persona.cards.card import Card, read_container
from voice_agent.persona.cards.importing import original_card, read_card_file
from voice_agent.persona.editing import update_persona
from voice_agent.persona.library import PersonaLibrary
from voice_agent.persona.model import MAX_LORE_ENTRIES

# In the persona's folder: the imported entries as a card has them, so that an export loses none of their options.
KEPT_NAME = "imported-lore.json"
_importing = threading.Lock()  # or the second of two imports would write the lore without the first one's


@dataclass(frozen=True)
class ImportedLore:
    id: str  # the persona's
    added: int
    skipped: int  # it had them already


def import_lorebook(library: PersonaLibrary, content: bytes, into: str) -> ImportedLore:
    """`content` is SillyTavern's world info, a V3 lorebook, or a card that has a lorebook."""
    book = _book_in(read_container(content))
    found = read_book(book)
    if not found["lore"]:
        raise reading.refusal("This file has no lorebook entries.")
    with _importing:
        loaded = library.usable(into)
        persona, kept = loaded.reading.persona, imported_lore(loaded.folder)
        assert persona
        had = set(map(without_id, persona.lore))
        new = [raw for raw, entry in zip(entries_of(book), found["lore"], strict=True) if without_id(entry) not in had]
        if len(persona.lore) + len(new) > MAX_LORE_ENTRIES:
            raise reading.refusal(
                f"{persona.name} would have more than the limit of {MAX_LORE_ENTRIES:,} lore entries."
            )
        lore = [entry.model_dump(mode="json") for entry in persona.lore]
        own = entries_of(reading.table(original_card(loaded.folder).data.get("character_book")))
        added = _numbered(new, [*lore, *own, *kept])
        changes = {} if persona.lore else found  # its own lore keeps the scan depth and budget that it has
        changes |= {"lore": [*lore, *(read_entry(raw).model_dump(mode="json") for raw in added)]}
        if added:
            update_persona(library, persona.id, changes, {KEPT_NAME: json.dumps({"entries": [*kept, *added]}).encode()})
    return ImportedLore(persona.id, len(added), len(entries_of(book)) - len(added))


def imported_lore(folder: Path) -> list[dict[str, Any]]:
    path = folder / KEPT_NAME
    return entries_of(read_container(read_card_file(path)).document) if file_inside(folder, path) else []


def _book_in(card: Card) -> dict[str, Any]:
    places = (card.document, card.document.get("data"), card.data.get("character_book"))
    return next((place for place in map(reading.table, places) if "entries" in place), {})


def _numbered(entries: list[dict[str, Any]], others: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each keeps its id, unless another entry has it or once had it."""
    taken, free = {None, *(read_entry(raw).id for raw in others)}, count(next_id([*others, *entries]))
    numbered = []
    for raw in entries:
        own = read_entry(raw).id
        numbered.append(in_card_form(raw) | {"id": next(free) if own in taken else own})
        taken.add(own)
    return numbered
