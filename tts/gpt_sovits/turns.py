"""One request at a time on a server: within this process by priority, and among processes by a lock file."""

import asyncio
import heapq
import itertools
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

from filelock import FileLock, Timeout

_POLL_SECONDS = 0.02


class Priority(IntEnum):
    FIRST_CLAUSE = 0
    CLAUSE = 1
    WARM_UP = 2


class Turns:
    def __init__(self, lock_file: Path | None = None) -> None:
        self._held = False
        self._waiting: list[tuple[Priority, int, asyncio.Future[None]]] = []
        self._order = itertools.count()
        self._lock = FileLock(lock_file, thread_local=False) if lock_file else None

    @property
    def load(self) -> int:
        """Requests in flight or waiting."""
        return self._held + sum(not turn.done() for _, _, turn in self._waiting)

    async def acquire(self, priority: Priority) -> None:
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (priority, next(self._order), turn))
        if not self._held:
            self._pass_on()
        try:
            await turn
            while not self._lock_out_others():  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)
        except asyncio.CancelledError:
            # The turn may have come in the same instant.
            if not turn.cancelled():
                self._pass_on()
            raise

    def release(self) -> None:
        if self._lock:
            self._lock.release()
        self._pass_on()

    def _pass_on(self) -> None:
        self._held = False
        while self._waiting and not self._held:
            turn = heapq.heappop(self._waiting)[2]
            if not turn.done():
                turn.set_result(None)
                self._held = True

    def _lock_out_others(self) -> bool:
        # Where the folder is read-only, speaking matters more than sharing.
        with suppress(OSError, NotImplementedError):
            try:
                if self._lock:
                    self._lock.acquire(blocking=False)
            except Timeout:
                return False
        return True
