"""What each user has asked of the way that they are spoken to, whichever persona speaks."""

from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Column, Connection, Float, Integer, Table, Text, insert, select, update

from voice_agent.storage.database import Database
from voice_agent.storage.tables import metadata

VOLUMES, USUAL_VOLUME = (1, 10), 6
SPEECH_RATES = (0.5, 2.0)  # all engines can do these
MAX_NAME_CHARACTERS = 40
LONGEST_QUIET = timedelta(hours=24)
# Decibels for a step of volume. Speech is made near the top of the scale, so there is less room above it than below.
_STEP_UP, _STEP_DOWN = 2, 4

preferences = Table(
    "preferences",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("volume", Integer, nullable=False),
    Column("speech_rate", Float, nullable=False),
    Column("name", Text),
    Column("quiet_until", Text),  # ISO 8601
)


@dataclass(frozen=True)
class Preferences:
    volume: int = USUAL_VOLUME
    speech_rate: float = 1.0  # times the voice's own
    name: str | None = None  # to call them by
    quiet_until: datetime | None = None

    @property
    def gain(self) -> float:
        steps = self.volume - USUAL_VOLUME
        return float(10 ** (steps * (_STEP_UP if steps > 0 else _STEP_DOWN) / 20))

    @property
    def quiet(self) -> bool:
        """A clock that has been set back cannot make it last."""
        return self.quiet_until is not None and timedelta() < self.quiet_until - datetime.now(UTC) <= LONGEST_QUIET


class UserPreferences:
    """One user's. A call reads `current` at every frame, so that is a copy, which `load` brings up to date."""

    def __init__(self, database: Database, user: str) -> None:
        self.current = Preferences()
        self._database = database
        self._user = user

    async def load(self) -> Preferences:
        self.current = await self._database.read(self._read)
        return self.current

    async def change(self, **changes: Any) -> Preferences:
        """Returns what they were before."""

        def work(connection: Connection) -> Preferences:
            before = self._read(connection)
            after = replace(before, **changes)
            row = vars(after) | {"quiet_until": after.quiet_until and after.quiet_until.isoformat()}
            if not connection.execute(update(preferences).filter_by(user_id=self._user).values(row)).rowcount:
                connection.execute(insert(preferences).values(user_id=self._user, **row))
            return before

        before = await self._database.write(work, self._user)
        self.current = replace(before, **changes)
        self._database.peers.tell("preferences", user=self._user)
        return before

    async def end_quiet(self) -> None:
        """It ends even if that cannot be stored."""
        self.current = replace(self.current, quiet_until=None)
        await self.change(quiet_until=None)

    def _read(self, connection: Connection) -> Preferences:
        columns = (preferences.c[field.name] for field in fields(Preferences))
        row = connection.execute(select(*columns).filter_by(user_id=self._user)).first()
        if row is None:
            return Preferences()
        until = datetime.fromisoformat(row.quiet_until) if row.quiet_until else None
        return Preferences(row.volume, row.speech_rate, row.name, until)


class PreferenceStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._users: dict[str, UserPreferences] = {}
        database.peers.on("preferences", self._reload)

    def of(self, user: str) -> UserPreferences:
        if user not in self._users:
            self._users[user] = UserPreferences(self._database, user)
        return self._users[user]

    async def _reload(self, user: str) -> None:
        if user in self._users:
            await self._users[user].load()
