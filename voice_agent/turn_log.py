"""The turn log: one line of JSON for each turn, in a file that is rotated, or on standard error."""

import asyncio
import json
import logging
import os
import re
from collections.abc import Callable, Collection
from contextlib import closing
from functools import partial
from io import TextIOWrapper
from logging.handlers import QueueHandler, QueueListener, RotatingFileHandler
from pathlib import Path
from queue import Queue
from typing import Any

from voice_agent.errors import VoiceAgentError
from voice_agent.files import write_atomically
from voice_agent.storage.members import TOKEN_PREFIX

Record = dict[str, Any]

log = logging.getLogger(__name__)

# About 10,000 turns without their text. One older file is kept as well.
MAX_FILE_BYTES = 5_000_000
_MOST_WAITING = 1000
# A shorter key is a placeholder such as "none", and hiding it would spoil ordinary words.
_SHORTEST_SECRET = 8


class TurnLog:
    """Records are formatted and written in the listener's thread, so a slow or full disk holds up no call."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._queue: Queue[logging.LogRecord] = Queue()
        self._handler = _UnformattedQueueHandler(self._queue)
        self._file = _PrivateFileHandler(path)
        self._listener: QueueListener | None = None
        self._closed = False

    def write(self, record: Record, to_file: bool, secrets: Collection[str]) -> None:
        """It returns at once. A record is dropped if too many are still waiting."""
        if not self._closed and self._queue.qsize() < _MOST_WAITING:
            self._listener = self._listener or self._listen()
            self._handler.handle(logging.makeLogRecord({"turn": record, "to_file": to_file, "secrets": secrets}))

    async def rewrite(self, change: Callable[[Record], Record | None]) -> None:
        """Change the records of both files, after those that are waiting have been written. None drops a record."""

        def work() -> None:
            self._queue.join()
            self._file.acquire()
            try:
                # In this order, so that no record escapes if another process rotates them meanwhile.
                for path in (self.path, _older(self.path)):
                    _rewrite(path, change)
            finally:
                self._file.release()

        try:
            await asyncio.to_thread(work)
        except OSError as error:
            raise VoiceAgentError(
                f"The turn log in {self.path.parent} cannot be rewritten: {error.strerror}. Delete it.", "storage"
            ) from error

    async def close(self) -> None:
        self._closed = True
        listener, self._listener = self._listener, None
        if listener:
            await asyncio.to_thread(listener.stop)

    def _listen(self) -> QueueListener:
        file, console = self._file, logging.StreamHandler()
        file.addFilter(lambda entry: vars(entry)["to_file"])
        console.addFilter(lambda entry: not vars(entry)["to_file"])
        file.formatter = console.formatter = _JsonFormatter()
        listener = QueueListener(self._queue, file, console)
        listener.start()
        return listener


def _older(path: Path) -> Path:
    return path.with_suffix(".1.jsonl")


def _rewrite(path: Path, change: Callable[[Record], Record | None]) -> None:
    if not path.is_file():
        return
    old, new = path.read_bytes(), []
    for line in old.splitlines(keepends=True):
        try:
            record = json.loads(line)
        except ValueError:  # cut short by a crash, and so nobody's for certain
            continue
        if (changed := change(record)) is record:
            new.append(line)
        elif changed is not None:
            new.append(json.dumps(changed, ensure_ascii=False).encode(errors="replace") + b"\n")
    if (data := b"".join(new)) != old:
        write_atomically(path, data, private=True)


class _UnformattedQueueHandler(QueueHandler):
    def prepare(self, record: logging.LogRecord) -> logging.LogRecord:
        return record


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        turn, to_file, secrets = (vars(record)[name] for name in ("turn", "to_file", "secrets"))
        if "text" in turn:
            known = sorted((each for each in secrets if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)
            pattern = re.compile("|".join([*map(re.escape, known), f"{TOKEN_PREFIX}[0-9a-f]{{48}}"]))
            turn = turn | {"text": _hidden(turn["text"], pattern)}
        return json.dumps(turn, ensure_ascii=not to_file)  # any console takes ASCII


class _PrivateFileHandler(RotatingFileHandler):
    """The file is opened for each line, so that a command beside the server may share it, and a user delete it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, maxBytes=MAX_FILE_BYTES, backupCount=1, delay=True)
        self.namer = lambda _: str(_older(path))
        self._failing = False

    def emit(self, record: logging.LogRecord) -> None:
        try:
            with closing(self):
                super().emit(record)
            self._failing = False
        except Exception as error:  # any that got out would end the listener's thread
            if not self._failing:
                cause = error.strerror if isinstance(error, OSError) else error
                log.warning("The turn log cannot be written (%s). Turns go on without it.", cause)
            self._failing = True

    def handleError(self, record: logging.LogRecord) -> None:
        raise  # for `emit`, where logging would print a traceback at every turn

    def _open(self) -> TextIOWrapper:
        Path(self.baseFilename).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        private = partial(os.open, mode=0o600)
        return open(self.baseFilename, "a", encoding="utf-8", errors="replace", newline="", opener=private)


def _hidden(value: Any, secrets: re.Pattern[str]) -> Any:
    """A user may paste a key or a link into the chat."""
    if isinstance(value, dict):
        return {name: _hidden(each, secrets) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_hidden(each, secrets) for each in value]
    return secrets.sub("[hidden]", value) if isinstance(value, str) else value
