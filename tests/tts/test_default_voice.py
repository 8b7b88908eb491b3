"""Which voice speaks when nobody has chosen one."""

import json
from dataclasses import replace

import pytest

from tests.fakes.piper import write_model
from tests.tts.listening import AMY, LAN, Call, open_library
from tts import VoiceError
from tts.catalog import CatalogVoice, VoiceCatalog
from voice_agent.model_store import machine
from voice_agent.voices.drafts import piper_draft

VOICES = {
    "amy": CatalogVoice("piper", "en", "female"),
    "bob": CatalogVoice("piper", "en", "male"),
    "lan": CatalogVoice("piper", "zh"),
    "af": CatalogVoice("kokoro", "en", "female"),
    "am": CatalogVoice("kokoro", "en", "male"),
    "zf": CatalogVoice("kokoro", "zh", "female"),
    "ef": CatalogVoice("kokoro", "es", "female"),
    "em": CatalogVoice("kokoro", "es", "male"),
}


@pytest.mark.parametrize(
    ("language", "like", "quick", "installed", "expected"),
    [
        ("en", "bob", False, "amy", "bob"),
        ("en", "bob", False, "bob am", "bob"),
        ("en", "bob", True, "bob", "am"),
        ("en", None, False, "bob", "bob"),
        ("es", "bob", False, "bob", "em"),
        ("es", None, False, "", "ef"),
        ("zh", "lan", False, "", "lan"),
        ("zh", "lan", False, "zf", "zf"),
        ("de", "amy", True, "amy", None),
    ],
)
def test_the_default(language, like, quick, installed, expected):
    catalog = VoiceCatalog(VOICES, installed.split().__contains__, None, lambda: quick)
    assert catalog.default(language, like) == expected


async def test_kokoro_is_fetched_only_when_the_piper_voice_is_refused(tmp_path, piper):
    piper.catalog = replace(piper.catalog, voices={**piper.catalog.voices, "zf": VOICES["zf"]})
    async with open_library(tmp_path, piper) as library:
        piper.refuse = True
        await Call(library, LAN).speaker.warm()
        assert piper.downloads == [LAN, "zf"]
        piper.refuse = False
        await Call(library, AMY).speaker.warm("zh")
        assert piper.downloads == [LAN, "zf", LAN]


async def test_a_language_with_no_voice_is_explained_until_one_is_added(tmp_path, piper):
    async with open_library(tmp_path, piper) as library:
        with pytest.raises(VoiceError, match=r"speak Russian\. Add a Piper voice"):
            await Call(library, AMY).say("Доброе утро.", "ru")
        library.add(piper_draft("Ира", write_model(tmp_path / "ira.onnx", "ru_RU")))
        await Call(library, AMY).say("Доброе утро.", "ru")
    assert piper.spoken == [("model", "Доброе утро.")]


def test_the_computer_is_timed_once_and_two_cores_never_qualify(tmp_path, monkeypatch):
    record = tmp_path / "speed.json"
    monkeypatch.setattr(machine, "KOKORO_CORES", 4)
    monkeypatch.setattr(machine, "usable_memory", lambda: 16 * 2**30)
    monkeypatch.setattr(machine, "usable_cores", lambda: 2)
    assert (machine.suits_kokoro(record), record.exists()) == (False, False)
    monkeypatch.setattr(machine, "usable_cores", lambda: 8)
    machine.suits_kokoro(record)
    kept = json.loads(record.read_text())
    assert kept["real_time_factor"] > 0
    for factor, suits in ((0.1, True), (0.5, False)):
        record.write_text(json.dumps(kept | {"real_time_factor": factor}))
        assert machine.suits_kokoro(record) is suits
