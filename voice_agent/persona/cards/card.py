"""A card, taken out of whichever container it came in."""

import json
from dataclasses import dataclass, field
from typing import Any

from voice_agent.errors import VoiceAgentError
from voice_agent.files import decode_text
from voice_agent.persona.cards import charx, images, png, reading
from voice_agent.persona.cards.reading import MAX_CARD_BYTES, MAX_JSON_DEPTH, MAX_JSON_VALUES, refusal

EXTENSION = "voice_agent"
# The fields that V2 and V3 took over from V1, with the names that Pygmalion and SillyTavern also give them.
FLAT_FIELDS = {
    "name": ("name", "char_name"),
    "description": ("description", "char_persona"),
    "personality": ("personality",),
    "scenario": ("scenario", "world_scenario"),
    "first_mes": ("first_mes", "char_greeting"),
    "mes_example": ("mes_example", "example_dialogue"),
    "creator_notes": ("creator_notes", "creatorcomment"),
}
_LATER_FIELDS = (
    *("system_prompt", "post_history_instructions", "alternate_greetings", "character_book", "tags", "creator"),
    *("character_version", "extensions", "nickname", "assets"),
)


@dataclass(frozen=True)
class Card:
    document: dict[str, Any]
    container: str = "json"  # or png, or charx
    files: dict[str, bytes] = field(default_factory=dict)  # by their paths in the card
    picture: bytes | None = None  # the PNG that carried it, without it

    @property
    def data(self) -> dict[str, Any]:
        """The V2 and V3 `data`. The top level, where V1 keeps everything, only fills its gaps."""
        top, nested = self.document, self.document.get("data")
        flat = {name: reading.first(*map(top.get, spellings)) for name, spellings in FLAT_FIELDS.items()}
        later = {} if isinstance(nested, dict) else {name: top.get(name) for name in _LATER_FIELDS}
        return {name: value for name, value in (flat | later).items() if value is not None} | reading.table(nested)


class NoCharacter(VoiceAgentError):
    """The file is a lorebook, which can only be added to a persona."""


def read_card(data: bytes) -> Card:
    card = read_container(data)
    _require_character(card.document)
    return card


def read_container(data: bytes) -> Card:
    """Whatever JSON it holds. The container is told by its content, as cards are often renamed."""
    if len(data) > MAX_CARD_BYTES:
        raise refusal(f"This file is larger than the limit of {MAX_CARD_BYTES // 10**6} MB for a card.")
    if not data.strip():
        raise refusal("This file is empty.")
    if data.startswith(png.SIGNATURE) and (card := _from_png(data)):
        return card
    if charx.is_archive(data):
        files = charx.unpack(data)
        return _card(files.pop(charx.CARD_NAME), "charx", files)
    if images.kind_of(data):
        raise refusal(
            "This picture has no character card in it. Chat apps and converters strip the card, "
            "so download the original PNG."
        )
    return _card(data, "json", {})


def _from_png(data: bytes) -> Card | None:
    picture, texts = png.split(data)
    text = reading.first(*map(texts.get, png.CARD_KEYWORDS))
    if text is None:
        return None
    content = text if text.lstrip().startswith(b"{") else reading.from_base64(text)
    if not content:
        raise refusal("The card in this PNG is damaged. Download it again.")
    assets = {key.removeprefix(png.ASSET_PREFIX): text for key, text in texts.items() if key not in png.CARD_KEYWORDS}
    return _card(content, "png", _decoded(assets), images.bare(picture))


def _card(content: bytes, container: str, files: dict[str, bytes], picture: bytes | None = None) -> Card:
    document = _document(content)
    ours = reading.table(reading.table(Card(document).data.get("extensions")).get(EXTENSION))
    return Card(document, container, _decoded(reading.table(ours.get("files"))) | files, picture)


def _decoded(encoded: dict[str, Any]) -> dict[str, bytes]:
    files = {path: reading.from_base64(text) for path, text in encoded.items() if isinstance(text, str | bytes)}
    return {path: data for path, data in files.items() if data is not None}


def _document(content: bytes) -> dict[str, Any]:
    if not content[:400].lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n").startswith((b"{", b"[", b"`")):
        raise refusal("This is not a character card, which is a PNG, JSON or CHARX file.")
    if content.count(b",") > MAX_JSON_VALUES:
        raise refusal(f"This card's JSON has more than the limit of {MAX_JSON_VALUES:,} values.")
    text = decode_text(content, "This card")
    if text.startswith("```"):  # as copied from a chat with the model that wrote it
        text = text.partition("\n")[2].rstrip().removesuffix("```")
    try:
        document = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise refusal(
            f"This card's JSON is broken or cut short at {place}: {error.msg.removesuffix(' at')}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise refusal("This card's JSON is nested too deeply, or has a number that is too long.") from error
    if _too_deep(document):
        raise refusal(f"This card's JSON is nested more than the limit of {MAX_JSON_DEPTH} deep.")
    return reading.table(document)


def _too_deep(document: Any) -> bool:
    level = [document]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
    return bool(level)


def _require_character(document: dict[str, Any]) -> None:
    """A name and a description alone are enough, but not among other things: package.json has them too."""
    spec, data = reading.text(document.get("spec")).lower(), Card(document).data
    if spec.startswith("lorebook") or ("entries" in document and "first_mes" not in data):
        raise NoCharacter("This is a lorebook with no character. Choose a persona to add it to.", "bad_file")
    telling = data.keys() & {"personality", "scenario", "first_mes", "mes_example"} or "char_name" in document
    plain = document.keys() == {"name", "description"}
    if not (telling or plain or (spec.startswith("chara_card") and data)):
        raise refusal("This JSON is not a character card: it has no name with a description, personality or first_mes.")
