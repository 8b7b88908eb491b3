"""A card's standard fields and a persona's, each in terms of the other."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from voice_agent.persona.cards import reading
from voice_agent.persona.cards.book import read_book, write_book
from voice_agent.persona.model import MAX_NAME_CHARACTERS, Persona
from voice_agent.persona.narration import is_narrated

_ALIKE = {
    "temperament": "personality",
    "scenario": "scenario",
    "notes": "creator_notes",
    "instructions": "system_prompt",
    "final_instructions": "post_history_instructions",
}
# Cards have no place for these, so other programs find them in the description.
_DESCRIBED = {
    "description": "",
    "backstory": "",
    "speaking_style": "Speaking style: ",
    "values": "Values: ",
    "expertise": "Expertise: ",
    "catchphrases": "Catchphrases, used sparingly: ",
    "attitudes": "Attitudes to others: ",
    "taboos": "Taboos: ",
}
_BOOK = ("lore", "lore_scan_depth", "lore_budget", "lore_recursive")
# The keys of a card in which each of a persona's fields is written.
HOMES: dict[str, tuple[str, ...]] = {
    **{name: (key,) for name, key in _ALIKE.items()},
    **dict.fromkeys(_DESCRIBED, ("description",)),
    **dict.fromkeys(_BOOK, ("character_book",)),
    "name": ("name",),
    "nickname": ("nickname",),
    "greetings": ("first_mes", "alternate_greetings"),
    "examples": ("mes_example",),
}


def read_fields(data: dict[str, Any]) -> dict[str, Any]:
    depth_prompt = reading.table(reading.table(data.get("extensions")).get("depth_prompt"))
    name, greeting = _name(data.get("name")), reading.text(data.get("first_mes"))
    return {
        "story": is_narrated(greeting or reading.text(data.get("mes_example")), name),
        **{name: reading.text(data.get(key)) for name, key in _ALIKE.items()},
        **read_book(data.get("character_book")),
        "name": name,
        "nickname": _name(data.get("nickname")),
        "description": reading.text(data.get("description")),
        "greetings": reading.texts(data.get("first_mes")) + reading.texts(data.get("alternate_greetings")),
        "examples": reading.texts(re.split("<start>", reading.text(data.get("mes_example")), flags=re.IGNORECASE)),
        "character_note": reading.text(depth_prompt.get("prompt")),
    }


def write_fields(
    data: dict[str, Any], persona: Persona, changed: Collection[str], imported_lore: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """The card's keys that hold the `changed` fields, as they should now be. The rest keep their very bytes."""
    written: dict[str, Any] = {
        **{key: getattr(persona, name) for name, key in _ALIKE.items()},
        "name": persona.name,
        "nickname": persona.nickname or "",
        "description": _description(persona),
        "first_mes": "".join(persona.greetings[:1]),
        "alternate_greetings": list(persona.greetings[1:]),
        "mes_example": "\n".join(map(_example, persona.examples)),
        "character_book": write_book(data.get("character_book"), persona, imported_lore),
    }
    updates = {key: written[key] for name in changed for key in HOMES.get(name, ())}
    if "character_note" in changed:
        extensions = reading.table(data.get("extensions"))
        note = {"depth": 4, "role": "system"} | reading.table(extensions.get("depth_prompt"))
        updates["extensions"] = extensions | {"depth_prompt": note | {"prompt": persona.character_note}}
    return updates


def _name(value: Any) -> str:
    return " ".join(reading.text(value).split())[:MAX_NAME_CHARACTERS].strip()


def _description(persona: Persona) -> str:
    def prose(value: str | tuple[str, ...] | dict[str, str]) -> str:
        if isinstance(value, dict):
            return " / ".join(f"{name}: {attitude}" for name, attitude in value.items())
        return value if isinstance(value, str) else " / ".join(value)

    return "\n".join(label + prose(value) for name, label in _DESCRIBED.items() if (value := getattr(persona, name)))


def _example(example: str) -> str:
    has_speaker = re.match(r"[^\n:：]{1,40}[:：]", example)
    return f"<START>\n{example}" if has_speaker else f"<START>\n{{{{char}}}}: {example}"
