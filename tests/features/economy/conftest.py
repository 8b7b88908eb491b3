import shutil

import pytest


@pytest.fixture
def books(tmp_path, empty_database):
    return shutil.copy(empty_database, tmp_path)
