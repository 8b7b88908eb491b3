"""The path under which a server finds a voice's reference clip."""

import hashlib
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath

from tts.errors import VoiceError
from tts.gpt_sovits.request import Reference
from tts.voice import MAX_CLIP_BYTES, Sample

# Writes a file so that no reader sees half of it.
WriteFile = Callable[[Path, bytes], None]


def content_name(data: bytes, suffix: str = ".wav") -> str:
    """The server caches a reference by its path, so different audio must never have the same name."""
    return hashlib.sha256(data).hexdigest()[:16] + suffix


def reference_for(sample: Sample, path_map: Mapping[str, str], write: WriteFile) -> Reference:
    """Blocks: the first time, it reads the clip."""
    if sample.server_path is not None or sample.clip is None:
        return Reference(sample.server_path or "", sample.transcript, sample.language)
    try:
        status = sample.clip.stat()
        if status.st_size > MAX_CLIP_BYTES or not sample.clip.is_file():
            raise VoiceError(f"The reference clip {sample.clip} must last 3 to 10 seconds.", "reference_length")
        clip = _named_by_content(sample.clip, status.st_mtime_ns, status.st_size, write)
        if not clip.exists():
            _named_by_content.cache_clear()
            clip = _named_by_content(sample.clip, status.st_mtime_ns, status.st_size, write)
    except OSError as error:
        message = f"Cannot read the reference clip {sample.clip}: {error.strerror}."
        raise VoiceError(message, "reference_missing") from error
    return Reference(mapped(clip, path_map), sample.transcript, sample.language)


def mapped(path: Path, path_map: Mapping[str, str]) -> str:
    """By the deepest mapped folder that holds `path`, in the style of the server's system."""
    real = path.parent.resolve() / path.name
    folders = {Path(here).expanduser().resolve(): there for here, there in path_map.items()}
    for folder in real.parents:
        if (there := folders.get(folder)) is not None:
            style = PureWindowsPath if re.match(r"[A-Za-z]:|.*\\", there) else PurePosixPath
            return str(style(there, *real.relative_to(folder).parts))
    return str(path)


@lru_cache(maxsize=256)
def _named_by_content(clip: Path, _modified: int, _size: int, write: WriteFile) -> Path:
    """A clip that was put there or replaced by hand gets a copy under its content's name."""
    data = clip.read_bytes()
    copy = clip.with_name(content_name(data, clip.suffix))
    with suppress(OSError):
        if not copy.exists():
            write(copy, data)
        return copy
    return clip
