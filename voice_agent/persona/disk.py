"""Noticing that a file has changed, and whether one lies in a folder."""

import time
from pathlib import Path

Stamp = tuple[int, int, int, int]
# Two writes within one tick of the file system's clock get the same time. FAT's tick is two seconds.
_FINE_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_000_000_000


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
