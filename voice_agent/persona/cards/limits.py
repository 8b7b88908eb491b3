"""How large a card may be, and how one is refused."""

from voice_agent.errors import VoiceAgentError

MAX_CARD_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_ARCHIVE_FILES = 5000
MAX_ASSETS = 5000
MAX_PNG_CHUNKS = 100_000
MAX_JSON_DEPTH = 64
MAX_JSON_VALUES = 1_000_000
MAX_PIXELS = 40_000_000


def refusal(message: str) -> VoiceAgentError:
    return VoiceAgentError(message, "bad_file")
