"""Transactions, run in order on a thread of their own."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from voice_agent.errors import VoiceAgentError
from voice_agent.storage import word_index
from voice_agent.storage.sqlite import open_engine, rewrite_files

T = TypeVar("T")


class Database:
    """Work runs in the order of the calls, and runs even if its caller is cancelled.

    So a read sees every write that was asked for before it, awaited or not.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine: Engine | None = None
        self._opening = threading.Lock()
        self._rewriting = threading.Lock()  # SQLite refuses a second checkpoint without waiting
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="database")

    async def open(self) -> None:
        """Create or upgrade the file. Any other work does so too; this finds trouble early."""
        await self.read(lambda _: None)

    def read(self, work: Callable[[Connection], T]) -> asyncio.Future[T]:
        return self._submit(work, writes=False)

    def write(self, work: Callable[[Connection], T]) -> asyncio.Future[T]:
        return self._submit(work, writes=True)

    def snapshot(self, work: Callable[[Connection], T]) -> T:
        """Read what is committed, on the caller's own thread and connection. It waits for no writer."""
        return self._run(work, writes=False)

    async def peek(self, work: Callable[[Connection], T]) -> T:
        """A `snapshot` in a thread."""
        return await asyncio.to_thread(self.snapshot, work)

    def rewrite(self) -> None:
        """Leave no deleted byte in the file or its log. It blocks, and writers wait for it."""
        with self._rewriting, self._explained():
            rewrite_files(self._opened())

    async def close(self) -> None:
        await asyncio.to_thread(self._thread.shutdown)
        if self._engine:
            self._engine.dispose()

    def _submit(self, work: Callable[[Connection], T], writes: bool) -> asyncio.Future[T]:
        return asyncio.shield(asyncio.wrap_future(self._thread.submit(self._run, work, writes)))

    def _run(self, work: Callable[[Connection], T], writes: bool) -> T:
        with self._explained(), self._opened().execution_options(writes=writes).begin() as connection:
            return work(connection)

    def _opened(self) -> Engine:
        with self._opening:
            self._engine = self._engine or self._upgraded_engine()
            return self._engine

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error, OSError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            raise VoiceAgentError(f"The database {self.path} cannot be used: {cause}.", "storage") from error

    def _upgraded_engine(self) -> Engine:
        from alembic import command
        from alembic.config import Config
        from alembic.runtime.migration import MigrationContext
        from alembic.script import ScriptDirectory

        config = Config()
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        engine = open_engine(self.path)
        try:
            with engine.execution_options(writes=True).begin() as connection:
                if set(MigrationContext.configure(connection).get_current_heads()) - known:
                    raise VoiceAgentError(
                        f"The database {self.path} was written by a newer voice-agent. Upgrade to open it.", "storage"
                    )
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
                word_index.rebuild_if_stale(connection)
        except BaseException:
            engine.dispose()
            raise
        return engine
