"""Recognising pictures, and making the PNG that carries a card."""

import contextlib
import re
import struct
import zlib

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.cards import png
from voice_agent.persona.cards.limits import MAX_PIXELS

_SIGNATURES = {
    "png": re.escape(png.SIGNATURE),
    "jpg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
    "avif": rb"....ftypavi[fs]",
    "svg": rb"(?:\xef\xbb\xbf)?\s*(?:<[?!].{0,2000}?)?<svg[\s>]",
}
_DECODERS = {"jpg": "mjpeg", "gif": "gif", "webp": "webp"}
_BLANK_WIDTH, _BLANK_HEIGHT, _BLANK_COLOUR = 400, 600, b"\x5b\x6b\x80"
_BLANK_MARK = png.chunk(b"tEXt", b"voice-agent\0no portrait")


def kind_of(data: bytes) -> str | None:
    """The suffix that suits the bytes, whatever the card calls them."""
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, data, re.DOTALL)), None)


def bare(data: bytes | None) -> bytes | None:
    """The picture without any card that it carries. None if it is no picture."""
    kind = kind_of(data) if data else None
    if data is None or kind != "png":
        return data if kind else None
    with contextlib.suppress(VoiceAgentError):
        return None if _BLANK_MARK in data else png.split(data)[0]
    return None


def as_png(picture: bytes | None) -> bytes:
    """A plain panel stands in for none, and for one that FFmpeg cannot decode, such as SVG."""
    kind = kind_of(picture) if picture else None
    if picture and kind == "png":
        return picture
    return (picture and kind in _DECODERS and _convert(picture, _DECODERS[kind])) or _blank()


def _convert(picture: bytes, codec: str) -> bytes | None:
    import av

    with contextlib.suppress(av.FFmpegError, IndexError):
        decoder, encoder = av.CodecContext.create(codec, "r"), av.CodecContext.create("png", "w")
        assert isinstance(decoder, av.VideoCodecContext) and isinstance(encoder, av.VideoCodecContext)
        decoder.options = {"max_pixels": str(MAX_PIXELS)}
        frame = (decoder.decode(av.Packet(picture)) or decoder.decode(None))[0].reformat(format="rgba")
        encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "rgba"
        return b"".join(map(bytes, [*encoder.encode(frame), *encoder.encode(None)]))
    return None


def _blank() -> bytes:
    header = png.chunk(b"IHDR", struct.pack(">IIBBBBB", _BLANK_WIDTH, _BLANK_HEIGHT, 8, 2, 0, 0, 0))
    pixels = png.chunk(b"IDAT", zlib.compress((b"\0" + _BLANK_COLOUR * _BLANK_WIDTH) * _BLANK_HEIGHT))
    return png.SIGNATURE + header + _BLANK_MARK + pixels + png.chunk(b"IEND", b"")
