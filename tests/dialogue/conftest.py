import pytest

from tests.dialogue.phone import Phone
from tests.fakes.llm_server import FakeLlm
from tests.wiring import open_app


@pytest.fixture
async def llm(no_leaked_tasks):
    async with FakeLlm() as server:
        yield server


@pytest.fixture
async def app(tmp_path, llm):
    async with open_app(tmp_path, llm_url=llm.url, llm_model="fake") as app:
        yield app


@pytest.fixture
async def phone(app):
    phone = Phone(await app.conversation())
    yield phone
    await phone.call.close()
