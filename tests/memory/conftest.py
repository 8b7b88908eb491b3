import pytest

from tests.memory.rig import EmbeddingServer, open_rig


@pytest.fixture
async def rig(tmp_path):
    async with open_rig(tmp_path) as rig:
        yield rig


@pytest.fixture
def server():
    with EmbeddingServer() as server:
        yield server
