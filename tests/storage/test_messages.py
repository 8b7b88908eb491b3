import asyncio
import importlib
import pkgutil
from dataclasses import replace
from datetime import datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from voice_agent import features, storage
from voice_agent.errors import VoiceAgentError
from voice_agent.storage.database import Database
from voice_agent.storage.messages import Message, MessageLog
from voice_agent.storage.tables import metadata


def message(id, text="你好'); DROP TABLE messages; --"):
    return Message(id, "talk", "user", "Ada", datetime.fromisoformat("2026-12-25T09:00:00+08:00"), text, len(text))


@pytest.fixture
async def database(tmp_path, either_database):
    database = Database(tmp_path / "100% 数据" / "voice-agent.db")
    yield database
    await database.close()


async def test_the_migrations_make_the_declared_schema(database):
    for package in (storage, features):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if ".migrations" not in module.name:
                importlib.import_module(module.name)
    # `tables.py` cannot describe the word index's virtual tables.
    options = {"include_name": lambda name, *_: not (name or "").startswith("memory_words")}
    if database.server:  # its integers are wider and its text has a collation, on purpose
        options["compare_type"] = lambda *types: (
            types[-2].python_type != getattr(types[-1], "impl", types[-1]).python_type
        )
    assert (
        await database.read(lambda db: compare_metadata(MigrationContext.configure(db, opts=options), metadata)) == []
    )


async def test_messages_keep_their_text_offset_and_order(database):
    log = MessageLog(database, "ada", "wren")
    for id in "cab":
        await log.save(message(id))
    await log.save(replace(message("c"), heard=1), remove=["a"])
    assert await log.latest(9) == [replace(message("c"), heard=1), message("b")]
    assert (await log.latest(9, before="b"))[0].time.isoformat().endswith("+08:00")
    assert await MessageLog(database, "ada", "other").latest(9) == []


async def test_a_write_outlives_its_cancelled_caller(database):
    log = MessageLog(database, "ada", "wren")
    log.save(message("a")).cancel()
    assert await log.latest(1) == [message("a")]


async def test_two_openers_share_one_file(database):
    other = Database(database.path)
    logs = [MessageLog(each, "ada", "wren") for each in (database, other)]
    await database.open()
    await asyncio.gather(*(logs[number % 2].save(message(str(number))) for number in range(20)))
    await other.close()
    assert len(await logs[0].latest(99)) == 20


async def test_a_newer_database_is_refused_untouched(database):
    await MessageLog(database, "ada", "wren").save(message("a"))
    await database.write(lambda db: db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'"))
    older = Database(database.path)
    with pytest.raises(VoiceAgentError, match="newer voice-agent"):
        await older.open()
    await older.close()
    stored = "SELECT version_num, id FROM alembic_version, messages"
    assert await database.read(lambda db: db.exec_driver_sql(stored).all()) == [("9999", "a")]


@pytest.mark.parametrize("either_database", ["sqlite"], indirect=True)
async def test_a_file_that_is_no_database_is_refused_untouched(database):
    database.path.parent.mkdir()
    database.path.write_text("my diary " * 100)
    with pytest.raises(VoiceAgentError, match="not a database"):
        await database.open()
    assert database.path.read_text() == "my diary " * 100
