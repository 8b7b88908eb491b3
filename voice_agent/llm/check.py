"""A trial of a server's address, key and model."""

import time
from contextlib import aclosing
from dataclasses import dataclass

from voice_agent.llm.config import LlmConfig
from voice_agent.llm.messages import ChatMessage

PROMPT = [ChatMessage("user", "Say hello.")]
MAX_TOKENS = 16


@dataclass(frozen=True)
class LlmCheck:
    model: str
    models: list[str]  # the chat models that the server lists
    first_token_ms: int


async def check_llm(config: LlmConfig) -> LlmCheck:
    """Stream the start of a tiny reply from `config.url`, or raise `LlmError`."""
    from voice_agent.llm.remote import RemoteEngine

    engine = RemoteEngine(config)
    try:
        await engine.start()
        chat = await engine.discover()
        asked = time.monotonic()
        async with aclosing(engine.stream(PROMPT, MAX_TOKENS)) as texts:
            await anext(texts)
            return LlmCheck(chat.model, engine.models, round(1000 * (time.monotonic() - asked)))
    finally:
        await engine.close()
