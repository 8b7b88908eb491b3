"""The tasks that belong to one call, none of which outlives it."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from voice_agent.errors import VoiceAgentError

log = logging.getLogger(__name__)


class CallTasks:
    def __init__(self, report: Callable[[VoiceAgentError], None]) -> None:
        self._report = report
        self._tasks: set[asyncio.Task[None]] = set()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        return self.track(asyncio.create_task(work))

    def track(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    async def close(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, VoiceAgentError):
            self._report(error)
        elif error:
            log.error("A call's task failed", exc_info=error)
