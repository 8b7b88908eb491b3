"""Reading what other programs have written as a card: how large it may be, and JSON with any idea of the types."""

import base64
import math
from typing import Any

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.text import clean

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


_LARGEST = 1_000_000_000


def table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def first(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


def text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(texts(value))
    return clean(str(value)) if isinstance(value, str | int | float) and not isinstance(value, bool) else ""


def texts(value: Any) -> list[str]:
    return list(filter(None, map(text, value if isinstance(value, list) else [value])))


def flag(value: Any, default: bool) -> bool:
    if isinstance(value, str):
        return {"true": True, "1": True, "false": False, "0": False}.get(value.strip().lower(), default)
    return bool(value) if isinstance(value, int) else default


def number(value: Any, default: int | None, low: int = -_LARGEST, high: int = _LARGEST) -> int | None:
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        return default
    return min(max(round(found), low), high) if math.isfinite(found) else default


def from_base64(value: str | bytes) -> bytes | None:
    """In either alphabet, with or without its padding."""
    try:
        return base64.urlsafe_b64decode((value.encode("ascii") if isinstance(value, str) else value) + b"==")
    except ValueError:
        return None
