import pytest

from tests.fakes.llm_server import FakeLlm
from tests.features.town.lived import WEDNESDAY, make_world, town_app
from voice_agent.features.town.feature import town_of


@pytest.fixture(scope="session")
def world():
    return make_world()


@pytest.fixture
async def llm(no_leaked_tasks):
    async with FakeLlm() as server:
        yield server


@pytest.fixture(scope="session")
def saved():
    """The bytes of a database in which the town has lived until WEDNESDAY."""
    return []


@pytest.fixture
async def app(tmp_path, llm, saved):
    if not saved:
        async with town_app(tmp_path / "first", WEDNESDAY) as first:
            await town_of(first).catch_up()
        saved.append(first.database.path.read_bytes())
    (tmp_path / "voice-agent.db").write_bytes(saved[0])
    async with town_app(tmp_path, WEDNESDAY, llm_url=llm.url, llm_model="fake") as app:
        yield app
