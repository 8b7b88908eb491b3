"""Recognising pictures, and making the PNG that carries a card."""

import contextlib
import io
import re
from xml.parsers import expat

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.cards import png
from voice_agent.persona.cards.reading import MAX_PIXELS

_SIGNATURES = {
    "png": re.escape(png.SIGNATURE),
    "jpg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
    "avif": rb"....ftypavi[fs]",
    "svg": rb"(?:\xef\xbb\xbf)?\s*(?:<[?!].{0,2000}?)?<svg[\s>]",
}
_BLANK_SIZE, _BLANK_COLOUR = (400, 600), "#5b6b80"
_BLANK_MARK = b"voice-agent\0no portrait"


def kind_of(data: bytes) -> str | None:
    """The suffix that suits the bytes, whatever the card calls them. They are kept as they are, and not decoded."""
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, data, re.DOTALL)), None)


def bare(data: bytes | None) -> bytes | None:
    """The picture without any card that it carries. None if it is no picture."""
    kind = kind_of(data) if data else None
    if data is None or kind != "png":
        return data if kind else None
    with contextlib.suppress(VoiceAgentError):
        return None if png.chunk(b"tEXt", _BLANK_MARK) in data else png.split(data)[0]
    return None


def fault_of(picture: bytes) -> str | None:
    """Why a browser could not show it, if so. It is decoded, so this blocks."""
    damaged = "This picture is damaged or cut short. Save or download it again."
    if kind_of(picture) == "svg":
        try:
            expat.ParserCreate(namespace_separator=" ").Parse(picture.lstrip(), True)
        except (expat.ExpatError, LookupError) as error:
            return f"This SVG picture is damaged: {error}."
        except ValueError:  # it is in an encoding such as GBK, which only the browser reads
            return None
        return None
    from PIL import Image

    too_large = f"A picture is limited to {MAX_PIXELS // 10**6} million pixels."
    try:
        with Image.open(io.BytesIO(picture), formats=("PNG", "JPEG", "GIF", "WEBP", "AVIF")) as image:
            image.draft(None, _BLANK_SIZE)  # a JPEG is then decoded at a fraction of its size
            if image.width * image.height > MAX_PIXELS:
                return too_large
            image.load()
    except Image.DecompressionBombError:
        return too_large
    except (OSError, ValueError, SyntaxError, RuntimeError):
        return damaged
    return None


def as_png(picture: bytes | None) -> bytes:
    """A plain panel stands in for none, and for one that is damaged, is SVG or has over `MAX_PIXELS`."""
    if picture and kind_of(picture) == "png":
        return picture
    from PIL import Image, ImageOps, PngImagePlugin

    output = io.BytesIO()
    with (
        contextlib.suppress(OSError, ValueError, SyntaxError, RuntimeError, Image.DecompressionBombError),
        Image.open(io.BytesIO(picture or b""), formats=("JPEG", "GIF", "WEBP", "AVIF")) as image,
    ):
        if image.width * image.height <= MAX_PIXELS:
            # A profile would describe the old colour space, such as CMYK.
            ImageOps.exif_transpose(image).convert("RGBA").save(output, "PNG", icc_profile=None)
            return output.getvalue()
    mark = PngImagePlugin.PngInfo()
    mark.add(b"tEXt", _BLANK_MARK)
    Image.new("RGB", _BLANK_SIZE, _BLANK_COLOUR).save(output := io.BytesIO(), "PNG", pnginfo=mark)
    return output.getvalue()
