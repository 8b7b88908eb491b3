"""Reads a text file however an editor saved it, and points out what an editor or a paste may have slipped in."""

import codecs
import re
from pathlib import Path

from tts.errors import VoiceError

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_TOML_HINTS = (
    (r"\\", "Put a Windows path in 'single quotes'."),
    ("[“”‘’]", "Use straight quotes."),
    (r"[^\S \t]", "It has a no-break or full-width space; use a plain one."),
    ("^```", "Remove the ``` lines."),
)


def read_text(path: Path, limit: int) -> str:
    """The text of a UTF-8, UTF-16, GBK or Windows-1252 file of at most `limit` bytes, with \\n line ends.

    Raises VoiceError, whose message names the file.
    """
    try:
        # Opening a pipe would wait for ever.
        if path.exists() and not path.is_file():
            raise VoiceError(f"{path} is not a file.", "unreadable_file")
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise VoiceError(f"Cannot read {path}: {error.strerror or error}.", "unreadable_file") from error
    if len(data) > limit:
        raise VoiceError(f"{path} is larger than the limit of {limit:,} bytes.", "too_large")
    text = _decode(data)
    if text is None or "\0" in text:
        raise VoiceError(f"{path} is not text in a known encoding. Save it as UTF-8.", "unreadable_file")
    # Ctrl+Z is the end-of-file mark that some Windows tools still append.
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def toml_hint(text: str, line: int) -> str:
    """A sentence to add, with its leading space, if the line that a TOML parser refused has a well-known fault."""
    written = "".join(text.split("\n")[line - 1 : line])
    return next((f" {hint}" for pattern, hint in _TOML_HINTS if re.search(pattern, written)), "")


def _decode(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return _attempt(data, encoding)
    if b"\0" in data:
        return _attempt(data, "utf-16-le" if data[1::2].count(0) >= data[::2].count(0) else "utf-16-be")
    if (text := _attempt(data, "utf-8")) is not None:
        return text
    chinese = _attempt(data, "gb18030")
    if chinese is not None and _looks_chinese(chinese):
        return chinese
    western = _attempt(data, "cp1252")
    # Western text has an accent here and there; long runs of them are some other encoding.
    if western is not None and not re.search(rb"[\x80-\xff]{4}", data):
        return western
    return chinese


def _looks_chinese(text: str) -> bool:
    """An accented letter and its neighbour also decode as GBK, but to a rare character inside a Latin word."""
    wide = [char for char in text if not char.isascii()]
    # GB 2312 puts its punctuation and everyday characters before 0xD8.
    everyday = sum(b"" < char.encode("gb2312", "ignore") < b"\xd8" for char in wide)
    return everyday > len(wide) / 2 or not re.search(r"[A-Za-z][^\x00-\x7f]|[^\x00-\x7f][A-Za-z]", text)


def _attempt(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None
