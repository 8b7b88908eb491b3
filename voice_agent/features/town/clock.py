"""How far the town should have got. No I/O: it is told the time."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from voice_agent.features.town.record import midnight
from voice_agent.features.town.state import TICK, TownState

FAST = 24 * 60 / 25  # a day in 25 minutes
CAUGHT_UP_DAYS = 3  # whole days that are lived through after a gap; those before them pass unrecorded
_MOST_OWED = timedelta(hours=1)  # on the fast clock, which waits while the server is off or a call is busy
_WAITS_FOR = timedelta(minutes=70)  # the wall clock, as when summer time ends
_WEEK = timedelta(weeks=1)


@dataclass
class TownClock:
    time: datetime | None = None  # the town's, when it was last moved on
    _owed: timedelta = timedelta()
    _looked: float | None = None

    def target(self, wall: datetime, seconds: float, fast: bool) -> datetime:
        """`wall` has no zone, and `seconds` is from a monotonic clock."""
        passed, self._looked = seconds - (seconds if self._looked is None else self._looked), seconds
        self._owed = min(self._owed + timedelta(seconds=passed * FAST), _MOST_OWED) if fast else timedelta()
        if self.time is None:
            return wall
        if fast:
            return max(wall, self.time + self._owed)
        return self.present(wall)

    def present(self, wall: datetime) -> datetime:
        """The town cannot go back. If it is ahead, whole weeks make its weekday and hour the user's again."""
        return wall + max(0, math.ceil(((self.time or wall) - wall - _WAITS_FOR) / _WEEK)) * _WEEK

    def is_behind(self, target: datetime) -> bool:
        return self.time is None or target - self.time >= TICK

    def follow(self, state: TownState) -> None:
        if self.time is not None:
            self._owed = max(timedelta(), self._owed - (state.time - self.time))
        self.time = state.time


def skip_gap(state: TownState, target: datetime) -> None:
    """So that a gap of months costs what one of days does."""
    if state.time < (start := midnight(target) - timedelta(days=CAUGHT_UP_DAYS) - TICK):
        state.time, state.talks, state.happenings = start, [], []
        for mind in state.residents.values():
            mind.current = mind.urge = None
