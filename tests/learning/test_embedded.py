"""What background work does to the real llama.cpp server's prefix cache."""

import httpx

from tests.model_store.checkpoints import real
from tests.support import MODELS_DIR
from voice_agent.llm import ChatMessage, LanguageModel, LlmConfig
from voice_agent.model_store import ModelStore

LIVE = "You keep a lighthouse on a rock, with one hundred and fourteen steps, and the spare key is under the mat."
BACKGROUND = [ChatMessage("system", "Take notes."), ChatMessage("user", "Cello lessons started on Monday.")]


async def share_cached(model):
    """Of a prompt that begins with LIVE, by the server's own count."""
    connection = model._engine._running.connection
    body = {"messages": [{"role": "system", "content": LIVE}, {"role": "user", "content": "Hi"}], "max_tokens": 1}
    async with httpx.AsyncClient(trust_env=False, timeout=None) as http:
        url = connection.address.url("/v1", "/chat/completions")
        answer = await http.post(url, json=body, headers={"Authorization": f"Bearer {connection.key}"})
    timings = answer.json()["timings"]
    return timings["cache_n"] / (timings["cache_n"] + timings["prompt_n"])


async def test_a_background_prompt_keeps_the_live_prefix_and_renewing_drops_it():
    real("smollm2-135m")
    model = LanguageModel(LlmConfig(None, "smollm2-135m"), ModelStore(MODELS_DIR))
    try:
        await model.start()
        await model.warm([ChatMessage("system", LIVE)])
        assert [chunk async for chunk in model.stream(BACKGROUND, max_tokens=4)]
        assert await share_cached(model) > 0.6
        old = model._engine._running.process
        await model.renew(BACKGROUND[:1])
        assert await share_cached(model) < 0.3
        await old.exited.wait()
    finally:
        await model.close()
