import pytest

from tests.persona.making import new_library


@pytest.fixture
def library(tmp_path):
    return new_library(tmp_path / "personas")
