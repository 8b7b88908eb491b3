"""Transactions, run in order on a thread of their own, in SQLite or in PostgreSQL."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy import Connection, Engine, exc, inspect

from voice_agent.errors import VoiceAgentError
from voice_agent.storage import word_index
from voice_agent.storage.jobs import AdvisoryJobLock, FileJobLock, JobLock
from voice_agent.storage.peers import Peers
from voice_agent.storage.sqlite import open_engine, rewrite_files

if TYPE_CHECKING:
    from voice_agent.storage.postgres import Postgres

T = TypeVar("T")


class Database:
    """Work runs in the order of the calls, and runs even if its caller is cancelled.

    So a read sees every write that was asked for before it, awaited or not. Writes take turns among all processes, so
    one may act on what it has read. Work may be run again if the connection is lost before it commits.
    """

    def __init__(self, path: Path, url: str | None = None) -> None:
        """With a `url`, the data is in PostgreSQL, and `path` only says where the data directory is."""
        self.path = path
        self.server = _postgres(url) if url else None
        self.name = self.server.name if self.server else str(path)  # it holds no password
        self.peers = Peers(self.server)
        self._engine: Engine | None = None
        self._opening = threading.Lock()
        self._rewriting = threading.Lock()  # SQLite refuses a second checkpoint without waiting
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="database")
        self._locking = ThreadPoolExecutor(1, thread_name_prefix="locks")

    @property
    def exists(self) -> bool:
        return self.server is not None or self.path.exists()

    async def open(self) -> None:
        """Create or upgrade the tables. Any other work does so too; this finds trouble early."""
        await self.read(lambda _: None)

    def read(self, work: Callable[[Connection], T]) -> asyncio.Future[T]:
        return self._submit(work, False, None)

    def write(self, work: Callable[[Connection], T], user: str | None = None) -> asyncio.Future[T]:
        """Name the `user` if it reads and changes their rows alone. Other servers can then write for others."""
        return self._submit(work, True, user)

    def snapshot(self, work: Callable[[Connection], T]) -> T:
        """Read what is committed, on the caller's own thread and connection. It waits for no writer."""
        return self._run(work, False, None)

    def hold_still(self, work: Callable[[Connection], T]) -> T:
        """As `snapshot`, but writers wait for it."""
        return self._run(work, True, None)

    async def peek(self, work: Callable[[Connection], T]) -> T:
        """A `snapshot` in a thread."""
        return await asyncio.to_thread(self.snapshot, work)

    def lock(self, job: str) -> JobLock:
        if self.server:
            return AdvisoryJobLock(self.server, job, self._locking.submit)
        return FileJobLock(self.path.with_name(f"{job}.lock"))

    def rewrite(self) -> None:
        """Leave no deleted byte in SQLite's file or its log, and no deleted row in PostgreSQL's tables. It blocks."""
        with self._rewriting, self._explained():
            if self.server:
                self.server.rewrite()
            else:
                rewrite_files(self._opened())

    async def close(self) -> None:
        await asyncio.to_thread(self._thread.shutdown)
        await self.peers.close()
        if self.server:
            await asyncio.to_thread(self._locking.shutdown)
            self.server.close()
        if self._engine:
            self._engine.dispose()

    def _submit(self, work: Callable[[Connection], T], writes: bool, user: str | None) -> asyncio.Future[T]:
        return asyncio.shield(asyncio.wrap_future(self._thread.submit(self._run, work, writes, user)))

    def _run(self, work: Callable[[Connection], T], writes: bool, user: str | None, again: bool = False) -> T:
        with self._explained():
            committing = False
            try:
                with self._opened().connect() as connection:
                    with connection.execution_options(writes=writes, user=user).begin():
                        result = work(connection)
                        committing = writes  # whether a commit that was cut off took effect cannot be known
                    return result
            except exc.DBAPIError as error:
                if again or committing or not error.connection_invalidated:
                    raise
        return self._run(work, writes, user, again=True)

    def _opened(self) -> Engine:
        with self._opening:
            self._engine = self._engine or self._upgraded_engine()
            return self._engine

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, exc.TimeoutError, OSError, (self.server or sqlite3).Error) as error:
            cause = (error.orig if isinstance(error, exc.DBAPIError) else None) or error
            reason = self.server.explain(cause) if self.server else cause
            raise VoiceAgentError(f"The database {self.name} cannot be used: {reason}.", "storage") from error

    def _upgraded_engine(self) -> Engine:
        engine = self.server.open_engine() if self.server else open_engine(self.path)
        try:
            upgrading = self.server.upgrading(engine) if self.server else engine.execution_options(writes=True).begin()
            with upgrading as connection:
                self._upgrade(connection)
                word_index.rebuild_if_stale(connection)
        except BaseException:
            engine.dispose()
            raise
        return engine

    def _upgrade(self, connection: Connection) -> None:
        """Alembic is slow to import, so it is left alone while the revision is that in the newest file's name."""
        folder = Path(__file__).with_name("migrations")
        known = sorted(path.name[1:].partition("_")[0] for path in folder.glob("versions/v*.py"))
        if inspect(connection).has_table("alembic_version"):
            current = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
            if current == known[-1]:
                return
            if current and current not in known:
                raise VoiceAgentError(
                    f"The database {self.name} was written by a newer voice-agent. Upgrade to open it.", "storage"
                )
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", str(folder).replace("%", "%%"))
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _postgres(url: str) -> "Postgres":
    try:
        from voice_agent.storage.postgres import Postgres
    except ImportError as error:
        raise VoiceAgentError(
            "database_url needs the `postgres` extra. Start with `uv run --extra postgres voice-agent`.", "invalid"
        ) from error
    return Postgres(url)
