"""One thread for a model that calls share."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """It takes the job that is due soonest. So urgent work goes first, and whatever waits becomes urgent in time."""

    def __init__(self, name: str) -> None:
        self._thread = ThreadPoolExecutor(1, name)
        self._lock = threading.Lock()
        self._queue: dict[Future[Any], tuple[float, Callable[[], Any]]] = {}

    async def run(self, job: Callable[[], T], due: float) -> T:
        """`due` is on the clock of `time.monotonic`. A job that is cancelled before it starts leaves the queue."""
        result: Future[T] = Future()
        with self._lock:
            self._queue[result] = due, job
        try:
            self._thread.submit(self._take_one)
            return await asyncio.wrap_future(result)
        finally:
            with self._lock:
                self._queue.pop(result, None)

    async def close(self) -> None:
        with self._lock:
            for result in self._queue:
                result.cancel()
        await asyncio.to_thread(self._thread.shutdown)

    def _take_one(self) -> None:
        with self._lock:
            if not self._queue:
                return
            result = min(self._queue, key=lambda each: self._queue[each][0])
            _, job = self._queue.pop(result)
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(job())
            except BaseException as error:
                result.set_exception(error)
