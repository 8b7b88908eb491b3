"""Giving espeak a path that it can open. If it cannot find its data, it ends the whole process.

On Windows it reads the path in the system's code page, so it cannot open C:\\Users\\张三.
"""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from tts.errors import VoiceError


@cache
def readable_folder(data: Path) -> Path:
    """`data` itself if espeak can open it. Otherwise a link to it or a copy, which lasts as long as this process."""
    if not (data / "phontab").is_file():
        raise VoiceError(f"espeak's data is missing from {data}. Install piper-tts again.", "piper_failed")
    if str(data).isascii():
        return data
    # Windows keeps the temporary folder under the user's name too. Any user may write in the other two.
    for parent in filter(None, (tempfile.gettempdir(), os.environ.get("PROGRAMDATA"), os.environ.get("PUBLIC"))):
        with suppress(OSError):
            folder = tempfile.mkdtemp(prefix="espeak-", dir=parent)
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            if str(stand_in := Path(folder, data.name)).isascii():
                try:
                    stand_in.symlink_to(data, target_is_directory=True)
                except OSError:  # Windows allows links only in developer mode
                    shutil.copytree(data, stand_in)
                return stand_in
    message = f"espeak cannot open {data}. Set TMPDIR to a folder whose path has only English letters."
    raise VoiceError(message, "piper_failed")
