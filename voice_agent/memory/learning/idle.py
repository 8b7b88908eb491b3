"""When nobody is talking, so that background work may have the model and the cores."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from typing import Any, TypeVar

T = TypeVar("T")

# Longer than most pauses for thought, so that few calls are paid for and then thrown away.
IDLE_S = 20.0
_BETWEEN_TURNS_S = 10.0  # that overdue work waits for the turns under way to end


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
        self._overdue: set[asyncio.Task[Any]] = set()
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
        _cancel(self._working)

    def interrupt(self) -> None:
        """Like `note_activity`, but overdue work is cancelled too."""
        self.note_activity()
        _cancel(self._overdue)

    async def run(
        self,
        work: Callable[[], Coroutine[Any, Any, T]],
        overdue: Callable[[], Coroutine[Any, Any, T]] | None = None,
        patience: float | None = None,
    ) -> T:
        """Do the work in an idle period, and from its start again in the next if that one ends first.

        If none has come within `patience` seconds, `overdue` is done instead, and talk does not cancel it.
        """
        deadline = None if patience is None else asyncio.get_running_loop().time() + patience
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await self._wait()
            if self._settled or overdue is None:
                task, tasks = asyncio.create_task(work()), self._working
            else:
                await self._between_turns()
                task, tasks = asyncio.create_task(overdue()), self._overdue
            tasks.add(task)
            try:
                await asyncio.wait([task])
            finally:
                tasks.discard(task)
                if task.cancel():
                    await asyncio.wait([task])
            if not task.cancelled():
                return task.result()

    async def _between_turns(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_BETWEEN_TURNS_S):
                while self._busy:
                    self._stirred.clear()
                    await self._stirred.wait()

    async def _wait(self) -> None:
        while not self._settled:
            self._stirred.clear()
            try:
                await asyncio.wait_for(self._stirred.wait(), None if self._busy else self.seconds)
            except TimeoutError:
                self._settled = not self._stirred.is_set()


def _cancel(tasks: set[asyncio.Task[Any]]) -> None:
    for task in tasks:
        if not task.cancelling():
            task.cancel()
