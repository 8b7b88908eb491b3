"""Character cards: V1, V2 and V3, as JSON, PNG and CHARX. Also standalone lorebooks."""

from voice_agent.persona.cards.card import NoCharacter
from voice_agent.persona.cards.exporting import Container, Spec, export_card
from voice_agent.persona.cards.importing import ImportedCard, import_card, read_card_file
from voice_agent.persona.cards.lorebooks import import_lorebook
from voice_agent.persona.cards.reading import MAX_CARD_BYTES

__all__ = [
    "MAX_CARD_BYTES",
    "Container",
    "ImportedCard",
    "NoCharacter",
    "Spec",
    "export_card",
    "import_card",
    "import_lorebook",
    "read_card_file",
]
