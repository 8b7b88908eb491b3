"""All that is particular to PostgreSQL. It is imported only when there is a `database_url`."""

import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Connection, Engine, Integer, create_engine, event, inspect
from sqlalchemy.dialects.postgresql.base import PGDDLCompiler
from sqlalchemy.dialects.postgresql.psycopg import PGCompiler_psycopg

from voice_agent.errors import VoiceAgentError
from voice_agent.storage.tables import NULL_STAND_IN

# Work waits this long for a database that has gone away, which covers a restart. After that it fails at once.
RESTART_S = 5.0
# The first half of each advisory lock's key.
_WRITING, _USER, _JOB, _LISTENING = range(0x766F0000, 0x766F0004)
_CHANNEL = "voice_agent"
_CLIENT = {"application_name": "voice-agent", "connect_timeout": 5, "tcp_user_timeout": 15_000, "keepalives_idle": 10}
# A computer that vanishes loses its locks within 15 s, and a process that freezes in a transaction within a minute.
_SESSION = """SET lock_timeout = '10s'; SET idle_in_transaction_session_timeout = '60s'; SET jit = off;
SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 3;
SET tcp_user_timeout = 15000; SET random_page_cost = 1.1; SET plan_cache_mode = force_custom_plan"""
_OUR_TABLES = "SELECT oid FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"
_SAMPLED_TEXTS = f"""SELECT attrelid::regclass::text, quote_ident(attname) FROM pg_attribute
WHERE attrelid IN ({_OUR_TABLES}) AND atttypid IN ('text'::regtype, 'text[]'::regtype, 'bytea'::regtype)
AND attstattarget IS DISTINCT FROM 0
AND attname NOT IN ('user_id', 'persona_id', 'kind', 'digest', 'embedder', 'origin')"""
_LISTENERS = f"""SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND classid = {_LISTENING} AND granted
AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""


class _TextDumper(StrDumperUnknown):
    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", NULL_STAND_IN))


class _Compiler(PGCompiler_psycopg):
    def render_bind_cast(self, type_: Any, dbapi_type: Any, sqltext: str) -> Any:
        """An integer would be cast to 32 bits. The driver chooses a size that fits."""
        if isinstance(dbapi_type, Integer):
            return sqltext
        return super().render_bind_cast(type_, dbapi_type, sqltext)  # type: ignore[no-untyped-call]


class _Definitions(PGDDLCompiler):
    """As in SQLite, integers have 64 bits, and text sorts by code point whatever the database's locale."""

    def get_column_specification(self, column: Any, **options: Any) -> str:
        plain: str = super().get_column_specification(column, **options)  # type: ignore[no-untyped-call]
        wide = plain.replace(" SERIAL", " BIGSERIAL", 1).replace(" INTEGER", " BIGINT", 1)
        return wide.replace(" TEXT", ' TEXT COLLATE "C"', 1)


