"""Recognition at a server, against a fake of it."""

import asyncio
import io
import wave

import numpy as np
import pytest

from tests.fakes.transcription_server import FakeTranscriptionServer
from tests.support import until
from tests.wiring import open_app, open_http
from voice_agent.asr import remote
from voice_agent.asr.recognizer import Recognizer
from voice_agent.errors import VoiceAgentError

KEY = "sk-secret"
SOUND = 0.3 * np.sin(np.arange(1600, dtype=np.float32) / 10)


@pytest.fixture
async def server():
    async with FakeTranscriptionServer(key=KEY) as server:
        yield server


@pytest.fixture
async def whisper(server, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"{server.url}/not-a-proxy")
    client = remote.RemoteWhisper(server.url, server.model, KEY)
    yield client
    await client.close()


async def hear(whisper, language="en", voice=1.0):
    return await whisper.transcribe(SOUND, language, ["Wren"], voice, "Well,")


async def test_sound_and_hints_go_over_one_connection_and_no_proxy(whisper, server):
    closed = await hear(whisper)
    server.text = "今天天氣很好,對嗎"
    mandarin = await hear(whisper, "auto")
    first, second = server.requests
    assert (closed.text, mandarin.text, mandarin.language) == ("Hello there.", "今天天气很好，对吗", "zh")
    assert closed.finality > mandarin.finality
    assert (first["language"], first["prompt"], "language" in second) == ("en", "Wren. Well,", False)
    with wave.open(io.BytesIO(first["file"])) as sound:
        assert (sound.getframerate(), sound.getnframes(), server.connections) == (16_000, len(SOUND), 1)


async def test_invented_text_is_dropped_with_or_without_the_servers_scores(whisper, server):
    server.text = "Thanks for watching!"
    assert not (await hear(whisper)).text
    server.text, server.scores = "Thank you.", {"avg_logprob": -0.9, "no_speech_prob": 0.7}
    assert not (await hear(whisper)).text
    server.scores = None
    assert [(await hear(whisper, voice=voice)).text for voice in (0.6, 0.99)] == ["", "Thank you."]
    assert [form["response_format"] for form in server.requests[2:]] == ["verbose_json", "json", "json"]


@pytest.mark.parametrize(("plain", "heard"), [("Good morning.", "Good morning."), ("Is it raining", "Is it raining?")])
async def test_a_prompt_that_is_read_back_is_believed_only_if_it_is_heard_without(whisper, server, plain, heard):
    server.text, server.unprompted = "Is it raining?", plain
    assert (await whisper.transcribe(SOUND, "en", [], 1.0, "Is it raining?")).text == heard


async def test_each_failure_is_named_without_the_key(whisper, server, monkeypatch):
    for name, value, said in [
        ("key", "another", "refused the API key"),
        ("model", "another", "does not exist. Check asr_url and asr_model"),
        ("fault", "error", "503: No memory"),
        ("fault", "page", "no transcript"),
        ("fault", "abort", "broke off"),
        ("fault", "stall", "not answering in time"),
    ]:
        with monkeypatch.context() as patch, pytest.raises(VoiceAgentError, match=said) as caught:
            patch.setattr(server, name, value)
            patch.setattr(remote, "PATIENCE_S", 0 if value == "stall" else 60)
            await hear(whisper)
        assert KEY not in str(caught.value)
    assert (await hear(whisper)).text


async def test_a_hosted_server_is_not_asked_at_a_short_pause(server, monkeypatch):
    monkeypatch.setattr("tts.address.Address.local", False)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("voice_agent.asr.recognizer.HESITATION_S", 3600)
    recognizer = Recognizer()
    await recognizer.connect(server.url, server.model, KEY)
    overtaken = asyncio.create_task(recognizer.transcribe(SOUND, "en", [], 1.0, "overtaken"))
    await asyncio.sleep(0)
    monkeypatch.setattr("voice_agent.asr.recognizer.HESITATION_S", 0.05)
    await recognizer.transcribe(SOUND, "en", [], 1.0, "whole")
    overtaken.cancel()
    await until(overtaken.done)
    assert [form["prompt"] for form in server.requests] == ["whole"]
    assert not recognizer.has_time
    await recognizer.close()


async def test_a_server_is_tried_before_it_is_saved_and_needs_no_local_model(tmp_path, server):
    change = {"asr_url": server.url, "asr_model": server.model}
    async with open_app(tmp_path, models_dir=tmp_path / "models") as app, open_http(app) as http:
        assert "needs an API key" in (await http.patch("/api/settings", json=change)).text
        assert app.settings.asr_url is None
        saved = await http.patch("/api/settings", json=change | {"asr_api_key": KEY})
        assert saved.json()["asr_api_key_set"]
        assert KEY not in saved.text
        assert (await app.recognizer.transcribe(SOUND, "en", [], 1.0)).text == "Hello there."
        async with FakeTranscriptionServer() as other:
            moved = await http.patch("/api/settings", json={"asr_url": other.url})
            assert not moved.json()["asr_api_key_set"]
    assert not list(tmp_path.glob("models/*whisper*"))
