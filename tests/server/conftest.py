import pytest

from tests.fakes.llm_server import FakeLlm
from tests.wiring import open_app, open_http


@pytest.fixture
async def llm():
    async with FakeLlm() as server:
        yield server


@pytest.fixture
async def app(tmp_path, llm):
    (tmp_path / "config.toml").write_text(f'llm_url = "{llm.url}"\npersona = "wren"')
    async with open_app(tmp_path) as app:
        yield app


@pytest.fixture
async def http(app):
    async with open_http(app) as client:
        yield client
