"""Writing files so that a reader never sees half of one."""

import os
import uuid
from pathlib import Path

MAX_CLIP_BYTES = 50_000_000


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    """`private` keeps other users of the machine from reading it."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        scratch.touch(0o600 if private else 0o666, exist_ok=False)
        with scratch.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
