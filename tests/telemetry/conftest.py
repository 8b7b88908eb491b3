import pytest

from tests.fakes.llm_server import FakeLlm
from tests.wiring import open_app, open_http


@pytest.fixture
async def llm(no_leaked_tasks):
    async with FakeLlm(replies=["One two three. Four five six."]) as server:
        yield server


@pytest.fixture
async def app(tmp_path, llm):
    async with open_app(tmp_path, llm_url=llm.url, llm_model="fake", llm_api_key="sk-not-a-real-key") as app:
        yield app


@pytest.fixture
async def http(app):
    async with open_http(app) as client:
        yield client
