"""Putting reminders right when the computer's clock or the user's zone has changed."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from voice_agent.errors import VoiceAgentError
from voice_agent.features.reminders import store
from voice_agent.features.reminders.store import Reminder
from voice_agent.nlu.repeats import next_time
from voice_agent.storage.database import Database

# A smaller step back is a clock being trimmed, and must not bring back what has just been heard.
JUMP = timedelta(minutes=2)
_MOST_GIVEN = 200

Swap = tuple[str, Reminder | None, Reminder | None]  # the user, what is there, and what should be


class ClockWatch:
    """A clock that leaps ahead makes everything due. When it comes back, so do the reminders that it used up.

    Those are kept in memory only, so that no words stay in the database once the user has heard them.
    """

    def __init__(self, database: Database, now: Callable[[], datetime]) -> None:
        self._database = database
        self._now = now
        self._checking = asyncio.Lock()
        self._last: tuple[datetime, float] | None = None  # the wall clock and the monotonic one
        self._given: deque[tuple[str, Reminder]] = deque(maxlen=_MOST_GIVEN)
        self._went_back: tuple[datetime, Sequence[Swap]] | None = None  # from when, and what was changed for it

    def note_given(self, user: str, reminder: Reminder) -> None:
        if (user, reminder) not in self._given:
            self._given.append((user, reminder))

    def forget(self, user: str) -> None:
        self._given = deque((each for each in self._given if each[0] != user), _MOST_GIVEN)
        if self._went_back:
            self._went_back = self._went_back[0], [each for each in self._went_back[1] if each[0] != user]

    async def check(self) -> None:
        """It reads nothing unless this is the first look, or the clock or the zone has changed."""
        async with self._checking:
            now, ticks = self._now(), time.monotonic()
            before, since = self._last or (now, ticks)
            step = now.astimezone(UTC) - before - timedelta(seconds=ticks - since)
            with suppress(VoiceAgentError):  # such as a full disk, so it is tried again at the next look
                if step < -JUMP:
                    self._went_back = before, await self._settle(now, revive=True)
                elif step > JUMP and self._went_back and now >= self._went_back[0]:
                    # It was the step back that was wrong.
                    await self._apply([(user, new, old) for user, old, new in self._went_back[1]])
                    self._went_back = None
                elif self._last is None or now.tzinfo != before.tzinfo:
                    await self._settle(now, revive=False)
                self._last = now, ticks

    async def _settle(self, now: datetime, revive: bool) -> Sequence[Swap]:
        repeating = await self._database.read(store.repeating)
        swaps: list[Swap] = [(user, old, new) for user, old in repeating if (new := _settled(old, now)) != old]
        early = [(user, each) for user, each in self._given if revive and each.due > now]
        await self._apply(swaps := [*swaps, *((user, None, _settled(each, now)) for user, each in early)])
        for each in early:
            self._given.remove(each)
        return swaps

    async def _apply(self, swaps: Sequence[Swap]) -> None:
        if swaps:
            await self._database.write(lambda connection: [store.swap(connection, *each) for each in swaps])


def _settled(reminder: Reminder, now: datetime) -> Reminder:
    """With the next time that its rule gives. One that is overdue is still owed."""
    if reminder.repeat is None or reminder.due <= now or (due := next_time(reminder.repeat, now)) is None:
        return reminder
    just_given = due - now < JUMP and next_time(reminder.repeat, due.astimezone(now.tzinfo)) == reminder.due
    return reminder if just_given else replace(reminder, due=due)
