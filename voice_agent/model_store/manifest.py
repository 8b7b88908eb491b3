"""The marker that makes a folder an installed model, and the check that it is still whole."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from voice_agent.files import write_atomically

MARKER = "installed.json"
# Raise it when a recipe's output changes: folders of another layout are fetched again.
LAYOUT = 1


def seal(folder: Path, main: Path) -> None:
    """Record every file in `folder`. `main` is the file or folder that an engine opens."""
    files = {}
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())  # a power cut must not leave a marker over unwritten data
            stat = path.stat()
            files[path.relative_to(folder).as_posix()] = {
                "size": stat.st_size,
                "modified": stat.st_mtime_ns,
                "sha256": _sha256(path),
            }
    _write(folder, {"layout": LAYOUT, "main": main.relative_to(folder).as_posix(), "files": files})


def locate(folder: Path) -> Path | None:
    """What an engine opens, or None unless the model is whole. Only a file whose time has changed is read."""
    try:
        marker = json.loads((folder / MARKER).read_text(encoding="utf-8"))
        if marker["layout"] != LAYOUT:
            return None
        touched = False
        for name, record in marker["files"].items():
            stat = (folder / name).stat()
            if stat.st_size != record["size"]:
                return None
            if stat.st_mtime_ns != record["modified"]:
                if _sha256(folder / name) != record["sha256"]:
                    return None
                record["modified"], touched = stat.st_mtime_ns, True
        if touched:
            with suppress(OSError):  # a read-only folder is hashed each time
                _write(folder, marker)
        return folder / str(marker["main"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write(folder: Path, marker: dict[str, Any]) -> None:
    write_atomically(folder / MARKER, json.dumps(marker, indent=1).encode(), durable=False)
