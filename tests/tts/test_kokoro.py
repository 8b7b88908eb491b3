"""The real Kokoro, judged by the real Whisper."""

import asyncio
from functools import partial
from pathlib import Path

import jiwer
import numpy as np
import pytest
import soxr
from pypinyin import Style, lazy_pinyin

from tests import kokoro
from tests.fakes.llm_server import FakeLlm
from tests.speech import model, whisper
from tests.support import unavailable
from tests.tts.listening import Call
from tests.wiring import open_app
from tts import VoiceError
from tts.audio import RATE
from tts.kokoro import model as kokoro_model
from tts.kokoro.phonemes import phonemes
from tts.runtime import Inference
from voice_agent import asr
from voice_agent.asr.guards import bare
from voice_agent.dialogue.events import UserWords
from voice_agent.model_store import ModelStore
from voice_agent.voices import open_voices
from voice_agent.voices.drafts import kokoro_draft, openai_draft

VOICES = ("zf_xiaoxiao", "ef_dora", "em_alex", "jf_alpha")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    loaded = kokoro.kokoro()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kokoro_model, "KokoroModel", lambda _: loaded)
        yield kokoro.models_folder(tmp_path_factory.mktemp("models"), VOICES)
    kokoro.kokoro.cache_clear()


@pytest.fixture
async def library(tmp_path, models):
    library = open_voices(tmp_path / "voices", ModelStore(models), {})
    yield library
    await library.close()


def read_back(samples, language):
    return whisper().transcribe(soxr.resample(samples, RATE, asr.RATE), language).text


def syllables(text):
    """With their tones. Which of two characters Whisper writes for one sound says nothing of the voice."""
    return " ".join(lazy_pinyin(bare(text), Style.TONE3))


