"""Each remote engine fails in the middle of a reply, and comes back. The clients are the real ones."""

import asyncio
from types import SimpleNamespace

import pytest

from tests.dialogue.phone import Phone
from tests.fakes.engines import LoudnessDetector
from tests.fakes.llm_server import Fault
from tests.fakes.piper import FakePiper
from tests.fakes.speech_server import FakeSpeechServer
from tests.fakes.transcription_server import FakeTranscriptionServer
from tests.support import until
from tts.speaker import Speaker
from voice_agent.dialogue.events import ClauseHeard, Notice
from voice_agent.voices.library import VoiceLibrary

FIRST, SECOND = "One two three four five six.", "Seven eight nine ten eleven."


@pytest.fixture
async def far(app, tmp_path, monkeypatch):
    async with FakeTranscriptionServer("Tell me a story.") as asr, FakeSpeechServer() as voice:
        (folder := tmp_path / "voices" / "far").mkdir(parents=True)
        (folder / "voice.toml").write_text(f'engine = "openai"\nurl = "{voice.url}"\nmodel = "m"\nvoice = "v"\n')
        piper = FakePiper(tmp_path / "piper", monkeypatch)
        app.voices = VoiceLibrary(folder.parent, piper.catalog, {})
        monkeypatch.setattr("voice_agent.app.Speaker", lambda voices, _, tell: Speaker(voices, lambda: ["far"], tell))
        await app.recognizer.connect(asr.url, asr.model, None)
        app.recognizer.detector = LoudnessDetector
        phone = Phone(await app.conversation())
        await phone.call.close()
        phone.call = (await app.call_factory())(phone.events.append)
        yield SimpleNamespace(asr=asr, voice=voice, piper=piper, phone=phone)
        await phone.call.close()


async def begin_story(far, llm, *rest):
    """Returns the event that lets the model go on from its first sentence, which is playing by then."""
    go_on = asyncio.Event()
    llm.replies = [[f"{FIRST} Seven", go_on, *(rest or [SECOND.removeprefix("Seven")])], "Here I am again."]
    await far.phone.run(1, loud=True)
    await far.phone.run_until("speaking")
    return go_on


async def recovers(far, code, story):
    phone, far.asr.text = far.phone, "Are you there?"
    await phone.run_until("idle")
    await phone.run(1, loud=True)
    await phone.run_until("speaking")
    await phone.run_until("idle")
    assert [notice.code for notice in phone.seen(Notice)] == [code]
    assert [text for _, text in await phone.history()] == [
        "Tell me a story.",
        story,
        "Are you there?",
        "Here I am again.",
    ]
    assert far.voice.requests[-1].body["input"] == "Here I am again."


async def test_the_language_model(far, llm):
    (await begin_story(far, llm, Fault.DROP)).set()
    await recovers(far, "llm_failed", f"{FIRST} Seven")


async def test_the_voice_server(far, llm):
    go_on = await begin_story(far, llm)
    await until(lambda: far.voice.requests[-1].ended)
    await far.voice.stop()
    go_on.set()
    await far.phone.run_until("idle")
    assert far.piper.spoken[-1][1] == SECOND
    await far.voice.start()
    await until(lambda: far.phone.seen(ClauseHeard)[1:])
    await recovers(far, "server_unreachable", f"{FIRST} {SECOND}")


async def test_the_recognizer(far, llm):
    (await begin_story(far, llm)).set()
    await far.asr.stop()
    await far.phone.run(0.5, loud=True)
    await far.phone.run(0.1)
    await until(lambda: far.phone.seen(Notice))
    await far.phone.run(0.5, loud=True)  # the same utterance goes on, and fails again
    await far.phone.run_until("idle")
    await far.asr.start()
    await recovers(far, "asr_failed", f"{FIRST} {SECOND}")
