"""The turn log: JSON Lines, written by a thread of its own so that a slow disk or pipe holds up no call."""

import asyncio
import json
import logging
import os
import re
import sys
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from voice_agent.observing.trace import Record
from voice_agent.storage.members import TOKEN_PREFIX

log = logging.getLogger(__name__)

# About 10,000 turns without their text. One older file is kept as well.
MAX_FILE_BYTES = 5_000_000
_MOST_WAITING = 1000
# A shorter key is a placeholder such as "none", and hiding it would spoil ordinary words.
_SHORTEST_SECRET = 8


class TurnLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer = ThreadPoolExecutor(1, "turn-log")
        self._room = threading.Semaphore(_MOST_WAITING)
        self._failing = False
        self._closed = False

    def write(self, record: Record, to_file: bool, secrets: Collection[str]) -> None:
        """It returns at once. A record is dropped if too many are still waiting."""
        if not self._closed and self._room.acquire(blocking=False):
            self._writer.submit(self._write, record, to_file, secrets)

    async def close(self) -> None:
        self._closed = True
        await asyncio.to_thread(self._writer.shutdown)

    def _write(self, record: Record, to_file: bool, secrets: Collection[str]) -> None:
        try:
            if "text" in record:
                known = sorted((each for each in secrets if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)
                pattern = re.compile("|".join([*map(re.escape, known), f"{TOKEN_PREFIX}[0-9a-f]{{48}}"]))
                record = record | {"text": _hidden(record["text"], pattern)}
            if to_file:
                self._append(json.dumps(record, ensure_ascii=False).encode(errors="replace") + b"\n")
            else:
                print(json.dumps(record), file=sys.stderr, flush=True)  # in ASCII, which any console takes
            self._failing = False
        except OSError as error:
            if not self._failing:
                log.warning("The turn log cannot be written (%s). Turns go on without it.", error.strerror)
            self._failing = True
        finally:
            self._room.release()

    def _append(self, line: bytes) -> None:
        """The file is opened for each line, so that a command beside the server may share it, and a user delete it."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            if self.path.stat().st_size + len(line) > MAX_FILE_BYTES:
                self.path.replace(self.path.with_suffix(".1.jsonl"))
        with open(self.path, "ab", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(line)


def _hidden(value: Any, secrets: re.Pattern[str]) -> Any:
    """A user may paste a key or a link into the chat."""
    if isinstance(value, dict):
        return {name: _hidden(each, secrets) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_hidden(each, secrets) for each in value]
    return secrets.sub("[hidden]", value) if isinstance(value, str) else value
