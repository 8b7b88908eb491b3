"""Asking a fake server, and cutting text up as a stream might."""

from contextlib import asynccontextmanager
from itertools import pairwise

import pytest
from hypothesis import settings
from hypothesis import strategies as st

from tests.fakes.llm_server import FakeLlm
from voice_agent.llm import ChatMessage, LanguageModel, LlmConfig, LlmError, retrying

HELLO = [ChatMessage("system", "Be kind."), ChatMessage("user", "Hello")]
KEY = "sk-very-secret"
quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)
cuts = st.lists(st.integers(0, 300))


def split(whole, places):
    edges = [0, *sorted(place % (len(whole) + 1) for place in places), len(whole)]
    return [whole[start:end] for start, end in pairwise(edges)]


@asynccontextmanager
async def talking(*replies, name=None, key=None, deadlines=None, **options):
    async with FakeLlm(replies or ["Hi there."], **options) as llm:
        model = LanguageModel(LlmConfig(llm.url, name, key), None, deadlines=deadlines)
        await model.start()
        try:
            yield llm, model
        finally:
            await model.close()


async def pieces(model, messages=HELLO, **options):
    return [text async for text in retrying(lambda: model.stream(messages, max_tokens=50, **options))]


async def reply(model, messages=HELLO, **options):
    return "".join(await pieces(model, messages, **options))


async def failure(awaitable):
    with pytest.raises(LlmError) as caught:
        await awaitable
    assert KEY not in str(caught.value)
    assert "\n" not in str(caught.value)
    return caught.value
