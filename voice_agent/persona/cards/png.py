"""The text chunks of a PNG, in which a card travels. The pixels are never decoded."""

import base64
import re
import struct
import zlib
from collections.abc import Iterator, Mapping

from voice_agent.persona.cards.reading import MAX_PNG_CHUNKS, refusal

SIGNATURE = b"\x89PNG\r\n\x1a\n"
CARD_KEYWORDS = ("ccv3", "chara")  # the first that is present wins
ASSET_PREFIX = "chara-ext-asset_:"
_KEYWORD = re.compile("[!-~]{1,79}")


def split(data: bytes) -> tuple[bytes, dict[str, bytes]]:
    """The picture without its card, and the text of the card's chunks by keyword."""
    picture, texts = [SIGNATURE], dict[str, bytes]()
    for kind, whole in _chunks(data):
        raw, _, text = whole[8:-4].partition(b"\0") if kind == b"tEXt" else (b"", b"", b"")
        keyword = raw.decode("latin-1")
        if keyword.lower() in CARD_KEYWORDS:
            texts.setdefault(keyword.lower(), text)
        elif keyword.lower().startswith(ASSET_PREFIX):
            texts.setdefault(ASSET_PREFIX + keyword[len(ASSET_PREFIX) :], text)
        else:
            picture.append(whole)
    return b"".join(picture), texts


def join(picture: bytes, contents: Mapping[str, bytes]) -> bytes:
    """Add each content to a picture from `split`, in base64 under its keyword."""
    texts = (chunk(b"tEXt", key.encode() + b"\0" + base64.b64encode(data)) for key, data in contents.items())
    end = chunk(b"IEND", b"")
    return b"".join([picture.removesuffix(end), *texts, end])


def can_carry(path: str) -> bool:
    return bool(_KEYWORD.fullmatch(ASSET_PREFIX + path))


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Only the picture's own checksums count: card editors have written wrong ones, and JSON is its own check."""
    at = len(SIGNATURE)
    for _ in range(MAX_PNG_CHUNKS):
        kind, end = data[at + 4 : at + 8], at + 12 + int.from_bytes(data[at : at + 4])
        if end > len(data):
            raise refusal("This PNG is cut short. Download it again.")
        damaged = kind[:1].isupper() and zlib.crc32(data[at + 4 : end - 4]) != int.from_bytes(data[end - 4 : end])
        if damaged or not kind.isalpha():
            raise refusal("This PNG is damaged. Download it again.")
        yield kind, data[at:end]
        if kind == b"IEND":
            return
        at = end
    raise refusal(f"This PNG has more than the limit of {MAX_PNG_CHUNKS:,} chunks.")
