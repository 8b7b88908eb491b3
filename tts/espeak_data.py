"""Giving espeak a path that it can open. If it cannot find its data, it ends the whole process.

On Windows it reads the path in the system's code page, so it cannot open C:\\Users\\张三. On every system it cuts a
long path short.
"""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from tts.errors import VoiceError

# Its buffer holds 160 bytes, and it adds "/espeak-ng-data" to what it is given.
_MAX_PATH = 140


@cache
def readable_folder(data: Path) -> Path:
    """`data` itself if espeak can open it. Otherwise a link to it or a copy, which lasts as long as this process."""
    if not (data / "phontab").is_file():
        raise VoiceError(f"espeak's data is missing from {data}. Install piper-tts again.", "piper_failed")
    if _readable(data):
        return data
    # Windows keeps the temporary folder under the user's name too. Any user may write in the other two.
    for parent in filter(None, (tempfile.gettempdir(), os.environ.get("PROGRAMDATA"), os.environ.get("PUBLIC"))):
        with suppress(OSError):
            folder = tempfile.mkdtemp(prefix="espeak-", dir=parent)
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            if _readable(stand_in := Path(folder, data.name)):
                try:
                    stand_in.symlink_to(data, target_is_directory=True)
                except OSError:  # Windows allows links only in developer mode
                    shutil.copytree(data, stand_in)
                return stand_in
    message = f"espeak cannot open {data}. Set TMPDIR to a folder with a short path of English letters."
    raise VoiceError(message, "piper_failed")


def _readable(path: Path) -> bool:
    return str(path).isascii() and len(str(path)) <= _MAX_PATH