class Postgres:
    """One database. No message from here holds its password."""

    Error = psycopg.Error

    def __init__(self, url: str) -> None:
        self._address = _read_url(url)
        where = f"{self._address.get('host', '')}:{self._address.get('port', '')}".rstrip(":")
        self.name = f"postgresql://{where}/{self._address.get('dbname', '')}"
        self._reached = False
        self._away_since: float | None = None
        self._session: psycopg.Connection | None = None  # for notifications and jobs, so that neither waits for a write
        self._jobs: set[str] = set()  # those that `_session` has locked
        self._using_session = threading.Lock()

    def connect(self) -> psycopg.Connection:
        options: dict[str, Any] = _CLIENT | self._address | {"client_encoding": "utf8"}
        while True:
            try:
                connection = psycopg.connect(autocommit=True, **options)
                connection.execute(_SESSION)
                break
            except psycopg.OperationalError:
                since = self._away_since = self._away_since or time.monotonic()
                if not self._reached or time.monotonic() - since > RESTART_S:
                    raise
                time.sleep(0.1)
        self._reached, self._away_since = True, None
        connection.adapters.register_dumper(str, _TextDumper)
        return connection

    def open_engine(self) -> Engine:
        engine = create_engine(
            "postgresql+psycopg://", creator=self.connect, pool_size=6, max_overflow=4, hide_parameters=True
        )
        engine.dialect.statement_compiler, engine.dialect.ddl_compiler = _Compiler, _Definitions

        @event.listens_for(engine, "begin")
        def begin(connection: Connection) -> None:
            options = connection.get_execution_options()
            connection.exec_driver_sql(_beginning(options.get("writes", False), options.get("user")))

        return engine

    @contextmanager
    def upgrading(self, engine: Engine) -> Iterator[Connection]:
        with engine.connect() as connection:
            connection.connection.driver_connection.execute("SET lock_timeout = 0")  # type: ignore[union-attr]
            with connection.execution_options(writes=True).begin():  # another server may be upgrading it, for long
                self._check_suits(connection)
                yield connection
                # The planner's samples of a column would keep words that have been forgotten.
                for table, column in connection.exec_driver_sql(_SAMPLED_TEXTS).all():
                    connection.exec_driver_sql(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")
                connection.exec_driver_sql(_SESSION)

    def rewrite(self) -> None:
        """VACUUM FULL would stop every server's calls, and could still not reach the write-ahead log."""
        with closing(self.connect()) as connection:
            (tables,) = connection.execute(f"SELECT string_agg(oid::regclass::text, ',') FROM ({_OUR_TABLES}) ours")
            connection.execute(f"VACUUM (SKIP_LOCKED, TRUNCATE false) {tables[0]}".encode())

    def take(self, job: str) -> bool:
        """Whether this process has the job's lock, which goes with the connection if that is lost."""

        def work(session: psycopg.Connection) -> bool:
            held = job in self._jobs
            (row,) = session.execute("SELECT true" if held else f"SELECT pg_try_advisory_lock({_key(_JOB, job)})")
            if row[0]:
                self._jobs.add(job)
            return bool(row[0])

        return bool(self._in_session(work))

    def let_go(self, job: str) -> None:
        def work(session: psycopg.Connection) -> None:
            if job in self._jobs:
                self._jobs.remove(job)
                session.execute(f"SELECT pg_advisory_unlock({_key(_JOB, job)})")

        if job in self._jobs:
            self._in_session(work)

    def notify(self, parts: list[str]) -> None:
        """They arrive together and in order."""
        query = "SELECT pg_notify(%s, unnest(%s::text[]))"
        self._in_session(lambda session: session.execute(query, (_CHANNEL, parts)))

    def listeners(self) -> int:
        return int(self._in_session(lambda session: session.execute(_LISTENERS).fetchone())[0])

    def listen(self) -> psycopg.Connection:
        connection = self.connect()
        connection.execute(f"LISTEN {_CHANNEL}")
        connection.execute(f"SELECT pg_advisory_lock_shared({_LISTENING}, 0)")
        return connection

    def close(self) -> None:
        with self._using_session:
            if self._session:
                self._session.close()

    def explain(self, error: BaseException) -> str:
        """Without the server's details, which quote rows."""
        if isinstance(error, psycopg.Error) and error.diag.message_primary:
            return error.diag.message_primary
        return " ".join(str(error).partition("\n")[0].split())

    def _in_session(self, work: Any) -> Any:
        with self._using_session:
            if self._session and not self._session.closed:
                try:
                    return work(self._session)
                except psycopg.Error:
                    if not self._session.closed:
                        raise
            self._jobs.clear()
            self._session = self.connect()
            return work(self._session)

    def _check_suits(self, connection: Connection) -> None:
        """Erasing a user goes through every table that has a `user_id`, so another program's must not be here."""
        tables = inspect(connection).get_table_names()
        if tables and not {"alembic_version", "messages"} <= set(tables):
            problem = f"holds another program's tables, such as {min(tables)}"
        elif (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
            problem = f"has the encoding {encoding}"
        else:
            return
        raise VoiceAgentError(
            f"The database {self.name} {problem}. Give voice-agent an empty one of its own, in UTF8.", "storage"
        )


def _beginning(writes: bool, user: str | None) -> str:
    """A read sees one moment. A write sees all that was committed before it had its turn, as in SQLite."""
    if not writes:
        return "BEGIN ISOLATION LEVEL REPEATABLE READ"
    locks = f"pg_advisory_xact_lock({_WRITING}, 0)"
    if user is not None:
        locks = f"pg_advisory_xact_lock_shared({_WRITING}, 0); SELECT pg_advisory_xact_lock({_key(_USER, user)})"
    return f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT {locks}"


def _key(kind: int, name: str) -> str:
    """Two names with one checksum only take turns."""
    return f"{kind}, {zlib.crc32(name.encode(errors='replace')) >> 1}"


def _read_url(url: str) -> dict[str, Any]:
    """libpq's own errors quote the URL, and a password with a bare @ or / would be taken for a host or a name."""
    scheme, _, rest = url.partition("://")
    try:
        if scheme.lower() in ("postgresql", "postgres", "postgresql+psycopg"):
            address = conninfo_to_dict(f"postgresql://{rest}")
            if not any("@" in str(address.get(part, "")) for part in ("host", "port", "dbname")):
                return address
    except (psycopg.Error, UnicodeError):
        pass
    raise VoiceAgentError(
        "database_url should be postgresql://USER:PASSWORD@HOST:PORT/NAME. "
        "In the password, write @ as %40, / as %2F and % as %25.",
        "invalid",
    )
