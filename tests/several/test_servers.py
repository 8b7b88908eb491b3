"""Two real servers on one PostgreSQL behind nginx. The last test kills one."""

import asyncio
import json
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import pytest
import pytest_asyncio

from tests.caller import Caller
from tests.fakes.llm_server import FakeLlm
from tests.nginx import nginx
from tests.postgres import PASSWORD, cluster
from tests.process import ServerProcess
from tests.server.served import OWNER, SocketCaller, bearer
from tests.support import eventually, until
from voice_agent.features.reminders import store
from voice_agent.storage.database import Database

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(tmp_path_factory):
    """The servers have data directories of their own, and start at once on an empty database."""
    folder = tmp_path_factory.mktemp("site")
    async with AsyncExitStack() as stack:
        url = stack.enter_context(cluster().database())
        llm = await stack.enter_async_context(FakeLlm())
        settings = {"DATABASE_URL": url, "TOKEN": OWNER, "EMBEDDINGS": "off", "TOWN": "off", "TURN_LOG_TEXT": "on"}
        env = {f"VOICE_AGENT_{name}": value for name, value in settings.items()}
        servers, clients = [], []
        (folder / "personas").mkdir()
        for name in "ab":
            (folder / name).mkdir()
            (folder / name / "personas").symlink_to(folder / "personas")
            servers.append(ServerProcess(folder / name, "--llm-url", llm.url, env=env, module="tests.several.quiet"))
            stack.push_async_callback(asyncio.to_thread, servers[-1].stop)
        await asyncio.gather(*(asyncio.to_thread(each.start) for each in servers))
        for base in (*(each.url for each in servers), stack.enter_context(nginx([each.port for each in servers]))):
            client = httpx.AsyncClient(base_url=base, headers=bearer(OWNER), trust_env=False, timeout=60)
            clients.append(await stack.enter_async_context(client))
        database = Database(folder / "unused.db", url)
        stack.push_async_callback(database.close)
        a, b, proxy = clients
        yield SimpleNamespace(a=a, b=b, proxy=proxy, servers=servers, llm=llm, database=database)
        for each in servers:
            assert "Traceback" not in each.output
            assert PASSWORD[:6] not in each.output


def call(http, user):
    return SocketCaller(http, OWNER, f"resume=true&user={user}")


async def ok(request):
    response = await request
    assert response.is_success, response.text
    return response.json() if response.content else None


async def history(http, user):
    return [each["text"] for each in (await ok(http.get("/api/history", params={"user": user})))["messages"]]


def shown(caller, text):
    return [each["message"] for each in caller.received("message") if text in each["message"]["text"]]


def will_say(llm, *replies):
    llm.replies, llm._turn = list(replies), 0


async def hears(caller, text, whole=True):
    """A call keeps time by its microphone."""

    async def listen():
        await caller.play(0, 0.3)
        return shown(caller, text) and (not whole or caller.received("state")[-1]["state"] == "idle")

    await eventually(listen, patience=60)


async def test_a_call_is_controlled_and_taken_over_from_the_other_server(site):
    assert (await site.b.post("/api/say", json={"text": "Anyone?", "user": "ann"})).status_code == 409
    async with call(site.a, "ann") as first:
        assert (await ok(site.b.post("/api/microphone/toggle?user=ann")))["muted"]
        assert (await ok(site.a.get("/api/microphone?user=ann")))["muted"]
        await ok(site.b.post("/api/say", json={"text": "Tea is ready.", "user": "ann"}))
        await hears(first, "Tea is ready.")
        assert (await site.b.put("/api/call/guests/nobody?user=ann")).status_code == 404
        await ok(site.b.post("/api/chat", json={"message": "Typed elsewhere.", "user": "ann"}))
        await until(lambda: shown(first, "Typed elsewhere."))
        async with call(site.b, "ann"):
            await first.expect("replaced")
            assert not (await ok(site.a.get("/api/microphone?user=ann")))["muted"]


async def test_a_question_that_one_server_asks_is_answered_on_the_other(site):
    async def say(http, text):
        return await ok(http.post("/api/chat", json={"message": text, "user": "quin"}))

    assert (await say(site.a, "Remind me to water the fern."))["reply"].endswith("?")
    await say(site.b, "In two hours.")
    assert ["fern" in each["text"] for each in await ok(site.a.get("/api/reminders?user=quin"))] == [True]
    await say(site.a, "Cancel it.")
    assert await ok(site.b.get("/api/reminders?user=quin")) == []
    assert "?" in (await say(site.b, "Forget everything."))["reply"]
    await say(site.a, "Yes.")
    assert "fern" not in " ".join(await history(site.b, "quin"))


