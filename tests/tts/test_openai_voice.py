"""Voices on an OpenAI-compatible speech server."""

import asyncio
import os

import pytest

from tests.fakes.gpt_sovits import encoded
from tests.fakes.piper import PITCHES
from tests.fakes.speech_server import FakeSpeechServer, tone
from tests.tts.listening import AMY, SENTENCE, Call, open_library, pitch
from tests.tts.virtual_time import on_virtual_time
from voice_agent.voices.drafts import openai_draft

KEY = "sk-very-secret"


@pytest.mark.parametrize("credential", [{"api_key": KEY}, {"api_key_env": "SPEECH_KEY"}])
@on_virtual_time
async def test_speaks_the_languages_it_was_given(tmp_path, piper, credential):
    async with FakeSpeechServer(KEY) as fake, open_library(tmp_path, piper, {"SPEECH_KEY": KEY}) as library:
        library.add(openai_draft("Nova", fake.url, "tts-1", "nova", languages=["zh-CN"], speed=1.1, **credential))
        call = Call(library, "Nova")
        assert pitch(await call.say("你好。")) == fake.pitch
        assert pitch(await call.say(SENTENCE)) == PITCHES[AMY]
    assert [request.body for request in fake.requests] == [
        {"model": "tts-1", "voice": "nova", "input": "你好。", "response_format": "wav", "speed": 1.1}
    ]


@on_virtual_time
async def test_accepts_mp3_from_a_server_that_ignores_the_format(tmp_path, piper):
    mp3 = encoded(tone(1, 24_000, 500), 24_000, "mp3", "libmp3lame")
    async with FakeSpeechServer(content=mp3) as fake, open_library(tmp_path, piper) as library:
        library.add(openai_draft("Nova", f"{fake.url}/v1/audio/speech", "tts-1", "nova"))
        assert pitch(await Call(library, "Nova").say()) == 500


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"key": "another"}, "key_refused"),
        ({"fault": "error"}, "server_refused"),
        ({"fault": "silence"}, "silent_audio"),
        ({"fault": "stall"}, "server_stalled"),
        ({"fault": "abort"}, "server_aborted"),
    ],
)
@on_virtual_time
async def test_falls_back_and_returns_without_showing_the_key(tmp_path, piper, options, code):
    async with FakeSpeechServer(**options) as fake, open_library(tmp_path, piper) as library:
        draft = openai_draft("Nova", fake.url, "tts-1", "nova", api_key=KEY)
        call = Call(library, library.add(draft).id, AMY)
        assert pitch((await call.say())[-48_000:]) == PITCHES[AMY]
        assert call.codes == [code]
        assert KEY not in repr(
            [call.notices, draft, library.list(), library.voice("Nova"), await library.check("Nova")]
        )
        fake.key = fake.fault = None
        await asyncio.sleep(30)
        assert pitch(await call.say()) == fake.pitch


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits")
async def test_a_file_with_a_key_is_private(tmp_path, piper):
    async with open_library(tmp_path, piper) as library:
        info = library.add(openai_draft("Nova", "localhost:8880", "tts-1", "nova", api_key=KEY))
        library.edit(info.id, {"speed": 1.2})
    assert (tmp_path / "voices" / info.id / "voice.toml").stat().st_mode & 0o077 == 0
