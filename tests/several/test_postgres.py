import asyncio
import gc
import json
import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import func, select

from tests.fakes.llm_server import FakeLlm
from tests.memory.rig import US, open_rig
from tests.postgres import PASSWORD, all_rows, cluster, on_postgresql
from tests.process import command_here
from tests.releases.readings import RELEASES, read_all, stopped_clock, unpack
from tests.server.served import SocketCaller, fake_speech, served
from tests.several import racer
from tests.support import eventually, until
from tests.talk import have_said
from tests.wiring import open_app
from voice_agent.dialogue import held
from voice_agent.errors import VoiceAgentError
from voice_agent.features import economy
from voice_agent.features.economy import daily, ledger
from voice_agent.features.reminders import store
from voice_agent.storage import changes, copying, peers, postgres
from voice_agent.storage.database import Database
from voice_agent.storage.tables import memories

SAID = [
    *("I bought a red kayak, a RED one.", "The kayak sank.", "Kayaks, kayaks, kayaks!", "我在景德镇买了一个茶壶。"),
    *("景德鎮的茶很好喝", "東京でラーメンを食べました。", "ラーメンが好きです", "Compré un camión en Málaga."),
    *("Los camiones son caros", "Я купил красную лодку", "मुझे चाय पसंद है", "나는 김치를 좋아한다", "a \0 null kayak"),
]


@pytest.fixture
def url():
    with cluster().database() as url:
        yield url


@pytest.fixture
async def database(tmp_path, url):
    database = Database(tmp_path / "voice-agent.db", url)
    yield database
    await database.close()


async def test_words_rank_alike_on_both(tmp_path):
    async def rankings():
        async with open_rig(tmp_path) as rig:
            for days, text in enumerate(SAID):
                await rig.say(text, days)
                await rig.say(text, days, owners=("bob", "wren"))
            return [[(hit.item.text, hit.score) for hit in await rig.memory.search(*US, text, 5)] for text in SAID]

    in_sqlite = await rankings()
    assert all(text in dict(hits) for text, hits in zip(SAID, in_sqlite, strict=True))
    with on_postgresql():
        assert await rankings() == in_sqlite


async def test_processes_that_race_claim_and_charge_once_and_lose_no_revision(database, url):
    ada = economy.user_account("ada")
    await database.write(lambda db: [store.add(db, "ada", each) for each in racer.REMINDERS])
    paid = await database.write(lambda db: daily.check_in(db, ada, racer.NOW))
    command = [sys.executable, "-m", racer.__name__, url]
    ended = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)
    results = list(map(json.loads, ended.stdout.splitlines()))
    assert len(results) == racer.RACERS, ended.stderr
    assert sorted(id for each in results for id in each["claimed"]) == [each.id for each in racer.REMINDERS]
    assert sum(each["has_town"] for each in results) == 1
    left = await database.read(lambda db: economy.holdings(db, ada))
    assert left == {economy.CREDITS: paid - racer.ROUNDS, "bread": racer.ROUNDS}
    assert await database.read(ledger.imbalance) == {}
    version = await database.read(lambda db: changes.version(db, "ada", "wren"))
    revisions = select(func.count(memories.c.revision.distinct())).filter_by(partition=version.partition)
    assert version.revision == await database.read(lambda db: db.scalar(revisions)) == racer.RACERS * racer.ROUNDS


async def test_a_job_passes_to_another_when_its_holders_connection_is_lost(database, url):
    other = Database(database.path, url)
    assert await database.lock("town").take()
    assert not await other.lock("town").take()
    cluster().sql("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'")
    await eventually(other.lock("town").take)
    assert not await database.lock("town").take()
    await other.close()


async def test_nobody_waits_for_the_answer_of_a_process_that_has_stopped(database, url, monkeypatch):
    monkeypatch.setattr(peers, "ANSWER_S", 10_000)
    other, asked = Database(database.path, url), asyncio.Event()

    async def never_answer():
        asked.set()
        await asyncio.Event().wait()

    other.peers.on("anyone", never_answer)
    await other.peers.start()
    asking = asyncio.create_task(database.peers.find("anyone"))
    await asked.wait()
    await other.close()
    assert await asyncio.wait_for(asking, 60) is None


