"""A card's portrait and sprites, and its other assets on their way out. A remote one is never fetched."""

import base64
import re
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote_to_bytes

from voice_agent.persona.cards import images, png, reading
from voice_agent.persona.cards.card import Card
from voice_agent.persona.cards.reading import MAX_ASSETS, MAX_UNPACKED_BYTES, refusal
from voice_agent.persona.model import EMOTIONS, PICTURE_TYPES

_EMBEDDED = re.compile("embedd?ed://|__asset:", re.IGNORECASE)
# The best stand-in first. The English names are mostly SillyTavern's.
_SPRITE_NAMES = {
    "calm": ("neutral", "default", "normal", "idle", "平静", "默认"),
    "happy": ("joy", "happiness", "smile", "smiling", "amusement", "开心", "高兴"),
    "excited": ("excitement", "兴奋"),
    "sad": ("sadness", "grief", "crying", "disappointment", "难过", "伤心"),
    "angry": ("anger", "annoyance", "annoyed", "生气"),
    "surprised": ("surprise", "shocked", "惊讶"),
    "tired": ("sleepy", "exhausted", "疲惫", "困"),
    "hungry": ("hunger", "饿"),
}
Asset = dict[str, Any]


@dataclass(frozen=True)
class Pictures:
    avatar: bytes | None
    sprites: dict[str, bytes]


def pictures_of(card: Card) -> Pictures:
    assets = _assets(card)
    if len(assets) > MAX_ASSETS:
        raise refusal(f"This card lists more than the limit of {MAX_ASSETS:,} assets.")
    # Many assets can name one file, and an export writes it out for each.
    if sum(len(card.files.get(_path(_uri(asset)) or "", b"")) for asset in assets) > MAX_UNPACKED_BYTES:
        raise refusal(f"This card's assets come to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB.")
    icon = _icon(assets, card.picture)
    sprites = {}
    for emotion in EMOTIONS:
        contents = (images.bare(_content(asset, card)) for asset in _sprites(assets, emotion))
        if sprite := next(filter(None, contents), None):
            sprites[emotion] = sprite
    return Pictures((icon and images.bare(_content(icon, card))) or card.picture, sprites)


def asset_warnings(card: Card) -> list[str]:
    uris = [_uri(asset) for asset in _assets(card)]
    remote = sum(uri[:8].lower().startswith(("http://", "https://")) for uri in uris)
    missing = sum(path is not None and path not in card.files for path in map(_path, uris))
    counts = {"Assets on the web, which were not fetched": remote, "Assets that the card lists but lacks": missing}
    return [f"{what}: {count}." for what, count in counts.items() if count]


def pack(card: Card, wanted: Pictures, container: str) -> Card:
    """The card as that container can hold it, showing the wanted pictures. Its `files` still need a place."""
    same_avatar = pictures_of(card).avatar == wanted.avatar
    cover = card.picture if same_avatar else None
    assets, files, extensions = [], dict(card.files), repr(card.data.get("extensions"))
    for asset in _assets(card):
        path = _path(_uri(asset))
        stays = container == "png" and _uri(asset).startswith("__asset:") and png.can_carry(path or "")
        if path in card.files and not stays:
            asset = asset | {"uri": _data_uri(card.files[path])}
            # RisuAI's extension refers to the same chunks.
            if f"__asset:{path}'" not in extensions:
                files.pop(path, None)
        assets.append(asset)
    picture = (cover or images.as_png(wanted.avatar)) if container == "png" else None
    shown = pictures_of(Card({"data": {"assets": assets}}, container, files, images.bare(picture)))
    if shown.avatar != wanted.avatar:
        icon = _icon(assets, images.bare(picture))
        assets = _replace(assets, [icon] if icon else [], "icon", "main", wanted.avatar)
    if cover and not picture and cover != wanted.avatar:
        assets = _replace(assets, [], "icon", "cover", cover)
    for emotion in EMOTIONS:
        if shown.sprites.get(emotion) != (sprite := wanted.sprites.get(emotion)):
            old = _sprites(assets, emotion)
            assets = _replace(assets, old[:1] if sprite else old, "emotion", emotion, sprite)
    data = card.data if assets == _assets(card) else card.data | {"assets": assets}
    return replace(card, document=card.document | {"data": data}, container=container, files=files, picture=picture)


def _assets(card: Card) -> list[Asset]:
    assets = card.data.get("assets")
    return [asset for asset in assets if isinstance(asset, dict)] if isinstance(assets, list) else []


def _word(asset: Asset, key: str) -> str:
    return reading.text(asset.get(key)).lower()


def _uri(asset: Asset) -> str:
    uri = asset.get("uri")
    return uri if isinstance(uri, str) else ""


def _path(uri: str) -> str | None:
    scheme = _EMBEDDED.match(uri)
    return uri[scheme.end() :] if scheme else None


def _icon(assets: list[Asset], picture: bytes | None) -> Asset | None:
    icons = [asset for asset in assets if _word(asset, "type") == "icon"]
    main = [icon for icon in icons if _word(icon, "name") == "main"]
    return next(iter(main or ([] if picture else icons)), None)


def _sprites(assets: list[Asset], emotion: str) -> list[Asset]:
    """Those that show the emotion, the best first. "joy-2.png" counts as joy."""
    names = (emotion, *_SPRITE_NAMES[emotion])
    sprites = [asset for asset in assets if _word(asset, "type") in ("emotion", "expression")]
    stems = [(re.split(r"[-_. \d]", _word(asset, "name"))[0], asset) for asset in sprites]
    return [asset for name in names for stem, asset in stems if stem == name]


def _content(asset: Asset, card: Card) -> bytes | None:
    uri = _uri(asset)
    if uri[:5].lower() == "data:":
        header, _, body = uri.partition(",")
        return (
            reading.from_base64(body) if header.endswith(";base64") else unquote_to_bytes(body.encode(errors="replace"))
        )
    return card.files.get(_path(uri) or "")


def _data_uri(content: bytes) -> str:
    kind = PICTURE_TYPES.get(f".{images.kind_of(content)}", "application/octet-stream")
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _replace(assets: list[Asset], old: list[Asset], kind: str, name: str, content: bytes | None) -> list[Asset]:
    kept = [asset for asset in assets if not any(asset is each for each in old)]
    if content is None:
        return kept
    new = {"type": kind, "uri": _data_uri(content), "name": name, "ext": images.kind_of(content)}
    position = next((index for index, asset in enumerate(assets) if old and asset is old[0]), len(kept))
    # A sprite keeps its name, by which other programs know it.
    kept.insert(position, old[0] | new | {"name": old[0]["name"]} if old and kind == "emotion" else new)
    return kept
