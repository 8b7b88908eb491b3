import pytest

from tests.fakes.llm_server import FakeLlm
from tests.skills.rig import Lamp
from tests.wiring import open_app


@pytest.fixture
async def llm(no_leaked_tasks):
    async with FakeLlm(["Just chat."]) as server:
        yield server


@pytest.fixture
def lamp():
    return Lamp()


@pytest.fixture
async def app(tmp_path, llm, lamp):
    async with open_app(tmp_path, llm_url=llm.url, llm_model="fake", embeddings="off") as app:
        app.skills.add(lamp)
        yield app
