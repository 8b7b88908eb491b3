"""Checking that a file is a VRM model which the page can show: binary glTF, version 0.x or 1.0, whole in one file."""

import json
import struct
from typing import Any

from voice_agent.errors import VoiceAgentError

MAX_VRM_BYTES = 100_000_000
MAGIC = b"glTF"
_MAX_JSON_BYTES = 10_000_000
# The magic, the glTF version and the file's length; then the first chunk's length and type.
_HEADER = struct.Struct("<4sIII4s")
# Each needs a decoder that the page does not carry.
_COMPRESSIONS = {
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_texture_basisu",
}


def check_vrm(data: bytes) -> None:
    check_size(len(data))
    try:
        magic, version, length, json_length, kind = _HEADER.unpack_from(data)
        if length > len(data) and magic == MAGIC:
            raise _refusal("This model is cut short. Download or export it again.")
        if (magic, version, kind) != (MAGIC, 2, b"JSON") or json_length > _MAX_JSON_BYTES:
            raise ValueError
        _check_document(json.loads(data[_HEADER.size : _HEADER.size + json_length]))
    except (struct.error, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise _refusal("This file is damaged, or is not a VRM model.") from error


def check_size(size: int) -> None:
    if size > MAX_VRM_BYTES:
        raise VoiceAgentError(f"A VRM model is limited to {MAX_VRM_BYTES // 10**6} MB.", "too_large")


def _check_document(document: Any) -> None:
    if not document.get("extensions", {}).keys() & {"VRM", "VRMC_vrm"}:
        raise _refusal("This is a glTF model with no VRM data. Export it as VRM 0.x or 1.0.")
    if needed := _COMPRESSIONS.intersection(document.get("extensionsRequired", ())):
        raise _refusal(f"This model is compressed with {min(needed)}. Export it without compression.")
    if any("uri" in part for part in (*document.get("buffers", ()), *document.get("images", ()))):
        raise _refusal("This model refers to other files. Export it with its textures inside.")


def _refusal(message: str) -> VoiceAgentError:
    return VoiceAgentError(message, "bad_file")
