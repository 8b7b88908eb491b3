"""A throwaway PostgreSQL on loopback.

Tests that use `either_database` run on SQLite and on PostgreSQL. `pytest -p tests.postgres --postgresql FILES` runs
any others on PostgreSQL. `python -m tests.postgres` prints the URL of an empty database, which lasts until Ctrl+C.
"""

import atexit
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.process import free_port
from tests.support import unavailable
from voice_agent.storage.database import Database

PASSWORD = "s3cret/p@ss"
_IN_URL = "s3cret%2Fp%40ss"


def program(name):
    """Debian keeps the server's programs off the path."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]])) or unavailable(
        "PostgreSQL is not installed."
    )


class Cluster:
    """`durable` is for benchmarks, since waiting for the disk is part of a real server's speed."""

    def __init__(self, durable=False):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="postgres-")), free_port()
        self._numbers = itertools.count()
        self._spare = []
        self._account = {}
        (self.folder / "password").write_text(PASSWORD)
        if os.name == "posix" and os.geteuid() == 0:  # it refuses to run as root
            self._account = {"user": "nobody"}
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        self._run("initdb", "-U", "ada", "--pwfile=password", "-A", "password", "-E", "UTF8", "--no-locale", "-N")
        with (self.folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
            settings.write("" if durable else "fsync = off\n")
        self.start()

    def url(self, name):
        return f"postgresql://ada:{_IN_URL}@127.0.0.1:{self.port}/{name}"

    def start(self):
        self._run("pg_ctl", "start", "-l", "log")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "-m", mode)

    def sql(self, statement, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            result = connection.execute(statement)
            return result.fetchall() if result.description else None

    @contextmanager
    def database(self):
        """Yields the URL of an empty one. Emptying it again is much quicker than making another."""
        if self._spare:
            name = self._spare.pop()
            self.sql(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
            self.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public", name)
        else:
            self.sql(f"CREATE DATABASE {(name := f'test{next(self._numbers)}')}")
        try:
            yield self.url(name)
        finally:
            self._spare.append(name)

    def close(self):
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def _run(self, name, *arguments):
        command = [program(name), "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **self._account)


@cache
def cluster():
    """One for each test process."""
    made = Cluster()
    atexit.register(made.close)
    return made


@contextmanager
def on_postgresql():
    """Meanwhile each `Database` in this process is in PostgreSQL, and those with one path share their data.

    Yields a function that gives the URL for a path.
    """
    plain = Database.__init__

    @cache
    def url_for(_):
        return made.enter_context(cluster().database())

    def init(self, path, url=None):
        plain(self, path, url or url_for(path))

    with ExitStack() as made, patch.object(Database, "__init__", init):
        yield url_for


@pytest.fixture(params=["sqlite", "postgresql"])
def either_database(request):
    """What `on_postgresql` yields, or None."""
    with on_postgresql() if request.param == "postgresql" else nullcontext() as url_for:
        yield url_for


def all_rows(connection):
    """As one text, with the planner's samples of them."""
    tables = connection.exec_driver_sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").scalars()
    query = " UNION ALL ".join(f"SELECT one::text FROM {table} one" for table in tables)
    samples = "SELECT one::text FROM pg_stats one WHERE schemaname = 'public'"
    return "\n".join(connection.exec_driver_sql(f"{query} UNION ALL {samples}").scalars())


@contextmanager
def durable_database():
    with closing(Cluster(durable=True)) as made, made.database() as url:
        yield url


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="Keep the data of this process's tests in PostgreSQL.")


@pytest.fixture(autouse=True)
def _all_on_postgresql(request):
    """The rows are also written to a file, for the tests that search the data directory for forgotten words."""
    plain = Database._run

    def run(self, work, writes, *more, **named):
        result = plain(self, work, writes, *more, **named)
        if writes and self.path.parent.is_dir():
            self.path.with_suffix(".db-rows").write_text(self.snapshot(all_rows))
        return result

    with ExitStack() as patches:
        if request.config.getoption("postgresql"):
            patches.enter_context(on_postgresql())
            patches.enter_context(patch.object(Database, "_run", run))
        yield


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), durable_database() as url:
        print(url, flush=True)
        signal.pause()
