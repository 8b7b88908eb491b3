import asyncio
import json
from contextlib import aclosing

import pytest

from tests.fakes.llm_server import FakeLlm, Fault
from tests.process import free_port
from tests.server.served import served
from tests.support import until
from voice_agent.model_store import Progress

STREAM = {"accept": "text/event-stream"}


def events(response):
    return [json.loads(line.removeprefix("data: ")) for line in response.text.splitlines() if line]


async def texts(http, **query):
    return [message["text"] for message in (await http.get("/api/history", params=query)).json()["messages"]]


async def test_health_is_503_with_progress_until_a_call_would_work(http, app):
    app.ready, app.progress = False, {"whisper-base": Progress("whisper-base", "download", 5, 10, False)}
    response = await http.get("/healthz")
    assert (response.status_code, response.json()["progress"][0]["done"]) == (503, 5)
    assert (await http.post("/api/chat", json={"message": "Hi"})).status_code == 503
    app.ready = True
    assert (await http.get("/healthz")).status_code == 200


async def test_chat_answers_and_is_kept_for_its_user(http, llm):
    llm.replies = [["<thi", "nk>Hm.</think>", "Hello ", "Ada."]]
    assert (await http.post("/api/chat", json={"message": "Hi", "user": "ada"})).json()["reply"] == "Hello Ada."
    assert (await texts(http, user="ada"), await texts(http)) == (["Hi", "Hello Ada."], [])


async def test_chat_streams_events(http):
    sent = events(await http.post("/api/chat", json={"message": "Hi"}, headers=STREAM))
    assert "".join(event["text"] for event in sent if event["type"] == "delta") == "Hello there."
    assert sent[-1] == {"type": "done", "reply": "Hello there."}


async def test_a_broken_stream_ends_in_an_error_and_keeps_what_was_shown(http, llm):
    llm.replies = [["Half of it", Fault.DROP]]
    assert events(await http.post("/api/chat", json={"message": "Hi"}, headers=STREAM))[-1]["type"] == "error"
    assert await texts(http) == ["Hi", "Half of it"]


async def test_a_reader_who_hangs_up_stops_the_reply_and_keeps_what_was_sent(app, llm):
    llm.replies = [["This much is sent. ", "And", asyncio.Event(), " this never is."]]
    async with served(app) as http:
        app.ready = True
        async with http.stream("POST", "/api/chat", json={"message": "Hi"}, headers=STREAM) as response:
            assert response.headers["content-type"] == "text/event-stream; charset=utf-8"
            sent = ""
            async with aclosing(response.aiter_lines()) as lines:
                while "sent." not in sent:
                    sent += json.loads((await anext(lines)).removeprefix("data: ") or "{}").get("text", "")
        await until(lambda: app.telemetry.last_prompt("local"))
        assert app.telemetry.last_prompt("local").record["outcome"] == "interrupted"
        question, answer = await texts(http)
    assert question == "Hi" and answer.startswith(sent.strip()) and "never" not in answer


async def test_correcting_and_asking_again(http, llm):
    llm.replies = ["One.", "Two.", "Three."]
    assert (await http.post("/api/chat/regenerate", json={})).status_code == 409
    first = (await http.post("/api/chat", json={"message": "Hi"})).json()["messages"][1]
    sent = events(await http.post("/api/chat/regenerate", json={}, headers=STREAM))
    assert {"type": "message-removed", "id": first["id"]} in sent
    await http.post("/api/chat/correct", json={"message": "Bye"})
    assert await texts(http) == ["Bye", "Three."]


async def test_history_comes_in_pages(http):
    for text in "ab":
        await http.post("/api/chat", json={"message": text})
    page = (await http.get("/api/history?limit=2")).json()
    assert page["more"]
    assert await texts(http, before=page["messages"][0]["id"]) == ["a", "Hello there."]


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ('{"message": "  "}', 422, "message"),
        (json.dumps({"message": "x" * 4001}), 422, "4000"),
        ('{"message": "\\ud800"}', 422, "message"),
        ("{", 422, "JSON"),
        ('{"message": "Hi", "persona": "nobody"}', 404, "nobody"),
    ],
)
async def test_bad_chat_input_gets_one_sentence(http, body, status, said):
    response = await http.post("/api/chat", content=body, headers={"content-type": "application/json"})
    assert (response.status_code, said in response.json()["detail"]) == (status, True)


