"""Each user's pending reminders. They are in the database alone, so other processes see a change at once."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from voice_agent.errors import VoiceAgentError
from voice_agent.features.reminders import store as store
from voice_agent.features.reminders.store import Reminder
from voice_agent.nlu.when import next_time
from voice_agent.storage.database import Database

MOST_PENDING = 100  # for each user
MOST_CHARACTERS = 300


class Reminders:
    """`now` gives an aware time in the user's zone."""

    def __init__(self, database: Database, now: Callable[[], datetime]) -> None:
        self.now = now
        self._database = database
        self._heard: dict[str, tuple[datetime, Reminder]] = {}
        self._looking: asyncio.Future[set[str]] | None = None

    async def pending(self, user: str) -> list[Reminder]:
        """Soonest first, with those that are overdue."""
        return await self._database.read(partial(store.pending, user=user))

    async def due(self, user: str) -> list[Reminder]:
        """Nearly always none. Those who ask at the same moment share one read to find that out."""
        if self._looking is None or self._looking.done():
            self._looking = self._database.read(partial(store.users_due, until=self.now()))
        if user not in await asyncio.shield(self._looking):
            return []
        return await self._database.read(partial(store.pending, user=user, until=self.now()))

    async def kept_note(self, user: str) -> str:
        """For someone who has erased a conversation. Theirs are kept, since a lost alarm would go unnoticed."""
        if not (count := len(await self.pending(user))):
            return ""
        kept = "1 pending reminder is" if count == 1 else f"{count} pending reminders are"
        return f'{kept} kept. Say "cancel all my reminders" if you want none.'

    async def add(self, user: str, new: Sequence[Reminder]) -> None:
        """All or none. One whose id is there already is left as it is."""

        def work(connection: Connection) -> None:
            ids = {each.id for each in store.pending(connection, user)}
            if len(ids | {each.id for each in new}) > MOST_PENDING:
                raise VoiceAgentError(f"There are already {MOST_PENDING} reminders, which is the limit.", "conflict")
            for each in new:
                if each.id not in ids:
                    store.add(connection, user, each)

        await self._database.write(work)

    async def cancel(self, user: str, ids: Sequence[str]) -> list[Reminder]:
        """Returns those that were still pending."""

        def work(connection: Connection) -> list[Reminder]:
            gone = [each for each in store.pending(connection, user) if each.id in ids]
            for each in gone:
                store.remove(connection, user, each.id)
            return gone

        return await self._database.write(work)

    async def claim(self, user: str, reminder: Reminder, token: str) -> bool:
        """Whether `token` alone may say it, for the length of a lease. Claiming again renews that."""
        return await self._database.write(lambda db: store.claim(db, user, reminder, token, self.now()))

    def release(self, user: str, reminder: Reminder, token: str) -> asyncio.Future[None]:
        """It was not heard."""
        return self._database.write(lambda db: store.release(db, user, reminder.id, token))

    def finish(self, user: str, reminder: Reminder) -> asyncio.Future[None]:
        """It was heard. One that repeats goes on to its next time, however many it has missed."""
        now = self.now()
        self._heard[user] = now, reminder

        def work(connection: Connection) -> None:
            if reminder.repeat is None:
                store.remove(connection, user, reminder.id)
            else:
                after = max(now, reminder.due).astimezone(now.tzinfo)
                store.move(connection, user, reminder.id, next_time(reminder.repeat, after))

        return self._database.write(work)

    def just_heard(self, user: str, within: timedelta) -> Reminder | None:
        """What "remind me again" would mean."""
        time, reminder = self._heard.get(user, (None, None))
        return reminder if time and self.now() - time < within else None
