"""Giving a persona another face, from a picture, a card or a VRM model, and giving it back an earlier one."""

import hashlib
import json
import struct
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from voice_agent.errors import VoiceAgentError
from voice_agent.files import file_inside
from voice_agent.persona.cards import images
from voice_agent.persona.cards.assets import Pictures, pictures_of
from voice_agent.persona.cards.card import read_card
from voice_agent.persona.cards.reading import refusal
from voice_agent.persona.editing import update_persona
from voice_agent.persona.folder import digest
from voice_agent.persona.index import Summary
from voice_agent.persona.library import PersonaLibrary
from voice_agent.persona.model import EMOTIONS

_FOLDER = "face"  # a folder of their own keeps uploads from overwriting the files that the persona came with
MOST_EARLIER = 50  # the files of older ones stay in the folder
ORIGINAL = "original"
_FILE = f"{_FOLDER}/earlier.json"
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


class Face(BaseModel):
    """Its paths are relative to the persona's folder."""

    model_config = ConfigDict(frozen=True)

    avatar: str | None = None
    sprites: dict[str, str] = {}
    vrm: str | None = None

    @classmethod
    def of(cls, summary: Summary) -> "Face":
        avatar, vrm = (path.as_posix() if path else None for path in (summary.avatar, summary.vrm))
        return cls(
            avatar=avatar, vrm=vrm, sprites={each: path.as_posix() for each, path in sorted(summary.sprites.items())}
        )

    @property
    def paths(self) -> list[str]:
        """The one that stands for it is first."""
        return [*filter(None, (self.sprites.get("calm"), self.avatar, *self.sprites.values(), self.vrm))]


class _EarlierFaces(BaseModel):
    version: Literal[1] = 1
    faces: list[Face]  # newest first


def earlier_faces(library: PersonaLibrary, name: str) -> dict[str, tuple[Face, Path]]:
    """By id, each with the folder that holds its files. The newest is first, and a bundled one last."""
    found = library.find(name)
    faces = {digest(each.model_dump_json()): (each, found.folder) for each in _read(found.folder)}
    if original := library.original(found.summary.id):
        bundled = Face.of(original.summary)
        faces = {id: each for id, each in faces.items() if each[0] != bundled} | {ORIGINAL: (bundled, original.folder)}
    return {
        id: (face, folder)
        for id, (face, folder) in faces.items()
        if face != Face.of(found.summary) and all(file_inside(folder, folder / path) for path in face.paths)
    }


def earlier_face(library: PersonaLibrary, name: str, id: str) -> tuple[Face, Path]:
    if found := earlier_faces(library, name).get(id):
        return found
    raise VoiceAgentError("That persona had no such face, or its files have gone.", "not_found")


def restore_face(library: PersonaLibrary, name: str, id: str) -> str:
    """Nothing but the face changes. Returns the persona's id."""
    face, source = earlier_face(library, name, id)
    own = library.find(name).folder
    # A bundled persona may have got other files since the user's copy was made.
    missing = {path: (source / path).read_bytes() for path in face.paths if not (own / path).exists()}
    return _replace_face(library, name, face.model_dump(), missing)


def _replace_face(library: PersonaLibrary, name: str, changes: dict[str, Any], files: dict[str, bytes]) -> str:
    """Change a face's fields, and note the face that it had. Returns the persona's id."""
    found = library.find(name)
    old = Face.of(found.summary)
    faces = [old, *(each for each in _read(found.folder) if each != old)][:MOST_EARLIER]
    return update_persona(
        library, name, changes, files | {_FILE: _EarlierFaces(faces=faces).model_dump_json().encode()}
    )


def _read(folder: Path) -> list[Face]:
    try:
        return _EarlierFaces.model_validate_json((folder / _FILE).read_bytes()).faces
    except (OSError, ValidationError):
        return []


def change_face(library: PersonaLibrary, name: str, content: bytes, emotion: str | None = None) -> str:
    """Whatever would be shown in place of the new face is unset, and can be restored. Returns the persona's id."""
    folder, files = library.find(name).folder, dict[str, bytes]()

    def keep(stem: str, data: bytes, suffix: str | None = None) -> str:
        if not suffix and (fault := images.fault_of(data)):
            raise refusal(fault)
        suffix = suffix or images.kind_of(data)
        if (folder / (path := f"{_FOLDER}/{stem}.{suffix}")).exists():
            path = f"{_FOLDER}/{stem}-{hashlib.sha256(data).hexdigest()[:12]}.{suffix}"
        files[path] = data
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
    return _replace_face(library, name, changes, files)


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
