"""With the real llama.cpp server and SmolLM2."""

import asyncio
import json
import os
import sys
import threading
from contextlib import suppress
from types import SimpleNamespace

import httpx
import psutil
import pytest

from tests.fakes.llm_server import FakeLlm
from tests.model_store.checkpoints import real
from tests.model_store.processes import gone
from tests.support import MODELS_DIR, until
from voice_agent.llm import ChatMessage, ContextOverflow, LanguageModel, LlmConfig, LlmError, retrying
from voice_agent.llm.config import Deadlines
from voice_agent.llm.messages import alternate
from voice_agent.model_store import ModelError, ModelStore

CONFIG = LlmConfig(None, "smollm2-135m", None)
QUESTION = [ChatMessage("user", "Tell me a long story about a lighthouse.")]
PARENT = """
import asyncio, pathlib, sys
from voice_agent.llm import LanguageModel, LlmConfig
from voice_agent.model_store import ModelStore
async def main():
    model = LanguageModel(LlmConfig(None, "smollm2-135m", None), ModelStore(pathlib.Path(sys.argv[1])))
    await model.start()
    print("xllamacpp" in sys.modules, flush=True)
    await asyncio.Event().wait()
asyncio.run(main())
"""


def servers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            if "voice_agent.llm.llama_server" in child.cmdline():
                found.append(child)
    return found


async def reply(model, messages=QUESTION, max_tokens=4):
    return "".join([text async for text in retrying(lambda: model.stream(messages, max_tokens=max_tokens))])


@pytest.fixture
async def unstarted():
    real(CONFIG.model)
    others = set(servers())
    model = LanguageModel(CONFIG, ModelStore(MODELS_DIR))
    model.servers = lambda: list(set(servers()) - others)
    yield model
    await model.close()
    assert model.servers() == []


@pytest.fixture
async def model(unstarted):
    await unstarted.start()
    return unstarted


async def test_it_answers_and_is_closed_to_others(model):
    assert (model.context_tokens, model.notice) == (4096, None)
    assert model.prompt_tokens_per_second > 0
    with pytest.raises(ContextOverflow):
        await reply(model, [ChatMessage("user", "word " * 5000)])
    assert await reply(model, [ChatMessage("assistant", "Hello!"), *QUESTION, *QUESTION])

    (server,) = model.servers()
    running = model._engine._running
    assert running.process.key not in f"{server.cmdline()} {server.environ()}"
    assert running.connection.address.host == "127.0.0.1"
    async with httpx.AsyncClient(trust_env=False) as stranger:
        refused = await stranger.post(running.connection.address.url("/v1", "/chat/completions"), json={})
    assert refused.status_code == 401


async def test_what_was_warmed_is_not_read_again_after_another_request_or_once_older_messages_leave(model):
    async def ask(messages):
        connection = model._engine._running.connection
        question = ChatMessage("user", "What is the capital of France?")
        body = {"messages": alternate([*messages, question]), "max_tokens": 12, "temperature": 0}
        answer = await connection.call(connection.address.url("/v1", "/chat/completions"), body, 120)
        assert answer["timings"]["cache_n"] > 100
        assert answer["timings"]["prompt_n"] < 20
        assert "Paris" in answer["choices"][0]["message"]["content"]

    head = ChatMessage("system", "You know geography well. " * 20)
    older = [ChatMessage("user", "Good morning."), ChatMessage("assistant", "Hello.")]
    newer = [ChatMessage("user", "Tell me of rivers. " * 6), ChatMessage("assistant", "They run to the sea.")]
    await model.warm([head, *older, *newer])
    await reply(model, [ChatMessage("system", "Summarize."), *QUESTION])
    await ask([head, *older, *newer])
    await ask([head, *newer])


