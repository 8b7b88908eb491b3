"""The voice that the GPTSOVITS_* variables define."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tts.errors import VoiceError
from tts.fields import Fields
from tts.folders import VoiceEntry
from tts.voicefile import parse_voice

_ENTRY = VoiceEntry("gptsovits-env", "GPT-SoVITS (environment)", "environment")
# Each stands for a field of voice.toml.
_VARIABLES = {
    "url": "GPTSOVITS_API_URL",
    "reference.server_path": "GPTSOVITS_REFER_WAV_PATH",
    "reference.transcript": "GPTSOVITS_PROMPT_TEXT",
    "language": "GPTSOVITS_PROMPT_LANG",
    "text_language": "GPTSOVITS_TEXT_LANG",
}


def environment_entries(environ: Mapping[str, str]) -> list[VoiceEntry]:
    """One entry if the variables name a server or a reference, and otherwise none."""
    url, path, transcript, language, text_language = (environ.get(name, "").strip() for name in _VARIABLES.values())
    if not url and not path:
        return []
    settings = {
        "id": _ENTRY.id,
        "name": _ENTRY.name,
        "engine": "gpt-sovits",
        "url": re.split(r"\s*,\s*", url) if url else [],
        "language": language,
        "text_language": text_language,
        # With no path, a legacy server speaks in its default voice.
        "reference": {"server_path": path, "transcript": transcript},
    }
    try:
        return [replace(_ENTRY, voice=parse_voice(Fields(settings), Path(), {}))]
    except VoiceError as error:
        field, _, complaint = str(error).partition(" ")
        return [replace(_ENTRY, problem=f"{_VARIABLES.get(field, field)} {complaint}")]
