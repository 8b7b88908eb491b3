import asyncio
import json
import subprocess
import sys

import pytest

from tests.fakes.llm_server import FakeLlm, Fault, Refusal, chunk, error
from tests.llm.asking import HELLO, KEY, failure, pieces, reply, talking
from tests.support import until
from voice_agent.llm import ChatMessage, ContextOverflow, LanguageModel, LlmConfig, check_llm, retrying
from voice_agent.llm.config import Deadlines


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr("voice_agent.llm.chat.RETRY_SECONDS", 1e-6)


async def test_only_visible_text_comes_out():
    steps = ["", {"choices": []}, chunk(reasoning="hm"), "<thi", "nk>no</th", "ink>\n\n", "Hi", chunk(), " you"]
    async with talking(steps) as (_, model):
        assert await pieces(model) == ["Hi", " you"]


@pytest.mark.parametrize("flavour", ["llama", "vllm", "ollama", "deepseek"])
async def test_thinking_is_off_and_roles_alternate_at_the_first_try(flavour):
    roles = ["system", "assistant", "user", "user", "system", "assistant"]
    async with talking(flavour=flavour, thinks=True) as (llm, model):
        assert await reply(model, [ChatMessage(role, "words") for role in roles]) == "Hi there."
        assert [request["max_tokens"] for request in llm.requests] == [50]


async def test_a_model_that_thinks_regardless_is_given_room():
    async with talking(flavour="lmstudio", thinks=True) as (llm, model):
        assert [await reply(model), await reply(model)] == ["Hi there."] * 2
        assert [request["max_tokens"] > 50 for request in llm.requests] == [False, True, True]


@pytest.mark.parametrize("thinks", [False, True])
async def test_rejected_fields_are_learned_once(thinks):
    async with talking(flavour="openai", thinks=thinks) as (llm, model):
        assert await reply(model) == "Hi there."
        llm.requests.clear()
        await reply(model)
        (request,) = llm.requests
        assert request["max_completion_tokens"] == 50
        assert ("reasoning_effort" in request, "temperature" in request) == (thinks, not thinks)


async def test_the_least_effort_on_offer_is_taken():
    refusal = error(400, "'none' is unsupported. Use 'minimal', 'low' or 'high'.", param="reasoning_effort")
    async with talking(refusal, "Hi.") as (llm, model):
        await reply(model)
        assert llm.requests[-1]["reasoning_effort"] == "minimal"


async def test_a_correction_that_did_not_help_is_forgotten():
    async with talking(error(400, "No.")) as (llm, model):
        await failure(reply(model))
        llm.replies = ["Hi."]
        await reply(model)
        assert ["reasoning_effort" in request for request in llm.requests] == [True, False, True]


async def test_a_preopened_block_is_learned_and_unlearned():
    thinking = ["Hm", "m.</thi", "nk>", "Hi."]
    async with talking(thinking, thinking, "Plain words.", "Plain words.") as (_, model):
        assert "think" not in await reply(model)
        assert await pieces(model) == ["Hi."]
        assert await pieces(model) == ["Plain words."]
        assert await pieces(model) == ["Plain", " words."]


async def test_a_known_family_leaks_no_first_thought():
    async with talking(["Hmm.", "</think>", "Hi."], models=["deepseek-r1:7b"]) as (_, model):
        assert await pieces(model) == ["Hi."]


@pytest.mark.parametrize(("flavour", "told"), [("llama", 20), ("vllm", 20), ("openai", 32_768), ("lmstudio", None)])
async def test_overflow(flavour, told):
    async with talking(flavour=flavour, context=20) as (_, model):
        assert isinstance(await failure(reply(model, [ChatMessage("user", "word " * 21)])), ContextOverflow)
        assert model.context_tokens == told
        assert await reply(model) == "Hi there."


