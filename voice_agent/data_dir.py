"""Care of the data directory: other accounts are kept out, and what a crash left half written is cleared."""

import asyncio
import os
import re
import stat
import time
from contextlib import suppress
from pathlib import Path

_FOLDERS = ("desktop", "logs", "personas", "skills", "tls", "voices")
_OURS = re.compile(rf"{'|'.join(_FOLDERS)}|(access|config|town|\.town\.good|world)\.toml|voice-agent\.db.*|\w+\.lock")
# A file that is still being written is touched more often than this.
ABANDONED_S = 60
# For this long, a download that broke off can be resumed.
_RESUMABLE_S = 7 * 24 * 3600
_DAY_S = 24 * 3600


def make_private(folder: Path) -> None:
    """Create it, or close it to other accounts. A folder that cannot be used is reported by whatever needs it."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        if os.name != "posix" or not folder.stat().st_mode & 0o077:
            return
        entries = [each for each in folder.iterdir() if each.name != "lost+found"]
        ours = [each for each in entries if _OURS.fullmatch(each.name)]
        if len(ours) == len(entries) and not folder.stat().st_mode & stat.S_ISVTX and _close(folder):
            return
        # It has other uses, as a home or /tmp does, or another owner. So only our own part of it is closed.
        for name in _FOLDERS:
            (folder / name).mkdir(mode=0o700, exist_ok=True)
        for each in ours:
            if not each.is_symlink():  # a link leads to a folder that is shared on purpose
                _close(each)


def _close(path: Path) -> bool:
    with suppress(OSError):
        if (status := path.stat()).st_uid == os.geteuid():
            path.chmod(stat.S_IMODE(status.st_mode) & ~0o077)
            return True
    return False


async def clear_leftovers(data_dir: Path, models_dir: Path) -> None:
    """Now, again once the leftovers of a crash just before this start are old enough, and then daily."""
    pause = ABANDONED_S + 1
    while True:
        await asyncio.to_thread(remove_abandoned_parts, data_dir, models_dir)
        await asyncio.sleep(pause)
        pause = _DAY_S


def remove_abandoned_parts(data_dir: Path, models_dir: Path) -> None:
    with suppress(OSError):
        for folder in (data_dir, models_dir):
            _remove(list(folder.glob(".*.part")), ABANDONED_S)
        for folder in (*(data_dir / name for name in _FOLDERS), models_dir / ".examples"):
            _remove(list(folder.rglob(".*.part")), ABANDONED_S)
        for download in models_dir.glob(".partial/*"):
            # Its first files are finished, and so untouched, while the later ones arrive.
            parts = list(download.glob("*.part"))
            if all(_age(part) > _RESUMABLE_S for part in parts):
                _remove(parts, _RESUMABLE_S)


def _remove(parts: list[Path], older_than: float) -> None:
    for part in parts:
        with suppress(OSError):
            if _age(part) > older_than:
                part.unlink()


def _age(path: Path) -> float:
    return time.time() - path.lstat().st_mtime
