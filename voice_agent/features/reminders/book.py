"""Each user's pending reminders. They are in the database alone, so other processes see a change at once."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from voice_agent.errors import VoiceAgentError
from voice_agent.features.reminders import store as store
from voice_agent.features.reminders.clock_watch import ClockWatch
from voice_agent.features.reminders.store import Reminder
from voice_agent.nlu.repeats import next_time
from voice_agent.storage.database import Database

MOST_PENDING = 100  # for each user
MOST_CHARACTERS = 300
SNOOZE = timedelta(minutes=5)


class Reminders:
    """`now` gives an aware time in the user's zone."""

    def __init__(self, database: Database, now: Callable[[], datetime]) -> None:
        self.now = now
        self._database = database
        self._clock = ClockWatch(database, now)
        self._heard: dict[str, tuple[datetime, Reminder]] = {}
        self._looking: asyncio.Future[set[str]] | None = None
        database.peers.on("reminders removed", self._forget_given)

    async def pending(self, user: str) -> list[Reminder]:
        """Soonest first, with those that are overdue or paused."""
        await self._clock.check()
        return await self._database.read(partial(store.pending, user=user))

    async def due(self, user: str) -> list[Reminder]:
        """Nearly always none. Those who ask at the same moment share one read to find that out."""
        await self._clock.check()
        if self._looking is None or self._looking.done():
            self._looking = self._database.read(partial(store.users_due, until=self.now()))
        if user not in await asyncio.shield(self._looking):
            return []
        return await self._database.read(partial(store.pending, user=user, until=self.now()))

    async def change(self, user: str, gone: Sequence[str] = (), put: Sequence[Reminder] = ()) -> list[Reminder]:
        """Remove some by id, and add or replace others: all or none. Returns those that were removed or replaced."""

        def work(connection: Connection) -> list[Reminder]:
            pending, ids = store.pending(connection, user), {*gone, *(each.id for each in put)}
            before = [each for each in pending if each.id in ids]
            if len(put) > len(before) and len(pending) - len(before) + len(put) > MOST_PENDING:
                raise VoiceAgentError(f"There are already {MOST_PENDING} reminders, which is the limit.", "conflict")
            for each in before:
                store.remove(connection, user, each.id)
            for each in put:
                store.add(connection, user, each)
            return before

        return await self._database.write(work)

    async def remove_all(self, user: str) -> None:
        """With what is remembered of those that have been given."""
        await self.change(user, [each.id for each in await self.pending(user)])
        await self._forget_given(user)
        await self._database.peers.ask("reminders removed", user=user)

    async def _forget_given(self, user: str) -> None:
        self._heard.pop(user, None)
        self._clock.forget(user)

    async def claim(self, user: str, reminder: Reminder, token: str) -> bool:
        """Whether `token` alone may say it, for the length of a lease. Claiming again renews that."""
        return await self._database.write(lambda db: store.claim(db, user, reminder, token, self.now()))

    def release(self, user: str, reminder: Reminder, token: str) -> asyncio.Future[None]:
        """It was not heard."""
        return self._database.write(lambda db: store.release(db, user, reminder.id, token))

    def finish(self, user: str, reminder: Reminder) -> asyncio.Future[bool]:
        """It was heard or dismissed. One that repeats goes on to its next time, however many it has missed."""
        now = self.now()
        self._heard[user] = now, reminder
        due = reminder.repeat and next_time(reminder.repeat, max(now, reminder.due).astimezone(now.tzinfo))
        following = replace(reminder, due=due) if due else None
        if following is None:
            self._clock.note_given(user, reminder)
        return self._database.write(lambda db: store.swap(db, user, reminder, following))

    def just_heard(self, user: str, within: timedelta) -> Reminder | None:
        """What "remind me again" would mean."""
        time, reminder = self._heard.get(user, (None, None))
        return reminder if time and abs(self.now() - time) < within else None


def snoozed(reminder: Reminder, id: str, due: datetime, now: datetime) -> Reminder:
    """One more telling of it, apart from any repeats."""
    seconds = round((due - now).total_seconds())
    return Reminder(id, reminder.kind, reminder.text, reminder.language, due, now, seconds)
