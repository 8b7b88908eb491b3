"""Small helpers shared by the tests."""

import asyncio
import os
from pathlib import Path

import pytest
from platformdirs import user_cache_path

# The program's own cache, so that tests and real use download each model once.
MODELS_DIR = Path(
    os.environ.get("VOICE_AGENT_MODELS_DIR") or user_cache_path("voice-agent", appauthor=False) / "models"
)


def unavailable(reason):
    """Skip for want of a browser or a model, except in CI, where that is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


async def until(holds, patience=60):
    """Wait for a condition that has no event of its own. `patience` only turns a hang into a failure."""
    async with asyncio.timeout(patience):
        while not (result := holds()):  # noqa: ASYNC110
            await asyncio.sleep(0.005)
    return result


async def eventually(look, holds=bool, patience=120):
    """As `until`, for something that has to be awaited to be seen."""
    async with asyncio.timeout(patience):
        while not holds(found := await look()):  # noqa: ASYNC110
            await asyncio.sleep(0.03)
    return found
