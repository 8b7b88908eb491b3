"""The studio's routes for voices that people already own."""

import asyncio
import shutil
from pathlib import Path

import pytest

from tests.fakes.gpt_sovits import FakeGptSovits
from tests.server.served import served
from tests.support import until
from tests.tts.listening import add_voice
from tests.tts.packs import LINES, sound, write_pack

NOWHERE = "http://127.0.0.1:1"


async def test_a_pack_is_imported_given_to_a_persona_and_removed_without_a_trace(http, app, tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "pack", "zip", write_pack(tmp_path / "pack")))
    content = await asyncio.to_thread(archive.read_bytes)
    imported = (await http.post("/api/voices/packs", params={"url": NOWHERE}, content=content)).json()
    assert (imported["voice"]["name"], imported["transcripts"]) == ("小雪", LINES)
    assert (await http.post("/api/voices/packs", params={"url": NOWHERE}, content=content)).status_code == 409
    assert (await http.post("/api/voices/packs", params={"url": NOWHERE}, content=b"no")).status_code == 422
    before = app.profile().voices
    await http.put("/api/personas/wren", json={"voice": "小雪", "narrator_voice": imported["voice"]["id"]})
    await http.delete(f"/api/voices/{imported['voice']['id']}")
    assert (app.profile().voices, app.profile().persona.narrator_voice) == (before, None)


async def test_a_transcript_in_the_files_name_wins(http):
    named = await http.post("/api/voices/clips", params={"filename": f"【开心】{LINES['happy']}.wav"}, content=sound())
    assert (named.json()["transcript"], named.json()["language"]) == (LINES["happy"], "zh")


async def test_hanging_up_on_a_hung_preview_frees_the_speech_server(app):
    async with FakeGptSovits(faults=["stall"]) as speech, served(app) as http:
        add_voice(app.voices, "Mia", speech.url)
        hung = asyncio.create_task(http.post("/api/voices/preview", json={"voice": "Mia"}))
        await until(lambda: speech.syntheses)
        hung.cancel()
        with pytest.raises(asyncio.CancelledError):
            await hung
        await until(lambda: speech.syntheses[0].hung_up, patience=30)
        assert (await http.post("/api/voices/preview", json={"voice": "Mia"})).content[:4] == b"RIFF"