@pytest.mark.parametrize(
    ("answer", "code", "requests"),
    [
        (error(500, "Context size has been exceeded."), "llm_overflow", 1),
        ([b'error: {"code":400,"message":"the request exceeds the available context size"}\n\n'], "llm_overflow", 1),
        ([{"error": {"type": "exceed_context_size_error"}}], "llm_overflow", 1),
        (error(429, "Pay up.", code="insufficient_quota"), "llm_quota", 1),
        (error(403, "Country, region, or territory not supported"), "llm_forbidden", 1),
        (Refusal(403, "<html>Blocked</html>"), "llm_forbidden", 1),
        (error(403, "Invalid API key"), "llm_key", 1),
        ([b"data: " + b"x" * 10_000, Fault.ENDLESS], "llm_failed", 2),
        (["<think>", "on and on", Fault.ENDLESS], "llm_empty", 2),
        ([chunk(reasoning="on and on " * 9), Fault.ENDLESS], "llm_empty", 2),
        (error(402, "Insufficient Balance"), "llm_quota", 1),
        (error(429, "Slow down.", {"Retry-After": "100"}), "llm_busy", 1),
        (error(503, "Loading model"), "llm_busy", 2),
        (error(500, f"Choked on\n{KEY}"), "llm_failed", 2),
        (Refusal(404, {"error": "model 'fake' not found"}), "llm_model", 1),
        (Refusal(502, "<html>Bad gateway</html>"), "llm_failed", 2),
        (Refusal(200, "<html>Welcome</html>"), "llm_unreachable", 1),
        ([], "llm_empty", 2),
        (["<think>", "on and on", chunk("length")], "llm_empty", 2),
        ([Fault.DROP], "llm_failed", 2),
        (["Hi", Fault.DROP], "llm_failed", 1),
        (["Hi", Fault.END_EARLY], "llm_failed", 1),
        (["Hi", {"error": {"message": "Out of memory"}}], "llm_failed", 1),
        (["Hi", chunk("insufficient_system_resource")], "llm_failed", 1),
    ],
)
async def test_a_fault_is_named_and_the_next_turn_works(answer, code, requests):
    async with talking(answer, key=KEY) as (llm, model):
        assert ((await failure(reply(model))).code, len(llm.requests)) == (code, requests)
        llm.replies = ["Fine."]
        assert await reply(model) == "Fine."


@pytest.mark.parametrize(
    "answers",
    [
        ([Fault.DROP], "Hi."),
        (error(503, "Busy"), "Hi."),
        (["Hi.", chunk("stop"), Fault.DROP],),
        (["Hi.", chunk("stop"), Fault.KEEP_ALIVE],),
        ([f"data: {json.dumps(chunk('stop', content='Hi.'))}".encode(), Fault.END_EARLY],),
        (Refusal(200, {"choices": [{"message": {"content": "Hi."}}]}),),
    ],
)
async def test_faults_that_the_user_never_sees(answers):
    async with talking(*answers) as (_, model):
        assert await reply(model) == "Hi."


@pytest.mark.parametrize(("start", "deadlines"), [([], Deadlines(0.2, 1e6)), (["Hi"], Deadlines(1e6, 0.2))])
async def test_keep_alives_do_not_defeat_the_deadlines(start, deadlines):
    async with talking([*start, Fault.KEEP_ALIVE], deadlines=deadlines) as (llm, model):
        assert (await failure(reply(model))).code == "llm_timeout"
        assert len(llm.requests) <= 1


async def test_closing_the_stream_hangs_up():
    async with talking(["Hi", asyncio.Event()]) as (llm, model):
        stream = model.stream(HELLO, max_tokens=50)
        assert await anext(stream) == "Hi"
        await stream.aclose()
        await until(llm.hung_up.is_set)


async def test_cancelling_before_the_first_token_hangs_up():
    async with talking([asyncio.Event()]) as (llm, model):
        turn = asyncio.create_task(reply(model))
        await until(lambda: llm.requests)
        turn.cancel()
        await until(llm.hung_up.is_set)
        await until(turn.cancelled)


async def test_warming_spends_no_tokens_and_one_connection_serves_every_turn():
    async with talking(flavour="llama") as (llm, model):
        assert llm.connections == 0
        await model.warm(HELLO)
        assert (llm.connections, llm.requests) == (1, [])
        for _ in range(3):
            await reply(model)
            await model.warm(HELLO)
        assert llm.connections == 1
        assert model.prompt_tokens_per_second == 200


async def test_a_server_that_is_down_and_comes_up():
    async with FakeLlm() as gone:
        pass
    model = LanguageModel(LlmConfig(gone.url, None, None), None)
    await model.start()
    await model.warm(HELLO)
    assert (await failure(reply(model))).code == "llm_unreachable"
    async with FakeLlm(["Back."], port=gone.port):
        assert await reply(model) == "Back."
        await model.close()
    await failure(reply(model))


