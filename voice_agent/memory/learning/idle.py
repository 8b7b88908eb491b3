"""When nobody is talking, so that background work may have the model and the cores."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any, TypeVar

T = TypeVar("T")

# Longer than most pauses for thought, so that few calls are paid for and then thrown away.
IDLE_S = 20.0


class IdleGate:
    """One for the whole process, since every user's turn needs the same model."""

    def __init__(self, while_busy: Callable[[], AbstractContextManager[None]] = nullcontext) -> None:
        self.seconds = IDLE_S
        self._while_busy = while_busy
        self._holding = ExitStack()
        self._busy: set[object] = set()
        self._stirred = asyncio.Event()
        self._settled = False  # a whole idle period has passed since the last activity
        self._working: set[asyncio.Task[Any]] = set()
        self._stirred_at = float("-inf")

    @property
    def quiet_seconds(self) -> float:
        """For work that is too light to need a whole idle period."""
        return 0 if self._busy else time.monotonic() - self._stirred_at

    def mark(self, who: object, busy: bool) -> None:
        """Say whether a call or a reply is under way. Work in the background is cancelled before this returns."""
        if busy == (who in self._busy):
            return
        if not self._busy:
            self._holding.enter_context(self._while_busy())
        self._busy ^= {who}
        if not self._busy:
            self._holding.close()
        self.note_activity()

    @contextmanager
    def held(self) -> Iterator[None]:
        who = object()
        self.mark(who, True)
        try:
            yield
        finally:
            self.mark(who, False)

    def note_activity(self) -> None:
        """Cancel the work, and begin the wait again."""
        self._settled, self._stirred_at = False, time.monotonic()
        self._stirred.set()
        for task in self._working:
            if not task.cancelling():
                task.cancel()

    async def run(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Do the work in an idle period, and from its start again in the next if that one ends first."""
        while True:
            await self._wait()
            task = asyncio.create_task(work())
            self._working.add(task)
            try:
                await asyncio.wait([task])
            finally:
                self._working.discard(task)
                if task.cancel():
                    await asyncio.wait([task])
            if not task.cancelled():
                return task.result()

    async def _wait(self) -> None:
        while not self._settled:
            self._stirred.clear()
            try:
                await asyncio.wait_for(self._stirred.wait(), None if self._busy else self.seconds)
            except TimeoutError:
                self._settled = not self._stirred.is_set()
