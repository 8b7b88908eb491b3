from tests.postgres import either_database  # noqa: F401
