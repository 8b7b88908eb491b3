import pytest

from tests.fakes.piper import FakePiper


@pytest.fixture
def piper(tmp_path, monkeypatch):
    fake = FakePiper(tmp_path / "models", monkeypatch)
    yield fake
    fake.network.set()