async def test_webrtc_signalling_finds_its_server(site):
    async with Caller(site.a, requestData={"resume": True, "user": "wes"}) as caller:
        many = [{"candidate": "", "sdp_mid": "声" * 50}] * 100  # more than one notification holds
        await ok(site.b.patch("/api/offer", json={"pc_id": caller.pc_id, "candidates": many}))
        assert (await site.b.patch("/api/offer", json={"pc_id": "none", "candidates": []})).status_code == 404


async def test_settings_and_personas_reach_the_other_server(site):
    made = await ok(site.b.post("/api/personas", json={"name": "Kit"}))
    async with call(site.a, "local") as caller:
        await ok(site.b.patch("/api/settings", json={"persona": "Kit", "patience": 2}))
        assert (await ok(site.a.get("/api/settings")))["values"]["patience"] == 2
        await until(lambda: made["id"] in json.dumps(caller.received("persona")))
    await ok(site.a.patch("/api/settings", json={"persona": "wren"}))
    assert PASSWORD[:6] not in (await site.b.get("/api/settings")).text


async def test_forgetting_stops_the_other_servers_reply_and_clears_what_it_holds(site):
    never = asyncio.Event()
    will_say(site.llm, "Zanzibar is far.", ["Your gold is in Zanzibar. And", never])
    told = await ok(site.a.post("/api/chat", json={"message": "I buried the gold in Zanzibar.", "user": "fay"}))
    log = site.servers[0].data_dir / "logs" / "turns.jsonl"
    await until(lambda: "Zanzibar" in log.read_text())
    assert "Zanzibar" in (await site.a.get("/api/memory/search?user=fay&q=gold")).text
    async with call(site.a, "fay") as caller:
        await caller.send("send-text", {"content": "Where is it?"})
        await hears(caller, "Your gold", whole=False)
        await ok(site.b.delete(f"/api/memory/items/{told['messages'][0]['id']}?user=fay"))
        await caller.expect("message-removed", id=told["messages"][0]["id"])
        await until(lambda: caller.received("state")[-1]["state"] == "idle")
    assert await history(site.a, "fay") == ["Where is it?"]
    for route in ("memory/search?user=fay&q=gold", "last-prompt?user=fay"):
        assert "Zanzibar" not in (await site.a.get(f"/api/{route}")).text
    assert "Zanzibar" not in log.read_text()


async def test_a_restart_of_the_database_gives_one_notice_and_loses_no_turn(site):
    will_say(site.llm, "Still here.")
    async with call(site.a, "rex") as caller:
        await asyncio.to_thread(cluster().stop)
        try:
            await caller.send("send-text", {"content": "Are you there?"})
            await caller.expect("notice")
        finally:
            await asyncio.to_thread(cluster().start)
        await hears(caller, "Still here.")
        await eventually(lambda: site.b.get("/api/microphone?user=rex"), lambda response: response.is_success)
        assert [each["code"] for each in caller.received("notice")] == ["storage"]
    assert await history(site.b, "rex") == ["Are you there?", "Still here."]


async def test_a_caller_goes_on_through_the_other_server_when_theirs_is_killed(site):
    will_say(site.llm, ["Once there was a fox. It", asyncio.Event()], "It went home.")
    async with call(site.proxy, "kim") as before:
        await before.send("send-text", {"content": "Tell me a story."})
        await hears(before, "Once there was a fox.", whole=False)
        now = datetime.now(UTC)
        due = store.Reminder("r", "reminder", "feed the cat", "en", now + timedelta(seconds=1), now)
        await site.database.write(lambda db: store.add(db, "kim", due))
        counts = [(await each.get("/metrics")).text for each in (site.a, site.b)]
        (holder,) = (each for each, text in zip(site.servers, counts, strict=True) if "open_calls 1" in text)
        holder.process.kill()
        await before.closed
    async with call(site.proxy, "kim") as after:
        await hears(after, "feed the cat")
        await after.send("send-text", {"content": "Go on."})
        await hears(after, "It went home.")
        await eventually(lambda: ok(site.proxy.get("/api/reminders?user=kim")), lambda pending: not pending)
    asked, story, reminder, *rest = await history(site.proxy, "kim")
    assert (asked, rest) == ("Tell me a story.", ["Go on.", "It went home."])
    assert story.startswith("Once there was a fox.")
    assert "feed the cat" in reminder
    assert "fox" in json.dumps(site.llm.requests[-1])
