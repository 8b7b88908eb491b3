"""Giving a persona another face, from a picture, a card or a VRM model."""

from typing import Any

from voice_agent.errors import VoiceAgentError
from voice_agent.persona import vrm
from voice_agent.persona.cards import images
from voice_agent.persona.cards.assets import Pictures, pictures_of
from voice_agent.persona.cards.card import read_card
from voice_agent.persona.cards.limits import refusal
from voice_agent.persona.editing import update_persona
from voice_agent.persona.emotions import EMOTIONS
from voice_agent.persona.library import PersonaLibrary

# A folder of their own keeps these from overwriting the files that the persona came with.
_FOLDER = "face"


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
    elif content.startswith(vrm.MAGIC):
        vrm.check_vrm(content)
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
