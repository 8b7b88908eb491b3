"""Choosing a voice for each clause. The Mandarin voice here is a fake: the real one is not fetched by any test."""

import asyncio

import pytest

from tests.fakes.piper import PITCHES, write_model
from tests.support import until
from tests.tts.listening import AMY, BOB, LAN, Call, open_library, pitch
from tts import VoiceError, catalog
from voice_agent.voices.drafts import piper_draft


@pytest.fixture
async def library(tmp_path, piper):
    async with open_library(tmp_path, piper) as library:
        yield library


async def refusal(call, text, language=None):
    with pytest.raises(VoiceError) as caught:
        await call.say(text, language)
    return caught.value


async def test_mandarin_is_fetched_in_the_background_and_no_turn_waits_for_it(library, piper, monkeypatch):
    monkeypatch.setattr(catalog, "DOWNLOAD_GRACE_SECONDS", 0)
    call = Call(library, AMY)
    piper.network.clear()
    for _ in range(2):
        error = await refusal(call, "你好。")
        assert (error.code, "being downloaded" in str(error)) == ("no_voice", True)
    assert pitch(await call.say()) == PITCHES[AMY]
    piper.network.set()
    await until(lambda: library.info(LAN).installed)
    assert pitch(await call.say("这个 app 卖 ¥3.50。")) == PITCHES[LAN]
    assert (piper.downloads, call.codes) == ([LAN], [])
    assert piper.spoken[-3:] == [(LAN, "这个"), (AMY, "app"), (LAN, "卖 三点五元。")]


async def test_a_refused_download_is_remembered_for_a_while(library, piper, monkeypatch):
    monkeypatch.setattr(catalog, "DOWNLOAD_GRACE_SECONDS", 60)
    call = Call(library, AMY)
    piper.refuse = True
    for _ in range(3):
        error = await refusal(call, "你好。")
        assert (error.code, "hub refused" in str(error)) == ("no_voice", True)
    assert piper.downloads == [LAN]
    piper.refuse = False
    monkeypatch.setattr(catalog, "RETRY_DOWNLOAD_SECONDS", -1)
    assert pitch(await call.say("你好。")) == PITCHES[LAN]


@pytest.mark.parametrize(
    ("text", "language"),
    [("こんにちは。", "ja"), ("안녕하세요.", "ko"), ("Привет, друг.", "other"), ("Привет, друг.", "en")],
)
async def test_a_language_without_a_voice_is_never_read(library, piper, text, language):
    assert (await refusal(Call(library, AMY), text, language)).code == "no_voice"
    assert piper.spoken == []


async def test_a_mandarin_voice_leaves_english_to_an_english_one(library, piper):
    call = Call(library, LAN)
    await call.speaker.warm()
    assert pitch(await call.say("Good morning.")) == pitch(await call.say("OK!", "zh")) == PITCHES[AMY]
    assert call.codes == []


async def test_a_stray_foreign_word_is_left_out(library, piper):
    await Call(library, AMY).say("In a café they say 你好 or привет.", "en")
    assert piper.spoken == [(AMY, "In a café they say or .")]


async def test_an_own_model_speaks_its_own_language(library, tmp_path):
    library.add(piper_draft("Irina", write_model(tmp_path / "irina.onnx", "ru_RU")))
    (tmp_path / "irina.onnx").unlink()
    call = Call(library, "Irina")
    assert pitch(await call.say("Привет, друг.")) == PITCHES["model"]
    assert pitch(await call.say("Hello.")) == PITCHES[AMY]
    assert (await refusal(call, "مرحبا")).code == "no_voice"


async def test_an_unknown_voice_is_reported_once(library):
    call = Call(library, "Nobody", AMY)
    await call.speaker.warm()
    for _ in range(7):
        assert pitch(await call.say()) == PITCHES[AMY]
    assert call.codes == ["unknown_voice"]


async def test_a_chosen_voice_takes_over_once_it_is_downloaded(library, piper, monkeypatch):
    monkeypatch.setattr(catalog, "DOWNLOAD_GRACE_SECONDS", 0)
    call = Call(library, BOB)
    piper.network.clear()
    warming = asyncio.create_task(call.speaker.warm())
    assert pitch(await call.say()) == PITCHES[AMY]
    assert not warming.done()
    piper.network.set()
    await warming
    assert pitch(await call.say()) == PITCHES[BOB]
    assert (call.codes, piper.downloads) == (["voice_downloading"], [BOB])


async def test_strict_waits_for_its_voice_and_takes_no_other(library):
    assert pitch(await Call(library, BOB, strict=True).say()) == PITCHES[BOB]
    assert (await refusal(Call(library, AMY, LAN, strict=True), "你好。")).code == "no_voice"
    assert (await refusal(Call(library, "Nobody", AMY, strict=True), "Hello.")).code == "unknown_voice"


async def test_only_two_models_stay_loaded(library, piper):
    for name in (AMY, BOB, AMY, LAN, AMY, BOB):
        await Call(library, name).speaker.warm()
    assert piper.loads == [AMY, BOB, LAN, BOB]


async def test_the_pause_suits_the_punctuation(library):
    call = Call(library, AMY)
    lengths = [len(await call.say(f"Well then{ending}")) for ending in ("", ",", ".”", "…")]
    assert lengths == sorted(set(lengths))


async def test_an_endless_clause_is_refused(library):
    assert (await refusal(Call(library, AMY), "la " * 1000)).code == "text_too_long"