async def test_a_turn_does_not_wait_for_another_prompt_to_be_warmed(model, monkeypatch):
    connection, reading = model._engine._running.connection, asyncio.Event()
    events = connection.events

    def spy(*args):
        reading.set()
        return events(*args)

    monkeypatch.setattr(connection, "events", spy)
    long = [ChatMessage("system", "word " * 3900)]
    warming = asyncio.create_task(model.warm(long))
    await reading.wait()
    assert await reply(model)
    await warming
    body = {"messages": alternate(long), "stream": True, "return_progress": True}
    # A connection of its own: the server closes one after a stream, and only the product's path retries then.
    async with (
        httpx.AsyncClient(headers={"Authorization": f"Bearer {connection.key}"}, timeout=None, trust_env=False) as http,
        http.stream("POST", connection.address.url("/v1", "/chat/completions"), json=body) as probe,
    ):
        first = await anext(probe.aiter_lines())
    assert json.loads(first.removeprefix("data: "))["prompt_progress"]["cache"] < 3000


@pytest.mark.skipif(os.name == "nt", reason="Windows leaves the voice a core instead")
async def test_the_server_gives_way_to_the_voice(model):
    (server,) = model.servers()
    assert server.nice() > psutil.Process().nice()
    assert os.getsid(server.pid) == os.getsid(0)
    if sys.platform == "linux":
        await reply(model)
        busiest = max(server.threads(), key=lambda thread: thread.user_time)
        assert os.getpriority(os.PRIO_PROCESS, busiest.id) == server.nice()


async def test_it_is_restarted_after_a_crash(model):
    (first,) = model.servers()
    first.kill()
    (second,) = await until(lambda: [server for server in model.servers() if server != first])
    stream = retrying(lambda: model.stream(QUESTION, max_tokens=500))
    await anext(stream)
    second.kill()
    with pytest.raises(LlmError, match="crashed"):
        async for _ in stream:
            pass
    assert await reply(model)


async def test_past_the_backoff_only_a_turn_restarts_it(model, monkeypatch):
    monkeypatch.setattr("voice_agent.llm.embedded.BACKOFF", ())
    model.servers()[0].kill()
    await model._engine._supervising
    assert model.servers() == []
    assert await reply(model)


async def test_a_hung_server_is_replaced(model):
    model._engine.chat.deadlines = Deadlines(0.2, 0.2)
    model.servers()[0].suspend()
    with pytest.raises(LlmError, match="hung"):
        await reply(model)
    assert await reply(model)


async def test_reconfigure_stops_the_old_engine_only_once_the_new_one_works(model, tmp_path):
    (server,) = model.servers()
    (tmp_path / "cut.gguf").write_bytes(b"GGUF")
    with pytest.raises(LlmError, match=r"could not load cut\.gguf"):
        await model.reconfigure(LlmConfig(None, str(tmp_path / "cut.gguf"), None))
    with pytest.raises(ModelError):
        await model.reconfigure(LlmConfig(None, "no-such-model", None))
    await model.reconfigure(CONFIG)
    assert model.servers() == [server]
    assert await reply(model)
    async with FakeLlm(["Outside."]) as llm:
        await model.reconfigure(LlmConfig(llm.url, None, None))
        assert gone(server)
        assert await reply(model) == "Outside."


async def test_a_url_can_be_chosen_while_the_embedded_model_downloads():
    downloaded = threading.Event()
    model = LanguageModel(CONFIG, SimpleNamespace(chat_model=lambda name: downloaded.wait()))
    starting = asyncio.create_task(model.start())
    try:
        async with FakeLlm(["Outside."]) as llm:
            await model.reconfigure(LlmConfig(llm.url, None, None))
            await starting
            assert await reply(model) == "Outside."
            await model.close()
    finally:
        downloaded.set()


async def test_closing_during_the_start_leaves_no_process(unstarted):
    starting = asyncio.create_task(unstarted.start())
    await until(unstarted.servers)
    await unstarted.close()
    assert unstarted.servers() == []
    with pytest.raises(LlmError, match="stopped"):
        await starting


async def test_it_dies_with_a_killed_parent_and_is_out_of_reach_of_ctrl_c():
    real(CONFIG.model)
    parent = await asyncio.create_subprocess_exec(
        sys.executable, "-c", PARENT, MODELS_DIR, stdout=asyncio.subprocess.PIPE
    )
    try:
        assert (await parent.stdout.readline()).strip() == b"False"
        (server,) = servers(parent.pid)
        if hasattr(os, "getpgid"):
            assert os.getpgid(server.pid) != os.getpgid(parent.pid)
    finally:
        parent.kill()
        await parent.wait()
    await until(lambda: gone(server))
