"""The files of a voice pack, whether it is a folder or an archive."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from tts.errors import VoiceError, brief
from tts.voice import MAX_PACK_BYTES
from voice_agent.errors import VoiceAgentError
from voice_agent.files import decode_text

# A pack with its training clips has a few thousand.
MAX_PACK_FILES = 20_000
SOUNDS = (".wav", ".mp3", ".m4a", ".aac", ".ogg", ".opus", ".flac", ".webm")
_WANTED = (".ckpt", ".pth", ".list", ".lab", ".txt", *SOUNDS)
_UTF8_NAME = 0x800  # a flag of a ZIP entry

# A name, a size, and how to open it.
_Member = tuple[str, int, Callable[[], IO[bytes] | None]]


def pack_files(source: Path, scratch: Path) -> dict[PurePosixPath, Path]:
    """Where each file that matters is, by its name in the pack. Blocks.

    An archive is unpacked into `scratch`, under numbers, so that its names decide nothing about where files go.
    """
    try:
        if source.is_dir():
            paths = list(islice(source.rglob("*"), MAX_PACK_FILES + 1))
            _check_size(len(paths), 0)
            named = {PurePosixPath(path.relative_to(source).as_posix()): path for path in sorted(paths)}
            return {name: path for name, path in named.items() if _matters(name) and path.is_file()}
        if not source.is_file():
            raise VoiceError(f"There is no folder or archive at {source}.", "bad_file")
        # A .pth is itself a ZIP file, which would be found inside a plain tar.
        return _unpack(_tar_members(source) if tarfile.is_tarfile(source) else _zip_members(source), scratch)
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError) as error:
        raise VoiceError(
            f"The pack is not a ZIP or tar archive that can be read ({brief(error, 60)}). If it is a RAR or 7z, or has "
            "a password, unpack it and give the folder.",
            "bad_file",
        ) from error
    except OSError as error:
        raise VoiceError(f"Cannot unpack the pack: {error.strerror or brief(error)}.", "bad_file") from error


def _unpack(members: Iterator[_Member], scratch: Path) -> dict[PurePosixPath, Path]:
    files, total = {}, 0
    for count, (written, size, opened) in enumerate(members, 1):
        _check_size(count, total := total + size)
        if _matters(name := PurePosixPath(written.replace("\\", "/"))) and (content := opened()):
            files[name] = scratch / f"{count}{name.suffix}"
            with content, files[name].open("wb") as file:
                shutil.copyfileobj(content, file)
    return dict(sorted(files.items()))


def _tar_members(source: Path) -> Iterator[_Member]:
    with tarfile.open(source, errors="replace") as archive:
        for each in archive:
            yield each.name if each.isfile() else "", each.size, partial(archive.extractfile, each)


def _zip_members(source: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(source) as archive:
        entries = [each for each in archive.infolist() if not each.is_dir()]
        _check_size(len(entries), sum(each.file_size for each in entries))
        # Windows writes names in the system's code page, and does not say which. Python reads those as code page 437.
        unmarked = [each for each in entries if not each.flag_bits & _UTF8_NAME]
        names = {}
        with suppress(VoiceAgentError, ValueError):
            written = "\n".join(each.orig_filename for each in unmarked).encode("cp437")
            names = dict(zip(unmarked, decode_text(written, "The names").split("\n"), strict=True))
        for each in entries:
            yield names.get(each, each.filename), each.file_size, partial(archive.open, each)


def _matters(name: PurePosixPath) -> bool:
    return name.suffix.lower() in _WANTED and not name.name.startswith("._")


def _check_size(files: int, size: int) -> None:
    if files > MAX_PACK_FILES or size > MAX_PACK_BYTES:
        raise VoiceError(
            f"A pack is limited to {MAX_PACK_FILES:,} files and {MAX_PACK_BYTES / 1e9:.0f} GB.", "too_large"
        )
