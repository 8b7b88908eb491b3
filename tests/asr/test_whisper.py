"""With the real Silero and Whisper."""

import asyncio
import threading
from dataclasses import replace

import ctranslate2
import numpy as np
import pytest

from tests.speech import model, spoken, whisper
from tests.support import until
from voice_agent.asr import RATE
from voice_agent.asr.buffer import AudioBuffer
from voice_agent.asr.guards import bare, first_round
from voice_agent.asr.recognizer import Recognizer, speech_pieces
from voice_agent.asr.vad import Silero, VoiceDetector
from voice_agent.asr.whisper import WINDOW_FRAMES, Whisper

SENTENCE = "The weather is lovely this morning."


@pytest.fixture
def windows(monkeypatch):
    """The length of each window that the encoder is given."""
    engine, lengths = whisper()._model, []
    encode = engine.encode
    monkeypatch.setattr(engine, "encode", lambda mel: lengths.append(mel.shape[1]) or encode(mel))
    return lengths


def alter_decoding(monkeypatch, *changes):
    decode, pending = whisper()._decode, list(changes)
    monkeypatch.setattr(whisper(), "_decode", lambda *a: replace(decode(*a), **(pending.pop(0) if pending else {})))


def test_auto_costs_one_pass_on_a_short_window(windows):
    heard = whisper().transcribe(spoken(SENTENCE, RATE), "auto")
    assert (bare(heard.text), heard.language) == (bare(SENTENCE), "en")
    assert len(windows) == 1
    assert windows[0] < WINDOW_FRAMES / 2


def test_haste_encodes_little_and_a_second_opinion_encodes_nothing(windows, monkeypatch):
    speech = spoken(SENTENCE, RATE)
    alter_decoding(monkeypatch, {"text": "The feather.", "weakest": 0.1})
    first = whisper().transcribe(speech, "en", hasty=True)
    second = whisper().transcribe(speech, "en", doubted=first)
    assert (first.provisional, second.provisional, bare(second.text)) == (True, False, bare(SENTENCE))
    assert windows == [pytest.approx(len(speech) / 160 + 150, abs=5)]


def test_a_whole_sentence_sounds_more_final_than_its_beginning():
    speech = spoken(SENTENCE, RATE)
    whole, half = (whisper().transcribe(part, "en", hasty=True) for part in (speech, speech[: len(speech) * 2 // 5]))
    assert whole.finality > 0 > half.finality


async def test_the_event_loop_runs_on_while_whisper_does(monkeypatch):
    began, go_on, recognizer = threading.Event(), threading.Event(), Recognizer()
    decode = whisper()._decode
    monkeypatch.setattr("voice_agent.asr.recognizer.Whisper", lambda _: whisper())
    monkeypatch.setattr(whisper(), "_decode", lambda *a: (began.set(), go_on.wait(30)) == (None, True) and decode(*a))
    await recognizer.load(model("whisper-base"))
    heard = asyncio.create_task(recognizer.transcribe(spoken(SENTENCE, RATE), "en", (), 1.0))
    await until(began.is_set)
    go_on.set()
    assert bare((await heard).text) == bare(SENTENCE)
    await recognizer.close()


def test_a_loop_is_decoded_again_on_the_full_window(windows, monkeypatch):
    alter_decoding(monkeypatch, {"text": "the weather " * 20, "looping": True})
    assert bare(whisper().transcribe(spoken(SENTENCE, RATE), "en").text) == bare(SENTENCE)
    assert windows[1:] == [WINDOW_FRAMES]


def test_a_sentence_that_is_only_begun_again_is_taken_in_haste_and_checked_on_more_silence(windows, monkeypatch):
    speech = spoken(SENTENCE, RATE)
    alter_decoding(monkeypatch, {"looping": True, "restarted": True})
    first = whisper().transcribe(speech, "en", hasty=True)
    second = whisper().transcribe(speech, "en", doubted=first)
    assert (first.provisional, bare(first.text), bare(second.text)) == (True, bare(SENTENCE), bare(SENTENCE))
    assert windows[0] < windows[1] < WINDOW_FRAMES / 2


@pytest.mark.parametrize(
    ("tokens", "length"),
    [([1, 2, 3, 4, 5] * 2 + [1, 2], 5), ([1, 2, 3, 4, 5, 1, 2], None), ([9, *[1, 2, 3, 4] * 3], None)],
)
def test_only_a_loop_from_the_start_has_a_first_round(tokens, length):
    assert first_round(tokens) == length


def test_mandarin_comes_out_in_simplified_script(monkeypatch):
    alter_decoding(
        monkeypatch, {"text": "今天天氣很好,我們出去吧?", "log_probability": -0.2, "no_speech": 0, "looping": False}
    )
    assert whisper().transcribe(spoken("Hello.", RATE), "zh").text == "今天天气很好，我们出去吧？"


def test_expected_names_are_spelled_as_given():
    speech = spoken("Hello Kaitlin, how are you?", RATE)
    assert "Kaytlynn" in whisper().transcribe(speech, "en", ["Kaytlynn"]).text


def test_a_prompt_that_is_read_out_is_not_believed(monkeypatch):
    alter_decoding(monkeypatch, {"text": "Wren, are you there?"})
    assert bare(whisper().transcribe(spoken(SENTENCE, RATE), "en", ["Wren, are you there?"]).text) == bare(SENTENCE)
    said = whisper().transcribe(spoken("Wren, are you there?", RATE), "en", ["Wren, are you there?"]).text
    assert bare(said) == "wrenareyouthere"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_noise_gives_no_words(language):
    noise = np.random.default_rng(0).normal(0, 0.05, RATE).astype(np.float32)
    assert whisper().transcribe(noise, language, voice=0.6).text == ""


def test_abandoned_work_is_not_decoded():
    abandoned = threading.Event()
    abandoned.set()
    assert whisper().transcribe(spoken(SENTENCE, RATE), "en", abandoned=abandoned).text == ""


@pytest.mark.skipif(ctranslate2.get_cuda_device_count() > 0, reason="this machine has a GPU, which may well work")
def test_a_gpu_that_does_not_work_falls_back_to_the_cpu(monkeypatch, caplog):
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    assert Whisper(model("whisper-base")).device == "cpu"
    assert "cannot use the GPU" in caplog.text


def test_the_detector_finds_speech_however_the_sound_is_split():
    silero, sound = Silero(), np.concatenate([np.zeros(RATE, np.float32), spoken(SENTENCE, RATE)])
    whole = VoiceDetector(silero).feed(sound)
    detector = VoiceDetector(silero)
    assert [p for start in range(0, len(sound), 320) for p in detector.feed(sound[start : start + 320])] == whole
    assert max(whole[:30]) < 0.1
    assert np.median(whole[35:]) > 0.9


def test_a_long_recording_is_cut_to_fit_without_losing_sound():
    speech = np.tile(spoken(SENTENCE, RATE), 25)
    sound = np.concatenate([np.zeros(5 * RATE, np.float32), speech])
    lengths = [len(piece) for piece, _ in speech_pieces(sound, VoiceDetector(Silero()))]
    assert max(lengths) < 21 * RATE
    assert sum(lengths) == pytest.approx(len(speech), abs=RATE / 2)


def test_the_tape_wraps():
    buffer = AudioBuffer()
    for second in range(40):
        buffer.append(np.full(RATE, second, np.float32))
    assert buffer.between(31 * RATE, 34 * RATE)[::RATE].tolist() == [31, 32, 33]