async def test_a_call_is_told_once_of_an_outage_that_outlasts_a_turn(tmp_path, url, monkeypatch):
    monkeypatch.setattr(postgres, "RESTART_S", 0)
    async with FakeLlm() as llm, open_app(tmp_path, database_url=url, llm_url=llm.url, embeddings="off") as app:
        fake_speech(app)
        async with served(app) as http, SocketCaller(http) as caller:
            await app.database.peers.start()
            await asyncio.to_thread(cluster().stop)
            try:
                await caller.expect("notice")
                await caller.send("send-text", {"content": "Are you there?"})
                await caller.expect("state", state="idle")
                assert (await http.get("/healthz")).status_code == 503
            finally:
                await asyncio.to_thread(cluster().start)
            await caller.send("send-text", {"content": "And now?"})
            assert (await caller.expect("message"))["message"]["text"] == "And now?"
            assert len(caller.received("notice")) == 1


async def test_a_released_data_directory_is_copied_whole_and_can_be_added_to(tmp_path, url, monkeypatch):
    release = RELEASES / "0.1.0"
    data_dir = unpack(release, tmp_path / "data")

    def copy():
        return asyncio.to_thread(command_here, data_dir, "database", "copy", "--database-url", url)

    with monkeypatch.context() as patch:
        load = copying._load
        patch.setattr(copying, "_load", lambda new, into, rows: load(new, into, [] if "moods" in into else rows))
        assert "moods differs" in (await copy()).stderr
    copied = await copy()
    assert copied.returncode == 0, copied.stderr
    assert PASSWORD[:6] not in copied.stdout + copied.stderr
    assert "not empty" in (await copy()).stderr

    then = datetime.fromisoformat(json.loads((release / "expected.json").read_bytes())["time"])
    with stopped_clock(then.astimezone(ZoneInfo("Asia/Shanghai"))):
        async with open_app(data_dir, persona=None, embeddings="off") as app:
            before = await read_all(app)
        async with open_app(data_dir, persona=None, embeddings="off", database_url=url) as app:
            assert await read_all(app) == before
            await have_said(await app.conversation(), "My dog is a beagle.")
            found = [hit.item.text for hit in await app.memory.search("local", "mira", "dog")]
            assert "My dog is a beagle." in found
            assert any("Biscuit" in text for text in found)


async def test_forgotten_words_are_in_no_row_nor_statistic_nor_after_a_full_vacuum_in_any_table_file(tmp_path):
    with on_postgresql():
        async with open_rig(tmp_path) as rig:
            name = rig.database.name.rpartition("/")[2]
            ((oid,),) = cluster().sql(f"SELECT oid FROM pg_database WHERE datname = '{name}'")

            def in_files():
                cluster().sql("CHECKPOINT")
                files = (cluster().folder / "data" / "base" / str(oid)).iterdir()
                return any(b"xqzvrk" in file.read_bytes() for file in files)

            said = [await rig.say(f"The password is xqzvrk, {word}.") for word in ("truly", "really")]
            await rig.note("fact", "Her password is xqzvrk.", *said)
            cluster().sql("ANALYZE memories, messages, memory_words", name)
            assert "xqzvrk" in await rig.database.read(all_rows)
            assert in_files()
            await rig.memory.forget(*US, [each.id for each in said])
            assert "xqzvrk" not in await rig.database.read(all_rows)
            cluster().sql("VACUUM FULL memories, messages, memory_words", name)
            assert not in_files()


async def test_another_programs_database_is_refused_untouched(database):
    name = database.name.rpartition("/")[2]
    cluster().sql("CREATE TABLE orders (user_id text)", name)
    with pytest.raises(VoiceAgentError, match="another program's tables, such as orders"):
        await database.open()
    assert cluster().sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'", name) == [("orders",)]


@pytest.mark.parametrize("password", ["hun%40ter2", "hun@ter2", "hun/ter2", "hun%zzter2", "hun ter2", "hun?ter2#"])
@pytest.mark.parametrize("scheme", ["postgres", "mysql"])
async def test_no_error_shows_a_password(tmp_path, scheme, password):
    with pytest.raises(VoiceAgentError, match=r"authentication failed|database_url should be") as failure:
        await Database(tmp_path / "db", f"{scheme}://ada:{password}@127.0.0.1:{cluster().port}/postgres").open()
    assert "hun" not in str(failure.value)
    assert "ter2" not in str(failure.value)


async def test_an_idle_conversation_leaves_memory_and_one_in_use_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(held, "IDLE_S", 0.01)
    async with open_app(tmp_path, embeddings="off") as app:
        (await app.conversation("listening")).listeners.append(print)
        await have_said(await app.conversation("idle"), "Hello.")
        await until(lambda: ("idle", "wren") not in app.conversations._timers)
        gc.collect()
        assert ("idle", "wren") not in app.conversations
        assert ("listening", "wren") in app.conversations
        assert (await app.conversation("idle")).latest.text == "I see."
