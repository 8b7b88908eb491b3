import pytest

from tests.fakes.llm_server import FakeLlm
from tests.talk import have_said
from tests.wiring import open_app, open_http
from voice_agent.cli import checks
from voice_agent.configuration import Configuration
from voice_agent.llm import LlmConfig
from voice_agent.memory.learning import ChainConfig
from voice_agent.memory.learning.learner import STOPPED
from voice_agent.settings import Settings

CHAT, OTHER = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"


@pytest.mark.parametrize(
    ("given", "summary"),
    [
        ({}, LlmConfig(CHAT, "big", "chat-key")),
        ({"summary_model": "small"}, LlmConfig(CHAT, "small", "chat-key")),
        ({"summary_model": "small", "summary_api_key": "stray"}, LlmConfig(CHAT, "small", "chat-key")),
        ({"summary_url": OTHER}, LlmConfig(OTHER)),
        ({"summary_url": OTHER, "summary_api_key": "own"}, LlmConfig(OTHER, None, "own")),
        ({"summary_url": f"{CHAT}/other"}, LlmConfig(f"{CHAT}/other", None, "chat-key")),
    ],
)
def test_a_model_with_no_url_is_on_the_chat_server_and_a_key_stays_with_its_own(given, summary):
    chain = ChainConfig.of(Settings(llm_url=CHAT, llm_model="big", llm_api_key="chat-key", **given))
    assert (chain.summary, chain.backup) == (summary, None)


@pytest.mark.parametrize("server", ["embeddings", "summary", "backup"])
def test_a_saved_key_never_follows_its_url_to_another_server(tmp_path, server):
    def load(**flags):
        return Configuration({"data_dir": tmp_path} | flags, {}, tmp_path / ".env")

    url, key = f"{server}_url", f"{server}_api_key"
    load().save({url: CHAT, key: "sk-1"})
    assert getattr(load().settings, key) == "sk-1"
    assert getattr(load(**{url: OTHER}).settings, key) is None
    assert getattr(load().propose({url: OTHER})[0], key) is None


async def test_the_api_changes_the_summary_model_at_once_and_keeps_its_key(tmp_path, llm):
    async with FakeLlm(api_key="sk-1") as scribe, open_app(tmp_path, llm_url=llm.url) as app, open_http(app) as http:
        changes = {"summary_url": scribe.url, "summary_api_key": "sk-1", "embeddings": "off"}
        answer = await http.patch("/api/settings", json=changes)
        assert (answer.json()["summary_api_key_set"], answer.json()["values"]["embeddings"]) == (True, "off")
        assert "sk-1" not in answer.text
        await have_said(await app.conversation(), "The kiln cracked my bowl.", ago=STOPPED)
        assert await app.learner.step()
        assert (scribe.headers[-1]["authorization"], llm.requests) == ("Bearer sk-1", [])

        refused = await http.patch("/api/settings", json={"embeddings": "no-such-model"})
        assert (refused.is_error, app.settings.embeddings) == (True, "off")


async def test_the_doctor_tries_the_embedder_and_the_summary_model(tmp_path, flags, scribe, monkeypatch):
    async def skipped(*_, **__):
        return "ok", ""

    for check in ("_port", "_webrtc", "_voice", "_recognizer"):
        monkeypatch.setattr(checks, check, skipped)
    scribe.api_key = "sk-1"
    async with open_app(tmp_path, **flags | {"embeddings": "no-such-model"}) as app:
        found = {finding.part: finding async for finding in checks.examine(app)}
    assert (found["summary model"].status, found["embeddings"].status) == ("fail", "warn")
    assert "summary_api_key" in found["summary model"].detail
    assert "no-such-model" in found["embeddings"].detail
