import shutil

import pytest

from voice_agent.storage.database import Database


@pytest.fixture(scope="session")
def empty_books(tmp_path_factory):
    """Migrating takes longer than most of these tests."""
    database = Database(tmp_path_factory.mktemp("books") / "voice-agent.db")
    database.snapshot(lambda _: None)
    database._engine.dispose()
    return database.path


@pytest.fixture
def books(tmp_path, empty_books):
    return shutil.copy(empty_books, tmp_path)
