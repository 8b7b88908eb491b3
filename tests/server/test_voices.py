import pytest

from tests.fakes.gpt_sovits import FakeGptSovits
from tests.speech import spoken
from tts.audio import Audio
from voice_agent import studio
from voice_agent.app import App
from voice_agent.asr.whisper import Transcript
from voice_agent.configuration import Configuration


@pytest.fixture
async def clip(http, monkeypatch):
    async def hear(app, clip, language):
        return Transcript("This is my voice.", "en")

    monkeypatch.setattr(studio, "transcribe_clip", hear)
    sound = spoken("This is my own voice, and I would like to hear it every single morning.", 16_000)
    return (await http.post("/api/voices/clips", content=Audio(sound, 16_000).wav())).json()


async def test_a_clip_is_previewed_saved_chosen_and_removed(http, clip):
    assert (await http.get(clip["url"])).content[:4] == b"RIFF"
    async with FakeGptSovits() as server:
        draft = {"engine": "gpt-sovits", "name": "Mia", "url": server.url, "clip": clip["clip"], "transcript": "Fixed."}
        assert (await http.post("/api/voices/preview", json={"draft": draft})).content[:4] == b"RIFF"
        assert server.syntheses[-1].body["prompt_text"] == "Fixed."
    assert "Mia" not in (await http.get("/api/voices")).text
    id = (await http.post("/api/voices", json=draft)).json()["id"]
    assert (await http.post("/api/voices", json=draft)).status_code == 409
    happy = await http.put(f"/api/voices/{id}/emotions/happy", json={"clip": clip["clip"], "transcript": "Hooray."})
    assert happy.json()["emotions"] == ["happy"]
    await http.patch("/api/settings", json={"voice": "mia"})
    assert [voice["id"] for voice in (await http.get("/api/voices")).json() if voice["active"]] == [id]
    assert (await http.delete(f"/api/voices/{id}")).status_code == 204
    assert (await http.get("/api/settings")).json()["values"]["voice"] is None


async def test_bad_uploads_and_drafts_are_explained(http):
    unreadable = await http.post("/api/voices/clips", content=b"not sound" * 200_000)
    assert (unreadable.status_code, unreadable.json()["code"]) == (422, "audio_unreadable")
    draft = {"engine": "gpt-sovits", "name": "Mia", "url": "http://127.0.0.1:1", "clip": "../x.wav", "transcript": "Hi"}
    assert (await http.post("/api/voices", json=draft)).status_code == 404
    assert "engine" in (await http.post("/api/voices", json={"name": "Mia"})).json()["detail"]


async def test_a_speech_servers_key_never_comes_back(http):
    voice = {"engine": "openai", "name": "K", "url": "http://127.0.0.1:1/v1", "model": "m", "voice": "v"}
    added = await http.post("/api/voices", json=voice | {"api_key": "sk-mine"})
    assert added.status_code == 201
    assert "sk-mine" not in added.text + (await http.get("/api/voices")).text


@pytest.mark.parametrize(("flags", "first"), [({}, "gptsovits-env"), ({"voice": "other"}, "other")])
async def test_the_setting_beats_the_variables_which_beat_the_persona(tmp_path, flags, first):
    (tmp_path / ".env").write_text("GPTSOVITS_REFER_WAV_PATH=/clips/a.wav\nGPTSOVITS_PROMPT_TEXT=Hello there.")
    app = App(Configuration({"data_dir": tmp_path, "persona": "wren"} | flags, {}, tmp_path / ".env"))
    assert app.profile().voices == (first, "en_US-kristin-medium")
    await app.close()
