import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config

from tests.memory.rig import US, open_rig, record
from voice_agent import storage
from voice_agent.errors import VoiceAgentError
from voice_agent.storage import terms
from voice_agent.storage.database import Database
from voice_agent.storage.sqlite import open_engine

WRITER = """
import asyncio, itertools, sys
from datetime import UTC, datetime
from pathlib import Path
from voice_agent.storage.database import Database
from voice_agent.storage.messages import Message, MessageLog

async def main():
    database = Database(Path(sys.argv[1]), *sys.argv[3:])
    for number in itertools.count():
        id = f"{sys.argv[2]}x{number}"
        await MessageLog(database, "ada", "wren").save(Message(id, "c", "user", "Ada", datetime.now(UTC), id, len(id)))
        print(id, flush=True)
        if number % 4 == 3:
            database.rewrite()

asyncio.run(main())
"""


def assert_sound(path):
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        db.execute("INSERT INTO memory_words(memory_words) VALUES ('integrity-check')")
        assert (
            len(
                {
                    db.execute(f"SELECT count(*) FROM {name}").fetchone()
                    for name in ("messages", "memories", "memory_words")
                }
            )
            == 1
        )


async def test_a_kill_loses_no_acknowledged_message(tmp_path, either_database):
    def write_until_killed(round):
        with subprocess.Popen(
            [sys.executable, "-c", WRITER, path, f"r{round}", *urls], stdout=subprocess.PIPE, text=True
        ) as writer:
            first = writer.stdout.readline()
            time.sleep(moments.uniform(0, 0.08))
            writer.kill()
            return [first.strip(), *writer.stdout.read().split("\n")[:-1]]

    path, moments = tmp_path / "voice-agent.db", random.Random(5)
    urls = [either_database(path)] if either_database else []
    acknowledged = [id for round in range(1 if urls else 3) for id in write_until_killed(round)]
    async with open_rig(tmp_path) as rig:
        assert [item.text for item in await rig.memory.get(*US, acknowledged)] == acknowledged
        assert await rig.search(acknowledged[-1]) == acknowledged[-1:]
    if not urls:
        assert_sound(path)


async def test_a_full_disk_is_said_plainly_and_damages_nothing(tmp_path):
    """SQLite's page limit gives the error that a full disk does."""

    def limit(pages):
        return rig.database.write(lambda db: db.exec_driver_sql(f"PRAGMA max_page_count={pages}").all())

    async with open_rig(tmp_path) as rig:
        await rig.say("I bought a kayak.")
        await limit(1)
        with pytest.raises(VoiceAgentError, match="disk is full") as failure:
            await rig.say("word " * 9000)
        assert failure.value.code == "storage"
        with pytest.raises(VoiceAgentError, match=r"disk is full.* 0 records were imported"):
            await rig.load(record("word " * 3900))
        assert await rig.search("word", 9) == ["I bought a kayak."]
        await limit(10**6)
        assert (await rig.load(record("word " * 3900))).added == 1
    assert_sound(tmp_path / "voice-agent.db")


async def test_messages_from_before_memory_are_indexed_and_again_when_the_terms_change(
    tmp_path, monkeypatch, either_database
):
    database, config = Database(tmp_path / "voice-agent.db"), Config()
    engine = database.server.open_engine() if database.server else open_engine(database.path)
    config.set_main_option("script_location", f"{storage.__name__}:migrations")
    with engine.execution_options(writes=True).begin() as config.attributes["connection"]:
        command.upgrade(config, "0002")
        config.attributes["connection"].exec_driver_sql(
            "INSERT INTO messages VALUES (1, 'a', 'ada', 'wren', 'c', 'user', 'Ada', '2026-01-01T09:00Z', 'kayaks', 6)"
        )
    engine.dispose()
    async with open_rig(tmp_path) as rig:
        assert "kayaks" in await rig.recall("kayak")
    monkeypatch.setattr(terms, "VERSION", terms.VERSION + 1)
    monkeypatch.setattr(terms, "stem", lambda word: "cano")
    async with open_rig(tmp_path) as rig:
        assert "kayaks" in await rig.recall("canoe")