async def test_a_dead_model_is_named_and_the_message_is_kept(http):
    await http.patch("/api/settings", json={"llm_url": f"http://127.0.0.1:{free_port()}/v1"})
    response = await http.post("/api/chat", json={"message": "Hi"})
    assert (response.status_code, response.json()["code"]) == (502, "llm_unreachable")
    assert await texts(http) == ["Hi"]


async def test_a_model_is_tested_and_applied_and_its_key_never_comes_back(http):
    async with FakeLlm(["From the new one."], api_key="sk-right") as other:
        wrong = await http.post("/api/settings/test-llm", json={"llm_url": other.url, "llm_api_key": "sk-wrong"})
        assert (wrong.status_code, wrong.json()["code"]) == (502, "llm_key")
        saved = await http.patch("/api/settings", json={"llm_url": other.url, "llm_api_key": "sk-right"})
        assert saved.json()["llm_api_key_set"]
        assert "sk-" not in wrong.text + saved.text + (await http.get("/api/settings")).text
        assert (await http.post("/api/settings/test-llm", json={"llm_url": other.url})).json()["model"] == "fake"
        assert (await http.post("/api/chat", json={"message": "Hi"})).json()["reply"] == "From the new one."


async def test_testing_another_server_does_not_send_it_the_saved_key(http):
    await http.patch("/api/settings", json={"llm_api_key": "sk-mine"})
    async with FakeLlm() as other:
        assert (await http.post("/api/settings/test-llm", json={"llm_url": other.url})).status_code == 200
        assert "sk-mine" not in str(other.headers)


async def test_the_users_name_reaches_the_next_prompt(http, llm):
    await http.patch("/api/settings", json={"user_name": "Ada"})
    await http.post("/api/chat", json={"message": "Hi"})
    assert "Ada" in llm.requests[-1]["messages"][0]["content"]


@pytest.mark.parametrize(
    "change", [{"asr_model": "whisper-enormous"}, {"language": "xx"}, {"token": "x"}, {"voice": "nobody"}]
)
async def test_a_bad_change_changes_nothing(http, change):
    before = (await http.get("/api/settings")).json()
    async with FakeLlm(["From the new one."]) as other:
        assert (await http.patch("/api/settings", json=change | {"llm_url": other.url})).status_code in (404, 422)
        assert (await http.get("/api/settings")).json() == before
        assert (await http.post("/api/chat", json={"message": "Hi"})).json()["reply"] == "Hello there."


async def test_a_reply_stops_when_its_caller_hangs_up(app, llm):
    llm.replies = [["Well, ", asyncio.Event()]]
    async with served(app) as http:
        asking = asyncio.create_task(http.post("/api/chat", json={"message": "Hi"}))
        await until(lambda: llm.requests)
        asking.cancel()
        await until(llm.hung_up.is_set)
        await until(lambda: app.memory.idle.quiet_seconds > 0)
        assert (await texts(http))[0] == "Hi"


async def test_an_emoji_split_across_chunks_is_answered_and_stored_whole(http, llm):
    llm.replies = [["Lovely \ud83d", "\ude00"]]
    assert (await http.post("/api/chat", json={"message": "Hi"})).json()["reply"] == "Lovely 😀"
    assert await texts(http) == ["Hi", "Lovely 😀"]


async def test_a_servers_models_are_listed_and_a_dead_address_is_named(http):
    async with FakeLlm(models=["big:cloud", "nomic-embed-text", "small"]) as other:
        listed = await http.post("/api/settings/llm-models", json={"llm_url": other.url})
        assert listed.json() == {"models": ["big:cloud", "small"], "cloud_models": ["big:cloud"]}
    dead = await http.post("/api/settings/llm-models", json={"llm_url": other.url})
    assert (dead.status_code, dead.json()["code"]) == (502, "llm_unreachable")
