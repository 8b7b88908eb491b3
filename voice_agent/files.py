"""Reading the files that people give us, writing our own, and noticing that one has changed."""

import os
import time
import uuid
from pathlib import Path

from voice_agent.errors import VoiceAgentError

MAX_TEXT_BYTES = 1_000_000
# A short text looks equally sound in several encodings, so each has a handicap, on charset_normalizer's scale of chaos.
# A byte-order mark is proof. Western text is seldom valid GB 2312, but is often valid in its superset, GB 18030.
# Any even number of bytes is valid as UTF-16 with no mark.
_HANDICAPS = {"utf_32": -9, "utf_16": -5, "gb2312": 0, "cp1252": 0.01, "gb18030": 0.03, "utf_16_le": 5, "utf_16_be": 5}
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

        matches = from_bytes(data, cp_isolation=list(_HANDICAPS), threshold=99, preemptive_behaviour=False)
        readable = [match for match in matches if "\0" not in str(match)]
        if not readable:
            raise VoiceAgentError(f"{source} is not text in a known encoding. Save it as UTF-8.", "bad_file")
        text = str(min(readable, key=lambda it: it.chaos + min(_HANDICAPS[each] for each in it.could_be_from_charset)))
    # Ctrl+Z is the end-of-file mark that some Windows tools still append.
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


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
