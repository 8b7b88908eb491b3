"""Calls over a real WebSocket on loopback, and the rules that both kinds of call share."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from websockets.exceptions import InvalidStatus

from tests.caller import Caller
from tests.fakes.llm_server import FakeLlm, error
from tests.server.served import OWNER, SocketCaller, bearer, fake_speech, served
from tests.support import until
from tests.wiring import open_app
from voice_agent.storage.database import Database
from voice_agent.storage.members import Members
from voice_agent.transport import base, limits, websocket

MAX_CALLS = 20


@pytest.fixture
async def llm(no_leaked_tasks):
    async with FakeLlm(["One two three four five six seven eight nine ten."]) as server:
        yield server


@pytest.fixture
async def app(tmp_path, llm):
    async with open_app(tmp_path, llm_url=llm.url, ice_hosts="127.0.0.1", max_calls=MAX_CALLS) as app:
        app.heard = fake_speech(app).transcripts
        yield app


@pytest.fixture
async def http(app):
    async with served(app, OWNER) as client:
        client.headers.update(bearer(OWNER))
        yield client


@pytest.fixture
async def ann(app):
    return (await app.members.add("Ann"))[1]


async def test_speech_is_answered_aloud_and_an_interruption_stops_the_sound(http, app):
    app.heard.extend(["Count for me.", "Stop there."])
    async with SocketCaller(http, OWNER) as caller:
        await caller.play(0.5, 1)
        await caller.play(0, 2.5)
        await until(lambda: caller.audible_frames >= 5)
        assert caller.received("user-transcription", final=True)[0]["text"] == "Count for me."
        assert {len(frame) for frame in caller.sound} == {960}

        await caller.play(0.5, 0.3)
        await caller.expect("user-started-speaking", count=2)
        stopped_at, frames = caller.audible_frames, len(caller.sound)
        await until(lambda: len(caller.sound) > frames + 5)
        assert caller.audible_frames <= stopped_at + 1 < 150, "the fade, and nothing more of the 3 s reply"


async def test_strangers_and_other_sites_get_no_socket(http):
    for token, options, status in ((None, {}, 401), ("wrong", {}, 401), (OWNER, {"origin": "http://a.example"}, 403)):
        with pytest.raises(InvalidStatus) as refusal:
            await SocketCaller(http, token, **options).__aenter__()
        assert refusal.value.response.status_code == status

    async with SocketCaller(http, OWNER, "persona=nobody", ready=False) as caller:
        assert (await caller.expect("error", fatal=True))["code"] == "not_found"


async def test_either_kind_of_call_takes_over_from_the_other(http):
    async with SocketCaller(http, OWNER) as first, Caller(http, requestData={"resume": True}) as second:
        await first.closed
        assert first.received("replaced")
        async with SocketCaller(http, OWNER):
            await second.expect("replaced")


async def test_a_replaced_call_is_given_nothing_to_say_while_it_winds_down(http, monkeypatch):
    may_close, close = asyncio.Event(), base.Transport.close

    async def slowly(transport):
        await may_close.wait()
        await close(transport)

    monkeypatch.setattr(base.Transport, "close", slowly)
    async with SocketCaller(http, OWNER) as old, SocketCaller(http, OWNER, ready=False):
        await old.expect("replaced")
        response = await http.post("/api/say", json={"text": "Tea is ready."})
        may_close.set()
    assert response.status_code == 409


async def test_twenty_calls_are_held_and_one_more_is_told_at_once(http):
    async with AsyncExitStack() as stack:
        for number in range(MAX_CALLS):
            await stack.enter_async_context(SocketCaller(http, OWNER, f"resume=true&user=user{number}"))
        async with SocketCaller(http, OWNER, ready=False) as late:
            await late.closed
            assert late.received("error", code="too_many_calls", fatal=True)
        refused = await http.post("/api/offer", json={"sdp": "", "type": "offer"})
        assert (refused.status_code, refused.json()["code"]) == (429, "too_many_calls")
        async with SocketCaller(http, OWNER, "resume=true&user=user0") as moved:
            assert not moved.closed.done(), "moving to another device needs no further place"


async def test_a_member_calls_as_themselves_and_is_not_told_where_the_engines_are(http, app, llm, ann):
    llm.replies = [error(401, "Incorrect API key provided.")]
    async with SocketCaller(http, OWNER) as owner, SocketCaller(http, ann, "resume=true&user=local") as member:
        for caller in (owner, member):
            await caller.send("send-text", {"content": "Hi"})
            await caller.expect("notice", code="llm_key")
        assert [call.conversation.user for call in app.calls] == ["local", "Ann"]
    assert str(llm.port) in str(owner.received("notice"))
    assert [each["text"] for each in member.received("notice")] == [limits.ASK_THE_OWNER]
    assert [each["error"] for each in member.received("error")] == [limits.ASK_THE_OWNER]


async def test_a_member_cannot_use_the_id_of_another_users_connection(http, ann):
    async with Caller(http, requestData={"resume": True}) as owner:
        http.headers.update(bearer(ann))
        assert (await http.patch("/api/offer", json={"pc_id": owner.pc_id, "candidates": []})).status_code == 404
        async with Caller(http, pc_id=owner.pc_id, restart_pc=True) as member:
            assert member.pc_id != owner.pc_id
            owner.send("client-message", {"t": "ping"})
            await owner.expect("server-response")


async def test_revoking_ends_the_call_even_from_another_process(http, app, ann, monkeypatch):
    monkeypatch.setattr(base, "RECHECK_S", 0.02)
    async with SocketCaller(http, ann) as caller:
        other = Database(app.database.path)
        _, renewed = await Members(other).renew("ann")
        await other.close()
        await caller.closed
        assert caller.received("notice", code="unauthorized")

    monkeypatch.setattr(base, "RECHECK_S", 3600)
    async with SocketCaller(http, renewed) as caller:
        await http.delete("/api/members/Ann")
        await caller.closed
        assert caller.received("notice", code="unauthorized")


async def test_a_members_messages_and_sound_are_limited_and_the_owners_are_not(http, ann, monkeypatch):
    monkeypatch.setattr(limits, "BURST", 10)
    monkeypatch.setattr(limits, "PER_SECOND", 0.001)
    monkeypatch.setattr(websocket, "SOUND_BURST_S", 0.05)
    async with SocketCaller(http, OWNER) as owner, SocketCaller(http, ann) as member:
        for caller in (owner, member):
            for _ in range(20):
                await caller.send("client-message", {"t": "ping"})
        await asyncio.gather(owner.expect("server-response", count=20), member.expect("error-response", count=11))
        assert len(member.received("server-response")) == 9

        await owner.play(0, 3)
        await member.play(0, 0.1)
        await member.closed
        assert member.received("notice", code="rate_limited")
        for bad in (b"odd", " " * (base.MAX_MESSAGE_BYTES + 1)):
            await owner.socket.send(bad)
        await owner.expect("error-response", count=2)
    assert [each["error"][-9:] for each in owner.received("error-response")] == [" samples.", "to 64 KB."]
