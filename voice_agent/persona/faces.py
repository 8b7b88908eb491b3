"""Giving a persona another face, from a picture, a card or a VRM model."""

import json
import struct
from typing import Any

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.cards import images
from voice_agent.persona.cards.assets import Pictures, pictures_of
from voice_agent.persona.cards.card import read_card
from voice_agent.persona.cards.reading import refusal
from voice_agent.persona.editing import update_persona
from voice_agent.persona.library import PersonaLibrary
from voice_agent.persona.model import EMOTIONS

# A folder of their own keeps these from overwriting the files that the persona came with.
_FOLDER = "face"
MAX_VRM_BYTES = 100_000_000
_VRM_MAGIC = b"glTF"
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


def change_face(library: PersonaLibrary, name: str, content: bytes, emotion: str | None = None) -> str:
    """Whatever would be shown in place of the new face is unset, and its files stay. Returns the persona's id."""
    files: dict[str, bytes] = {}

    def keep(stem: str, data: bytes, suffix: str | None = None) -> str:
        files[path := f"{_FOLDER}/{stem}.{suffix or images.kind_of(data)}"] = data
        return path

    changes: dict[str, Any] = {"vrm": None}
    if emotion is not None:
        if emotion not in EMOTIONS:
            raise VoiceAgentError(f"emotion: it should be one of {', '.join(EMOTIONS)}.", "invalid")
        if not (picture := images.bare(content)):
            raise refusal("A sprite should be an SVG, PNG, JPEG, WebP, GIF or AVIF picture.")
        others = {each: path.as_posix() for each, path in library.find(name).summary.sprites.items()}
        changes["sprites"] = others | {emotion: keep(emotion, picture)}
    elif content.startswith(_VRM_MAGIC):
        check_vrm(content)
        changes["vrm"] = keep("model", content, "vrm")
    else:
        pictures = _pictures(content)
        changes["sprites"] = {each: keep(each, sprite) for each, sprite in pictures.sprites.items()}
        if pictures.avatar:
            changes["avatar"] = keep("portrait", pictures.avatar)
    return update_persona(library, name, changes, files)


def _pictures(content: bytes) -> Pictures:
    """A PNG or a JPEG may be a card, or just a picture."""
    try:
        card = read_card(content)
    except VoiceAgentError as error:
        if picture := images.bare(content):
            return Pictures(picture, {})
        if content.startswith(b"PK"):
            raise
        raise refusal("This file is not a picture, a character card or a VRM model, or it is damaged.") from error
    pictures = pictures_of(card)
    if not pictures.avatar and not pictures.sprites:
        raise refusal("This card has no pictures in it.")
    return pictures


def check_vrm(data: bytes) -> None:
    """The page can show binary glTF with VRM 0.x or 1.0 data, whole in one file."""
    check_size(len(data))
    try:
        magic, version, length, json_length, kind = _HEADER.unpack_from(data)
        if length > len(data) and magic == _VRM_MAGIC:
            raise refusal("This model is cut short. Download or export it again.")
        if (magic, version, kind) != (_VRM_MAGIC, 2, b"JSON") or json_length > _MAX_JSON_BYTES:
            raise ValueError
        _check_document(json.loads(data[_HEADER.size : _HEADER.size + json_length]))
    except (struct.error, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise refusal("This file is damaged, or is not a VRM model.") from error


def check_size(size: int) -> None:
    if size > MAX_VRM_BYTES:
        raise VoiceAgentError(f"A VRM model is limited to {MAX_VRM_BYTES // 10**6} MB.", "too_large")


def _check_document(document: Any) -> None:
    if not document.get("extensions", {}).keys() & {"VRM", "VRMC_vrm"}:
        raise refusal("This is a glTF model with no VRM data. Export it as VRM 0.x or 1.0.")
    if needed := _COMPRESSIONS.intersection(document.get("extensionsRequired", ())):
        raise refusal(f"This model is compressed with {min(needed)}. Export it without compression.")
    if any("uri" in part for part in (*document.get("buffers", ()), *document.get("images", ()))):
        raise refusal("This model refers to other files. Export it with its textures inside.")
