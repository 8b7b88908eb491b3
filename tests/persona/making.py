"""Personas and cards to test with. The containers are built and read here, without the code under test."""

import base64
import io
import json
import struct
import zipfile
import zlib

from voice_agent.bundled import bundled
from voice_agent.persona.library import Persona, PersonaLibrary


def new_library(directory):
    return PersonaLibrary(bundled("personas"), directory)


def persona(**fields):
    return Persona(**{"id": "mira", "name": "Mira", "description": "A ferry pilot."} | fields)


def write(library, folder, text):
    path = library.directory / folder / "persona.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def card(spec="v2", **data):
    fields = {"name": "Mira", "description": "{{char}} pilots a ferry.", "first_mes": "All aboard, {{user}}!"}
    return {"spec": f"chara_card_{spec}", "spec_version": f"{spec[1]}.0", "data": fields | data}


def as_json(document):
    return json.dumps(document).encode()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def picture(shade=0, texts=()):
    """A one-pixel PNG, with each (keyword, bytes) after the pixels, where most real cards have it."""
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    chunks = b"".join(chunk(b"tEXt", key.encode() + b"\0" + base64.b64encode(data)) for key, data in texts)
    pixels = chunk(b"IDAT", zlib.compress(bytes([0, shade])))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunks + chunk(b"IEND", b"")


def as_png(document, shade=0):
    return picture(shade, [("chara", as_json(document))])


def as_charx(document, files=(), compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in ({"card.json": as_json(document)} if document else {}).items():
            archive.writestr(name, data)
        for name, data in dict(files).items():
            archive.writestr(name, data)
    return buffer.getvalue()


def texts_in(png):
    found, at = {}, 8
    while at < len(png):
        length, kind = struct.unpack_from(">I4s", png, at)
        body = png[at + 8 : at + 8 + length]
        assert png[at : at + 12 + length] == chunk(kind, body)
        if kind == b"tEXt" and body.startswith((b"chara", b"ccv3")):
            key, text = body.split(b"\0")
            assert key.decode() not in found
            found[key.decode()] = base64.b64decode(text)
        at += 12 + length
    assert kind == b"IEND"
    return found


def document_in(exported):
    if exported.startswith(b"{"):
        return json.loads(exported)
    texts = texts_in(exported)
    return json.loads(texts.get("ccv3") or texts["chara"])


def asset(kind, name, uri):
    return {"type": kind, "name": name, "uri": uri, "ext": "png"}


def data_uri(data):
    return "data:image/png;base64," + base64.b64encode(data).decode()
