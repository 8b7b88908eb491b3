"""From a recording to a custom voice, with the real Whisper and the fake GPT-SoVITS."""

import asyncio
import json
import wave

import numpy as np

from tests.fakes.gpt_sovits import FakeGptSovits
from tests.process import command_here
from tests.speech import model, spoken, write_wav
from voice_agent.asr.guards import bare

SENTENCE = "This is my own voice, and I would like to hear it every single morning."


async def test_a_voice_is_added_heard_listed_and_removed(tmp_path):
    def run(*arguments):
        return asyncio.to_thread(command_here, tmp_path, *arguments)

    model("whisper-base")
    write_wav(tmp_path / "me.wav", spoken(SENTENCE, 44_100), 44_100)
    async with FakeGptSovits() as server:
        added = await run("voices", "add", "Mia", "--url", server.url, "--reference", "me.wav")
        assert bare(added.stdout) == bare(SENTENCE), added.stderr
        assert (await run("say", "Good morning to you.", "--voice", "mia", "-o", "out.wav")).returncode == 0
        assert server.syntheses[-1].body["prompt_text"] == added.stdout.strip()
        assert server.syntheses[-1].body["prompt_lang"] == "en"
    with wave.open(str(tmp_path / "out.wav")) as wav:
        assert np.abs(np.frombuffer(wav.readframes(wav.getnframes()), "<i2")).max() > 1000

    down = await run("say", "Good morning to you.", "--voice", "mia", "-o", "other.wav")
    assert (down.returncode, server.url in down.stderr, (tmp_path / "other.wav").exists()) == (1, True, False)
    assert "Mia" in [voice["name"] for voice in json.loads((await run("voices", "list", "--json")).stdout)]
    assert (await run("voices", "remove", "Mia")).returncode == 0
    assert not list((tmp_path / "voices").glob("*/voice.toml"))


def test_a_silent_recording_is_explained_and_nothing_is_saved(tmp_path):
    write_wav(tmp_path / "me.wav", np.zeros(80_000), 16_000)
    result = command_here(tmp_path, "voices", "add", "Mia", "--url", "http://127.0.0.1:1", "--reference", "me.wav")
    assert (result.returncode, "silent" in result.stderr) == (1, True)
    assert not list(tmp_path.glob("voices/*/voice.toml"))
