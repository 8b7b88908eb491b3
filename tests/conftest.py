import asyncio

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture
async def no_leaked_tasks():
    before = asyncio.all_tasks()
    yield
    if left := asyncio.all_tasks() - before - {asyncio.current_task()}:
        # aiortc's connecting task outlives `close` by one poll.
        _, leaked = await asyncio.wait(left, timeout=5)
        assert not leaked
