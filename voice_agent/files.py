"""Writing files so that a reader never sees half of one."""

import os
import uuid
from pathlib import Path


def write_atomically(path: Path, data: bytes, *, private: bool = False, durable: bool = True) -> None:
    """`private` keeps other users of the machine from reading it. Only a `durable` write waits for the disk."""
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
