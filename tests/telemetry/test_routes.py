import asyncio

from prometheus_client.parser import text_string_to_metric_families

from tests.fakes.llm_server import error
from tests.server.served import OWNER, bearer
from tests.support import until
from tests.talk import chat, have_said
from tests.wiring import open_app, open_http
from voice_agent.telemetry import MOST_CODES

NOTHING = {"record": None, "requests": []}


async def test_metrics_add_up_name_nobody_and_are_the_owners(app, llm):
    llm.replies = [["Hi.", {"usage": {"prompt_tokens": 100, "completion_tokens": 7}}]] * 2 + [error(401, "Bad key")]
    _, token = await app.members.add("Samantha", "wren")
    async with open_http(app, OWNER) as http:
        for _ in range(3):
            answer = await http.post("/api/chat", json={"message": "Hello"}, headers=bearer(token))
        for path in ("/metrics", "/api/inspector"):
            assert [(await http.get(path, headers=each)).status_code for each in ({}, bearer(token))] == [401, 403]
        assert (await http.get("/api/inspector", headers=bearer(OWNER))).json() == NOTHING
        text = (await http.get("/metrics", headers=bearer(OWNER))).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    seen = {(each.name.removeprefix("voice_agent_"), *each.labels.values()): each.value for each in samples}
    assert (seen["turns_total", "heard", "typed"], seen["turns_total", "failed", "typed"]) == (2, 1)
    assert (seen["tokens_total", "server", "prompt"], seen["tokens_total", "server", "reply"]) == (200, 14)
    assert seen["failures_total", answer.json()["code"]] == 1
    assert seen["stage_seconds_count", "total"] == seen["stage_seconds_bucket", "+Inf", "total"] == 3
    assert seen["open_calls",] == 0 and seen["asyncio_tasks",] >= 1 and seen["process_resident_memory_bytes",] > 1e7
    assert "samantha" not in text.lower()


async def test_the_inspector_shows_what_the_server_received_until_something_is_forgotten(app, llm, http, tmp_path):
    async def shown():
        return (await http.get("/api/inspector")).json()

    conversation = await app.conversation()
    await have_said(conversation, "I hid the key.", "It is raining.")
    await conversation.save(conversation.new_message("user", "Unanswered."), ())
    await chat(conversation, "Hello?")
    await chat(conversation, "What time is it?")  # a skill answers, with no prompt
    assert (await shown())["requests"] == llm.requests and llm.requests[0]["tools"]
    assert '"Unanswered."\n\n' in llm.requests[0]["messages"][-1]["content"]

    stored = await conversation.log.latest(100)
    async with open_app(tmp_path) as command:
        await command.memory.forget("local", "wren", [stored[0].id])
    assert await shown() == NOTHING

    await chat(conversation, "And now?")
    assert (await shown())["requests"] == llm.requests[-1:]
    llm.replies = [["Wait", go_on := asyncio.Event(), " for it."]]
    under_way = asyncio.create_task(chat(conversation, "Slowly."))
    await until(lambda: len(llm.requests) == 3)
    await http.delete(f"/api/memory/items/{stored[2].id}")
    go_on.set()
    await under_way
    assert app.telemetry.last_prompt("local") is None


async def test_each_app_has_its_own_totals_and_made_up_codes_are_bounded(app, http, tmp_path):
    for number in [*range(MOST_CODES + 2), 0]:
        app.telemetry.failed(f"code{number}")
    text = (await http.get("/metrics")).text
    assert 'voice_agent_failures_total{code="other"} 2.0' in text and '{code="code0"} 2.0' in text
    assert "_created" not in text
    async with open_app(tmp_path) as another, open_http(another) as its_http:
        assert "code0" not in (await its_http.get("/metrics")).text
