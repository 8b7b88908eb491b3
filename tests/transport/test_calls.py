"""Real WebRTC on loopback, with stand-ins for the speech models."""

import re

import numpy as np
import pytest

from tests.caller import Caller
from tests.fakes.llm_server import FakeLlm
from tests.server.served import fake_speech
from tests.support import until
from tests.wiring import open_app, open_http
from voice_agent.transport import peer

QUIETLY = {"requestData": {"resume": True}}


@pytest.fixture
async def app(tmp_path, no_leaked_tasks):
    async with FakeLlm(["Hello there."]) as llm, open_app(tmp_path, llm_url=llm.url, persona="wren") as app:
        fake_speech(app)
        yield app


@pytest.fixture
async def http(app):
    async with open_http(app) as client:
        yield client


async def test_a_typed_message_is_answered_in_rtvi(http):
    async with Caller(http, video=True, **QUIETLY) as caller:
        caller.channel.send("ping: 1")
        caller.send("send-text", {"content": "Hi"})
        await caller.expect("bot-stopped-speaking")
    assert all(event["label"] == "rtvi-ai" for event in caller.events)
    assert [(each["text"], each["spoken_status"]) for each in caller.received("bot-output")] == [
        ("Hello there.", "new"),
        ("Hello there.", "completed"),
    ]


async def test_send_text_options(http):
    async with Caller(http, **QUIETLY) as caller:
        caller.send("send-text", {"content": "Note this.", "options": {"run_immediately": False}})
        caller.send("send-text", {"content": "Hi", "options": {"audio_response": False}})
        await caller.expect("message", count=3)
    assert [each["message"]["text"] for each in caller.received("message")] == ["Note this.", "Hi", "Hello there."]
    assert not caller.received("bot-started-speaking")


async def test_client_messages_are_answered_or_refused_by_id(http):
    async with Caller(http, **QUIETLY) as caller:
        for name in ("regenerate", "unknown", "ping"):
            caller.send("client-message", {"t": name}, id=name)
        await caller.expect("server-response")
    answers = [(event["id"], event["type"]) for event in caller.events[1:] if "id" in event]
    assert answers == [("regenerate", "error-response"), ("unknown", "error-response"), ("ping", "server-response")]


async def test_a_caller_who_offers_only_mdns_names_connects(http):
    async with Caller(http, edit=lambda sdp: re.sub(r"(udp \d+) 127.0.0.1", r"\1 hidden.local", sdp)) as caller:
        await caller.expect("bot-started-speaking")


async def test_a_new_call_takes_over_and_the_old_one_is_told(http):
    async with Caller(http, **QUIETLY) as old, Caller(http, requestData={"user": "bob"}) as other:
        async with Caller(http, **QUIETLY):
            await old.expect("replaced")
            await until(lambda: old.channel.readyState == "closed")
        assert other.channel.readyState == "open"
        assert not other.received("replaced")


async def test_a_restarted_connection_stays_muted_and_is_not_greeted_again(http):
    async with Caller(http, **QUIETLY) as first:
        first.channel.send('{"type":"signalling","message":{"type":"trackStatus","receiver_index":0,"enabled":false}}')
        first.send("client-message", {"t": "ping"})
        await first.expect("server-response")
        async with Caller(http, ready=False, pc_id=first.pc_id, restart_pc=True) as second:
            second.play(0.5 * np.sin(np.arange(48_000, dtype=np.float32) / 20))
            second.send("send-text", {"content": "Hi"})
            await second.expect("bot-stopped-speaking")
    assert second.pc_id == first.pc_id
    assert not second.received("user-started-speaking")
    assert not first.received("replaced")


async def test_a_caller_who_never_comes_is_dropped(http, app, monkeypatch):
    monkeypatch.setattr(peer, "CONNECT_DEADLINE_S", 0)
    caller = Caller(http)
    await caller.peer.setLocalDescription()
    offer = {"sdp": caller.peer.localDescription.sdp, "type": "offer"}
    await caller.peer.close()
    pc_id = (await http.post("/api/offer", json=offer)).json()["pc_id"]
    conversation = await app.conversation()
    await until(lambda: not conversation.listeners)
    assert (await http.patch("/api/offer", json={"pc_id": pc_id, "candidates": []})).status_code == 404


async def test_trickled_candidates(http):
    async with Caller(http, **QUIETLY) as caller:

        async def status(candidate):
            body = {
                "pc_id": caller.pc_id,
                "candidates": [{"candidate": candidate, "sdp_mid": "0", "sdp_mline_index": 0}],
            }
            return (await http.patch("/api/offer", json=body)).status_code

        assert await status("candidate:1 1 udp 1 hidden.local 9 typ host") == 200
        assert await status("") == 200
        assert await status("candidate:nonsense") == 400


@pytest.mark.parametrize("sdp", ["", "hello", "v=0\r\nm=audio\r\n", "v=0\r\nm=audio 9 UDP/TLS/RTP/SAVPF 111\r\n"])
async def test_a_malformed_offer_gets_one_sentence_and_harms_no_call(http, sdp):
    async with Caller(http, **QUIETLY) as caller:
        response = await http.post("/api/offer", json={"sdp": sdp, "type": "offer"})
        assert (response.status_code, response.json()["detail"][:24]) == (400, "The offer cannot be used")
        caller.send("client-message", {"t": "ping"})
        await caller.expect("server-response")
