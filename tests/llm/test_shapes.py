"""The parts with no I/O."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.llm_server import chunk
from tests.llm.asking import cuts, quick, split
from tts.address import parse_address
from voice_agent.llm import ChatMessage, LanguageModel, LlmConfig, LlmError
from voice_agent.llm.dialect import Dialect
from voice_agent.llm.events import EventParser
from voice_agent.llm.messages import alternate

history = st.lists(
    st.builds(ChatMessage, st.sampled_from(["system", "user", "assistant"]), st.sampled_from(["", " ", "x", "y"]))
)


@quick
@given(history)
def test_any_history_alternates_and_loses_nothing(messages):
    shaped = alternate(messages)
    assert re.fullmatch("s?(ua)*u", "".join(message["role"][0] for message in shaped))
    said = re.findall("[xy]", "".join(message["content"] for message in shaped))
    assert said == [message.content for message in messages if message.content.strip()]


@quick
@given(history, history)
def test_later_messages_leave_the_head_alone(earlier, later):
    earlier = [*earlier, ChatMessage("assistant", "x")]
    head = alternate(earlier)[:-1]
    assert alternate([*earlier, ChatMessage("system", "y"), *later])[: len(head)] == head


@quick
@given(st.sampled_from(["\n", "\r\n", "\r"]), cuts)
def test_events_survive_any_split(newline, places):
    texts = ["你好\u2028", " data: \x85"]
    lines = [f"data: {json.dumps(chunk(content=text), ensure_ascii=False)}" for text in texts]
    body = (newline * 2).join([": ping", "data: junk", *lines, "data:[DONE]", ""]).encode()
    parser = EventParser()
    events = [event for block in split(body, places) for event in parser.feed(block)]
    assert [(event.text, event.finish) for event in events] == [(texts[0], None), (texts[1], None), ("", "done")]


@pytest.mark.parametrize(
    ("typed", "url", "local"),
    [
        (" localhost:11434 ", "http://localhost:11434/v1", True),
        ("http://localhost:11434/api/chat", "http://localhost:11434/v1", True),
        ("HTTP://[::1]:1234//v1/", "http://[::1]:1234/v1", True),
        ("192.168.1.5:8000/v1/chat/completions/", "http://192.168.1.5:8000/v1", True),
        ("studio.local:1234", "http://studio.local:1234/v1", True),
        ("api.example.com", "https://api.example.com/v1", False),
        ("https://example.com/v1beta/openai/", "https://example.com/v1beta/openai", False),
        ("https://example.com/chat/completions?api-version=1", "https://example.com?api-version=1", False),
    ],
)
def test_urls_as_people_type_them(typed, url, local):
    address = parse_address(typed)
    assert (address.url(address.roots[0], ""), address.local) == (url, local)


@pytest.mark.parametrize("typed", ["ftp://host", "http://", "http://host:port", "two words", "http://[::1", "a..b"])
async def test_what_is_no_url(typed):
    with pytest.raises(LlmError, match="is not a URL"):
        await LanguageModel(LlmConfig(typed), None).start()


def test_secrets_are_not_shown():
    assert "secret" not in repr(LlmConfig("http://host", None, "secret"))
    assert parse_address("http://me:secret@host:1/v1?key=secret").label == "host:1"


def test_what_openai_is_sent():
    fields = Dialect.guess("openai", "gpt").fields(9)
    assert fields.keys() == {"max_completion_tokens", "reasoning_effort", "temperature", "stream_options"}
