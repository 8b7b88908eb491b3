"""Background work that one process at a time may do. The lock is freed if that process dies."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voice_agent.storage.postgres import Postgres


class JobLock(ABC):
    @abstractmethod
    async def take(self) -> bool:
        """Whether this process has it now. It does not wait. Ask before each step, since a lock can be lost."""

    @abstractmethod
    def let_go(self) -> None:
        """It does nothing unless the lock is held."""

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[bool]:
        try:
            yield await self.take()
        finally:
            self.let_go()


class FileJobLock(JobLock):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._held: Any = None

    async def take(self) -> bool:
        from filelock import FileLock, Timeout

        if self._held is None:
            with suppress(Timeout):
                self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                lock = FileLock(self._path, blocking=False, thread_local=False)
                lock.acquire()
                self._held = lock
        return self._held is not None

    def let_go(self) -> None:
        if self._held:
            self._held.release()
            self._held = None


class AdvisoryJobLock(JobLock):
    def __init__(self, server: "Postgres", job: str, submit: Callable[..., Future[Any]]) -> None:
        """`submit` runs work in order, so a `take` that is cancelled is still let go."""
        self._server, self._job, self._submit = server, job, submit

    async def take(self) -> bool:
        try:
            return bool(await asyncio.wrap_future(self._submit(self._server.take, self._job)))
        except self._server.Error:
            return False

    def let_go(self) -> None:
        self._submit(self._server.let_go, self._job)
