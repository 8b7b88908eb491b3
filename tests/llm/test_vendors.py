"""What particular servers tell, need and get wrong."""

import asyncio

import pytest

from tests.fakes.llm_server import FakeLlm, Fault, chunk, error, tool_call
from tests.llm.asking import HELLO, KEY, failure, reply, talking
from tests.support import until
from voice_agent.llm import ChatMessage, CompletionRecord, LlmConfig, ModelList, Tool, list_models
from voice_agent.llm.config import Deadlines


@pytest.mark.parametrize("flavour", ["deepseek", "vllm", "llama", "lmstudio"])
async def test_the_context_size_is_the_servers_word(flavour):
    async with talking(flavour=flavour, context=12_345, own_routes=True) as (_, model):
        await model.warm([])
        assert model.context_tokens == 12_345


@pytest.mark.parametrize(("local", "assumed"), [(True, None), (False, 32_768)])
async def test_only_a_hosted_model_is_assumed_to_be_large(local, assumed, monkeypatch):
    monkeypatch.setattr("tts.address.Address.local", local)
    monkeypatch.setenv("no_proxy", "*")
    async with talking() as (_, model):
        await model.warm([])
        assert model.context_tokens == assumed


async def test_openai_is_known_by_its_host(monkeypatch):
    monkeypatch.setattr("voice_agent.llm.remote.HOSTS", {"127.0.0.1": "openai"})
    async with talking(flavour="openai", thinks=True) as (llm, model):
        await reply(model)
        assert "max_completion_tokens" in llm.requests[0]


async def test_a_server_that_was_still_loading_is_asked_its_size_again(monkeypatch):
    async with talking(flavour="llama", name="fake", context=999, own_routes=True) as (llm, model):
        with monkeypatch.context() as loading:
            loading.setattr(llm, "_answer", lambda *_: error(503, "Loading model"))
            await model.warm([])
        await model.warm([])
        assert model.context_tokens == 999


@pytest.mark.parametrize("owner", ["library", "somebody"])
async def test_warming_has_ollama_load_the_model_and_learns_its_size(owner):
    async with talking(flavour="ollama", owner=owner, context=32_000, own_routes=True) as (llm, model):
        await model.warm([])
        await until(lambda: model.context_tokens == 32_000)
        llm.loaded = None
        await model.warm([])
        await until(lambda: llm.loaded == "fake")
        assert llm.requests == []


async def test_behind_a_proxy_ollama_is_woken_by_the_smallest_request():
    async with talking(flavour="ollama") as (llm, model):
        await model.warm([])
        await until(lambda: llm.requests)
        assert (llm.requests[0]["max_tokens"], model.context_tokens) == (1, 4096)


async def test_a_cloud_model_is_used_only_when_named_and_is_neither_woken_nor_called_local():
    server = {"flavour": "ollama", "own_routes": True, "remote": ["mine:latest"]}
    cloud = ["gpt-oss:120b-cloud", "kimi:cloud", "mine:latest"]
    async with talking(models=[*cloud, "qwen"], **server) as (llm, model):
        await reply(model)
        assert llm.requests[0]["model"] == "qwen"
        assert await list_models(LlmConfig(llm.url)) == ModelList([*cloud, "qwen"], cloud)
    async with talking(models=cloud, **server) as (llm, model):
        assert "only cloud models" in str(await failure(reply(model)))
        assert llm.requests == []
    async with talking(models=cloud, name=cloud[0], **server) as (llm, model):
        await model.warm(HELLO)
        await model.rewarm(HELLO)
        await reply(model)
        assert ([request["reasoning_effort"] for request in llm.requests], llm.loaded) == (["low"], None)
        assert ("on ollama.com" in model.description, model.context_tokens) == (True, 32_768)


async def test_listing_finds_a_dead_address_or_a_wrong_key_without_a_reply():
    async with FakeLlm(api_key="right") as keyed, FakeLlm(models=None) as listless, FakeLlm(prefix="/x") as elsewhere:
        assert (await failure(list_models(LlmConfig(keyed.url, "fake", KEY)))).code == "llm_key"
        assert await list_models(LlmConfig(listless.url, "fake")) == ModelList([], [])
        assert (await failure(list_models(LlmConfig(elsewhere.origin, "fake")))).code == "llm_unreachable"
    assert (await failure(list_models(LlmConfig(keyed.url, "fake")))).code == "llm_unreachable"


async def test_a_403_gives_the_servers_reason():
    async with talking(error(403, "Country, region, or territory not supported"), key=KEY) as (_, model):
        said = str(await failure(reply(model)))
        assert "Country, region" in said
        assert "key" not in said


async def test_an_emoji_in_two_halves_is_joined_and_a_lone_half_is_dropped():
    steps = ["Hi \ud83d", "\ude00", " \ude00there\ud83d", *tool_call("note", '{"text": "\ud83d\ude00\\ud83d"}')]
    async with talking(steps) as (_, model):
        calls, record = [], CompletionRecord()
        prompt = [ChatMessage("system", "Be kind.", (Tool("note", "", {}),))]
        assert await reply(model, prompt, calls=calls, receipt=record) == "Hi 😀 there"
        assert calls[0].arguments == {"text": "😀"}
        assert record.reply.encode().startswith("Hi 😀".encode())


@pytest.mark.parametrize(
    ("steps", "finish"),
    [(["Hi."], "stop"), (["Once upon", chunk("length")], "length"), (["on and ", Fault.ENDLESS], "cut_off")],
)
async def test_the_record_says_why_a_reply_ended(steps, finish):
    async with talking(steps) as (llm, model):
        record = CompletionRecord()
        assert 0 < len(await reply(model, receipt=record)) < 2000
        assert record.finish == finish
        await until(lambda: llm.hung_up.is_set() == (finish == "cut_off"))


async def test_a_stream_that_is_busy_for_ever_with_no_words_has_an_end():
    steps = [{"choices": [], "prompt_progress": {}}, Fault.ENDLESS]
    async with talking(steps, deadlines=Deadlines(1e6, 1e6, whole=0.2)) as (llm, model):
        assert (await failure(reply(model))).code == "llm_timeout"
        await asyncio.wait_for(llm.hung_up.wait(), 60)


@pytest.mark.parametrize(("flavour", "sent"), [("vllm", [True, True]), ("deepseek", [True, False, False])])
async def test_a_schema_is_sent_until_it_is_refused(flavour, sent):
    answer = '{"name": "tea", "input": 5}'
    async with talking(answer, flavour=flavour) as (llm, model):
        assert [await reply(model, schema={"type": "object"}) for _ in range(2)] == [answer] * 2
        assert ["response_format" in request for request in llm.requests] == sent
        assert {request["temperature"] for request in llm.requests} == {0}
