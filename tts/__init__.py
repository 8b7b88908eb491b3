"""Speech synthesis. The names offered here are a client for GPT-SoVITS servers; submodules may change."""

from importlib import import_module
from typing import TYPE_CHECKING

from tts.errors import VoiceError

if TYPE_CHECKING:
    from tts.audio import Audio
    from tts.gpt_sovits.client import GptSovitsClient
    from tts.gpt_sovits.request import Reference, Weights

__all__ = ["Audio", "GptSovitsClient", "Reference", "VoiceError", "Weights"]

# Imported on first use, so that `import tts` loads neither NumPy nor httpx.
_HOMES = {
    "Audio": "tts.audio",
    "GptSovitsClient": "tts.gpt_sovits.client",
    "Reference": "tts.gpt_sovits.request",
    "Weights": "tts.gpt_sovits.request",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'tts' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
