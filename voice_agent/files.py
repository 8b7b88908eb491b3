"""Reading the files that people give us, writing our own, and noticing that one has changed."""

import os
import re
import time
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

MAX_TEXT_BYTES = 1_000_000
_ENCODINGS = ["utf_16", "utf_32", "gb18030", "cp1252", "utf_16_le", "utf_16_be"]
# Western text is often valid GBK as well, but then reads as Chinese characters inside Latin words.
_MIXED_WORD = re.compile(r"(?:[a-z]|\b[A-Z])[\u3400-\uf8ff]|[\u3400-\uf8ff][a-z]")
# Text in another encoding holds a little valid UTF-8 by chance, but not this many bytes of it for each fault.
_DAMAGED_UTF8_RATIO = 4
# Two writes within one tick of the file system's clock get the same time. FAT's tick is two seconds.
_FINE_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_000_000_000

Stamp = tuple[int, int, int, int]


def decode_text(data: bytes, source: str) -> str:
    """UTF-8, UTF-16, GBK or Windows-1252 as text with \\n line ends. `source` names the bytes in the error."""
    # UTF-8 is never put to the guess, which takes some short files, such as NAME=王, for another encoding.
    text = data.decode(errors="replace").rstrip("\0")
    faults = text.count("\ufffd") - data.count("\ufffd".encode())
    if faults and len(data) - len(text) > _DAMAGED_UTF8_RATIO * faults:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise VoiceAgentError(f"{source} is UTF-8, but line {line} is damaged or in another encoding.", "bad_file")
    if faults or "\0" in text:
        from charset_normalizer import from_bytes

        matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=99, preemptive_behaviour=False)
        readable = [match for match in matches if "\0" not in str(match)]
        if not readable:
            raise VoiceAgentError(f"{source} is not text in a known encoding. Save it as UTF-8.", "bad_file")
        text = str(min(readable, key=_doubt))
    # Ctrl+Z is the end-of-file mark that some Windows tools still append.
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _doubt(reading: "CharsetMatch") -> tuple[bool, bool, float]:
    """The library's own order settles a short file by chance: a name in GBK looks as sound in Windows-1252.

    A byte-order mark is proof, and any even number of bytes is valid as UTF-16 without one.
    """
    chinese = "gb18030" in reading.could_be_from_charset
    chaos = 0 if chinese and not _MIXED_WORD.search(str(reading)) else reading.chaos + (0.02 if chinese else 0.01)
    return not reading.bom, reading.encoding.startswith("utf"), chaos


def read_head(path: Path, limit: int) -> bytes:
    """One byte past the limit at most, which is enough to be refused."""
    try:
        # Opening a pipe would wait for ever.
        if path.exists() and not path.is_file():
            raise VoiceAgentError(f"{path} is not a file.", "bad_file")
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise VoiceAgentError(f"Cannot read {path}: {error.strerror or error}.", "bad_file") from error


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    if len(data := read_head(path, limit)) > limit:
        raise VoiceAgentError(f"{path} is larger than the limit of {limit:,} bytes.", "bad_file")
    return decode_text(data, str(path))


def write_atomically(path: Path, data: bytes, *, private: bool = False, durable: bool = True) -> None:
    """A reader never sees half of it. Other users cannot read a `private` one. Only `durable` waits for the disk."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        scratch.touch(0o600 if private else 0o666, exist_ok=False)
        with scratch.open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def stamp(path: Path) -> Stamp | None:
    """What differs after any later change. None if the path is missing, or changed too lately to be sure."""
    try:
        status = path.stat()
    except OSError:
        return None
    tick = _FINE_TICK_NS if status.st_mtime_ns % 10_000_000 else _COARSE_TICK_NS
    if abs(time.time_ns() - status.st_mtime_ns) < tick:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def file_inside(folder: Path, path: Path) -> bool:
    """Whether it is a plain file that lies in the folder, once links are followed."""
    try:
        return path.is_file() and path.resolve().is_relative_to(folder.resolve())
    except (OSError, RuntimeError, ValueError):
        return False
