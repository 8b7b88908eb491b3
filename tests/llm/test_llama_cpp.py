"""A real llama.cpp server with SmolLM2, reached as any outside server is: through `llm_url`."""

import json
from contextlib import asynccontextmanager

from tests.llm.asking import KEY, failure, reply
from tests.model_store.checkpoints import real
from tests.support import MODELS_DIR
from tests.wiring import open_app, open_http
from voice_agent.dialogue.continuation import ReplySoFar
from voice_agent.dialogue.prompt import PromptBuilder
from voice_agent.llm import ChatMessage, CompletionRecord, ContextOverflow, LlmConfig, check_llm, list_models
from voice_agent.llm.llama_process import LlamaProcess
from voice_agent.model_store import ModelStore

MODEL = "smollm2-135m"


@asynccontextmanager
async def llama_server():
    real(MODEL)
    process = LlamaProcess(ModelStore(MODELS_DIR).chat_model(MODEL))
    try:
        yield await process.listening(), process.key
    finally:
        await process.stop()


async def test_a_conversation_with_llama_cpp_at_a_url(tmp_path, monkeypatch):
    monkeypatch.setattr(PromptBuilder, "reply_tokens", lambda *_: 40)  # it may ramble for minutes
    monkeypatch.setattr(ReplySoFar, "reached_limit", lambda *_: None)
    async with llama_server() as (url, key):
        assert (await failure(check_llm(LlmConfig(url, None, KEY)))).code == "llm_key"
        (listed,) = (await list_models(LlmConfig(url, None, key))).models
        async with open_app(tmp_path, llm_url=url, llm_api_key=key) as app, open_http(app) as http:
            answer = (await http.post("/api/chat", json={"message": "Good morning!"})).json()
            assert answer["reply"].strip()
            assert answer["messages"][-1]["text"].strip() == answer["reply"]
            assert (app.llm.description.startswith(listed), app.llm.context_tokens) == (True, 4096)
            assert app.llm.prompt_tokens_per_second > 0

            schema = {"type": "object", "properties": {"city": {"enum": ["Paris", "Rome"]}}, "required": ["city"]}
            record, question = CompletionRecord(), [ChatMessage("user", "What is the capital of France?")]
            assert json.loads(await reply(app.llm, question, schema=schema, receipt=record))["city"] in (
                "Paris",
                "Rome",
            )
            assert (record.finish, record.counted.reply > 0) == ("stop", True)

            too_long = [ChatMessage("user", "word " * 5000)]
            assert isinstance(await failure(reply(app.llm, too_long)), ContextOverflow)
