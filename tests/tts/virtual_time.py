"""Real sockets on a clock that jumps ahead whenever nothing is left to do but wait."""

import asyncio
import functools
import selectors
from unittest.mock import patch

from voice_agent.worker import Worker

# Real seconds for loopback traffic to show up before the clock moves.
_SETTLE = 0.002


class _Selector(selectors.DefaultSelector):
    now = 0.0
    threads = 0

    def select(self, timeout=None):
        if timeout == 0:
            return super().select(0)
        if timeout is None or self.threads:
            return super().select(None)
        events = super().select(_SETTLE)
        if not events:
            self.now += timeout
        return events


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._clock = _Selector()
        super().__init__(self._clock)

    def time(self):
        return self._clock.now

    def run_in_executor(self, executor, func, *args):
        return self.stopping_the_clock(super().run_in_executor(executor, func, *args))

    def stopping_the_clock(self, future):
        """Work on a thread takes no virtual time."""
        self._clock.threads += 1
        future.add_done_callback(self._thread_done)
        return future

    def _thread_done(self, _):
        self._clock.threads -= 1


_run_on_worker = Worker.run


async def _run_in_no_time(worker, job, due):
    """A model's worker hands its results over by itself, not through the loop's executor."""
    loop = asyncio.get_running_loop()
    done = loop.stopping_the_clock(loop.create_future())
    try:
        return await _run_on_worker(worker, job, due)
    finally:
        done.set_result(None)


def on_virtual_time(test):
    """Runs an async test on that clock, and fails it if it leaves a task behind."""

    async def checked(*args, **kwargs):
        await test(*args, **kwargs)
        await asyncio.sleep(0.01)
        assert asyncio.all_tasks() == {asyncio.current_task()}

    @functools.wraps(test)
    def run(*args, **kwargs):
        with patch.object(Worker, "run", _run_in_no_time), asyncio.Runner(loop_factory=_Loop) as runner:
            runner.run(checked(*args, **kwargs))

    return run
