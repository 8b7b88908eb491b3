from datetime import UTC, datetime

import pytest

from tests.fakes.llm_server import FakeLlm
from tests.wiring import open_app


@pytest.fixture
async def llm(no_leaked_tasks):
    async with FakeLlm() as server:
        yield server


@pytest.fixture
async def scribe(llm):
    """The summary model."""
    async with FakeLlm(["Summary: The user started cello lessons."]) as server:
        yield server


@pytest.fixture
def flags(llm, scribe):
    # A zone in which it is noon, since midnight would end a stretch of talk and start a diary entry.
    noon = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
    return {"llm_url": llm.url, "llm_model": "fake", "summary_url": scribe.url, "embeddings": "off", "timezone": noon}


@pytest.fixture
async def app(tmp_path, flags):
    async with open_app(tmp_path, **flags) as app:
        app.learner.pace = 0
        yield app