async def test_a_spoken_mandarin_call(tmp_path, models):
    """No voice is chosen, and no Mandarin Piper voice is installed."""
    question, answer = "今天下雨吗？", "不会，我们可以去公园。"
    async with FakeLlm() as llm, open_app(tmp_path, persona="tuanzi", models_dir=models, llm_url=llm.url) as app:
        llm.replies = [answer]
        await app.recognizer.load(model("whisper-base"))
        events, played = [], []
        call = (await app.call_factory())(events.append)
        call.start(greet=False)

        async def play(sound):
            for block in sound[: len(sound) // 320 * 320].reshape(-1, 320):
                call.hear(block)
                played.append(call.speak(RATE // 50))
                await asyncio.sleep(0)

        try:
            await play(await asyncio.to_thread(kokoro.spoken, question, asr.RATE, "zm_yunxi"))
            async with asyncio.timeout(600):
                while not any(map(np.any, played)) or call.reply:
                    await play(np.zeros(5 * 320, np.float32))
                    await asyncio.sleep(0.02)
        finally:
            await call.close()
    [heard] = [each.text for each in events if isinstance(each, UserWords) and each.final]
    assert bare(heard) == bare(question)
    assert heard in str(llm.requests[0]["messages"][-1])
    assert call.speaker.voice == "zf_xiaoxiao"
    # The call's clock ran faster than the voice, so the waits for it are taken out.
    reply = np.concatenate([block for block in played if block.any()])
    assert jiwer.wer(syllables(answer), syllables(read_back(reply, "zh"))) <= 0.1


def test_english_words_in_mandarin_are_spoken(models):
    assert "happy birthday" in read_back(kokoro.spoken("这叫 Happy Birthday。", RATE, "zm_yunxi"), "zh").lower()


async def test_japanese(library):
    try:
        spoken = await Call(library, "jf_alpha", strict=True).say("今日は雨です。", "ja")
    except VoiceError as error:
        unavailable(str(error))
    assert bare(read_back(spoken, "ja")) == "今日は雨です"


async def test_a_blend_speaks_its_first_voices_language_and_starts_before_it_is_all_made(library, tmp_path):
    saved = library.add(kokoro_draft("Mezcla", {"EF_Dora": 3, kokoro.voice_file("em_alex"): 1}))
    assert (saved.engine, saved.language, saved.installed) == ("kokoro", "es", True)
    assert library.voice("Mezcla").blend == {"ef_dora": 0.75, tmp_path / "voices" / saved.id / "em_alex.bin": 0.25}
    call = Call(library, "Mezcla", strict=True)
    assert bare(read_back(await call.say("Mañana vamos al mercado.", "es"), "es")) == bare("Mañana vamos al mercado.")
    assert len(call.arrivals) > 1


def test_pieces_join_exactly(models, monkeypatch):
    def made(sizes):
        monkeypatch.setattr(kokoro_model, "piece_sizes", sizes)
        pieces = kokoro.kokoro().synthesize("ni↓xau↓ ma ni?", kokoro.style("zm_yunxi"), 1, Inference("Kokoro"))
        return np.concatenate([piece.samples for piece in pieces])

    whole, pieced = made(lambda frames, _: [frames]), made(lambda frames, _: [20, frames - 20])
    assert abs(whole - pieced).max() < 0.001 < 0.1 < abs(whole).max()


def test_a_blend_is_the_weighted_mean():
    one, other = (kokoro.style(name).rows for name in ("ef_dora", "em_alex"))
    blend = kokoro_model.read_style({kokoro.voice_file("ef_dora"): 0.75, kokoro.voice_file("em_alex"): 0.25})
    assert np.allclose(blend.rows, 0.75 * one + 0.25 * other, atol=1e-6)


@pytest.mark.parametrize("cost", [0.05, 0.3, 0.6, 1, 2.5])
@pytest.mark.parametrize("frames", [20, 200, 800])
def test_pieces_arrive_in_time_at_any_speed(cost, frames):
    first, *later = kokoro_model.piece_sizes(frames, cost)
    assert first + sum(later) == frames
    in_hand = first
    for size in later:
        in_hand -= (size + 16) * cost
        assert in_hand >= 0
        in_hand += size
    assert first <= 30 or cost > 0.5


def test_a_long_clause_is_cut_at_its_punctuation_and_keeps_every_word(models):
    said = phonemes("One more thing, and then another thing after that. " * 12 + "word " * 60, "en")
    runs = kokoro.kokoro().sentences(said)
    assert max(map(len, runs)) <= 181
    assert runs[0].endswith(".")
    assert " ".join(runs).replace(",", "").split() == said.replace(",", "").split()


@pytest.mark.parametrize(
    ("language", "text", "sounds"),
    [
        ("zh", "我得走了", "wo↓ tei↓ ʦou↓ lɤ"),
        ("zh", "銀行在哪兒？", "i↗nxa↗ŋ ʦai↘ na↓ɚ↗?"),
        ("zh", "女儿，嗯", "ny↓ɚ↗, ə↗n"),
        ("zh", "喝latte吧", "xɤ→ lˈɑtA pa"),
        ("en", "Well... my choice", "wˈɛl… mI ʧˈYs"),
    ],
)
def test_phonemes(language, text, sounds):
    assert phonemes(text, language) == sounds


async def test_japanese_without_its_extra_says_what_to_install(library, monkeypatch):
    monkeypatch.setattr("tts.kokoro.engine.find_spec", lambda _: None)
    with pytest.raises(VoiceError, match="japanese extra"):
        await Call(library).say("こんにちは。", "ja")


@pytest.mark.parametrize(
    ("draft", "cause"),
    [
        (partial(kokoro_draft, "A", {"af_hart": 1}), "af_hart: it should be a .bin file, or a Kokoro voice"),
        (partial(kokoro_draft, "A", {"af_heart": 0}), "greater than 0"),
        (partial(kokoro_draft, "A", {}), "blend"),
        (partial(kokoro_draft, "A", {"af_heart": 1}, "de"), "language: it should be one of en, es"),
        (partial(kokoro_draft, "A", {Path(__file__): 1}), "is not a voice file of Kokoro"),
    ],
)
async def test_a_faulty_blend_is_explained(library, draft, cause):
    with pytest.raises(VoiceError, match=cause):
        library.add(draft())


async def test_a_saved_voice_keeps_a_name_that_kokoro_also_has(library, tmp_path):
    saved = library.add(openai_draft("mine", "http://127.0.0.1:1/v1", "kokoro", "af_heart"))
    file = tmp_path / "voices" / saved.id / "voice.toml"
    file.write_text(file.read_text().replace('name = "mine"', 'name = "af_heart"'))
    assert library.info("af_heart").engine == "openai"