async def test_the_environment_lends_no_key_and_no_proxy(monkeypatch):
    async with FakeLlm() as proxy:
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", KEY)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nAuthorization: Bearer {KEY}")
        monkeypatch.setenv("OPENAI_BASE_URL", proxy.url)
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        async with talking() as (llm, model):
            await reply(model)
        assert proxy.connections == 0
        assert not any("authorization" in headers for headers in llm.headers)
        assert KEY not in str(llm.headers)
        assert "stainless" not in str(llm.headers)


def test_little_of_the_sdk_is_loaded_and_the_rest_still_works():
    script = """
import sys
from voice_agent.llm import LanguageModel
from voice_agent.openai_client import load_sdk
assert "openai" not in sys.modules
load_sdk()
assert sum(name.startswith("openai") for name in sys.modules) < 250
import openai
from openai.types import Model
assert openai.types.responses.Response and openai.OpenAI(api_key="x").chat.completions
"""
    subprocess.run([sys.executable, "-c", script], check=True)


async def test_a_stream_is_one_attempt_and_says_whether_to_make_another():
    async with talking(error(400, "Unknown field: temperature"), error(503, "Busy"), error(401, "No")) as (llm, model):
        waits = [(await failure(anext(model.stream(HELLO, max_tokens=50)))).retry_after for _ in range(3)]
        assert waits == [0, 1e-6, None]
        assert ["temperature" in request for request in llm.requests] == [True, False, False]


async def test_a_caller_can_recover_but_not_for_ever_nor_once_words_are_out():
    async def ask(model):
        return [text async for text in retrying(lambda: model.stream(HELLO, max_tokens=50), lambda _: True)]

    async with talking(error(413, "Too long"), "Hi.", ["Hi", Fault.DROP]) as (llm, model):
        assert await ask(model) == ["Hi."]
        await failure(ask(model))
        assert len(llm.requests) == 3
        llm.replies = [error(413, "Too long")]
        assert isinstance(await failure(ask(model)), ContextOverflow)


async def test_reconfigure_keeps_the_old_server_if_the_new_one_is_unusable():
    async with talking("Old.") as (_, model), FakeLlm(["New."], api_key=KEY) as new:
        await failure(model.reconfigure(LlmConfig("not a url", None, None)))
        assert (await failure(model.reconfigure(LlmConfig(new.url, None, "密钥")))).code == "llm_key"
        assert await reply(model) == "Old."
        await model.reconfigure(LlmConfig(new.url, None, f" {KEY}\n"))
        assert await reply(model) == "New."
        assert model.description == f"fake at 127.0.0.1:{new.port}"


async def test_a_reply_under_way_ends_plainly_when_its_server_is_replaced():
    async with talking(["Hi", asyncio.Event()]) as (old, model), FakeLlm() as new:
        stream = model.stream(HELLO, max_tokens=50)
        await anext(stream)
        waiting = asyncio.ensure_future(anext(stream))
        await model.reconfigure(LlmConfig(new.url, None, None))
        assert "replaced" in str(await failure(waiting))
        await until(old.hung_up.is_set)


@pytest.mark.parametrize("listing", [["fake"], None])
@pytest.mark.parametrize(
    ("prefix", "typed"), [("/v1", "/"), ("", ""), ("/api/v1", "/api"), ("/v1", "/chat/completions")]
)
async def test_the_api_is_found(prefix, typed, listing):
    async with FakeLlm(prefix=prefix, models=listing) as llm:
        assert (await check_llm(LlmConfig(llm.origin + typed, "fake", None))).models == (listing or [])


async def test_check_takes_the_first_chat_model():
    async with FakeLlm(flavour="ollama", models=["nomic-embed-text", "qwen", "gemma"]) as llm:
        check = await check_llm(LlmConfig(llm.url, None, None))
        assert (check.model, check.models) == ("qwen", ["qwen", "gemma"])
        assert [request["model"] for request in llm.requests] == ["qwen"]


@pytest.mark.parametrize(
    ("server", "name", "key", "code"),
    [
        ({"api_key": "right"}, None, KEY, "llm_key"),
        ({"api_key": "right"}, "fake", None, "llm_key"),
        ({"flavour": "ollama"}, "missing", None, "llm_model"),
        ({"models": []}, None, None, "llm_model"),
        ({"prefix": "/elsewhere"}, None, None, "llm_unreachable"),
    ],
)
async def test_check_names_the_mistake(server, name, key, code):
    async with FakeLlm(**server) as llm:
        assert (await failure(check_llm(LlmConfig(llm.origin, name, key)))).code == code
