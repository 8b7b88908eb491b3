import pytest

from tests.life.world import Clock
from voice_agent.persona.life import Life
from voice_agent.storage.database import Database


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def database(tmp_path):
    database = Database(tmp_path / "life.db")
    yield database
    await database.close()


@pytest.fixture
def life(database, clock):
    return Life(database, clock)


@pytest.fixture
async def neighbour(database, clock):
    """Another process's view of the same file."""
    other = Database(database.path)
    await database.open()
    yield Life(other, clock)
    await other.close()
