"""With the real Silero and Whisper."""

import asyncio
from copy import copy
from dataclasses import replace

import ctranslate2
import numpy as np
import pytest

from tests.speech import model, spoken, whisper
from tests.support import until
from voice_agent.asr import RATE, Abandonment
from voice_agent.asr.buffer import AudioBuffer
from voice_agent.asr.gpu_network import GpuNetwork
from voice_agent.asr.guards import bare
from voice_agent.asr.recognizer import Recognizer, speech_pieces
from voice_agent.asr.search import Hypothesis
from voice_agent.asr.vad import Silero, VoiceDetector
from voice_agent.asr.whisper import Whisper
from voice_agent.errors import VoiceAgentError

SENTENCE = "The weather is lovely this morning."
WHOLE = 1500  # positions in a window of 30 s


@pytest.fixture
def windows(monkeypatch):
    """How many positions the encoder is given in each run."""
    network, lengths = whisper()._network, []
    encode = network.encode

    def noting(*arguments):
        sound = encode(*arguments)
        lengths.append(len(sound.bias))
        return sound

    monkeypatch.setattr(network, "encode", noting)
    return lengths


@pytest.fixture
def steps(monkeypatch):
    network, taken = whisper()._network, []
    step = network.step
    monkeypatch.setattr(network, "step", lambda *arguments: taken.append(1) or step(*arguments))
    return taken


def alter_decoding(monkeypatch, *changes):
    decode, pending = whisper()._decode, list(changes)
    monkeypatch.setattr(whisper(), "_decode", lambda *a: replace(decode(*a), **(pending.pop(0) if pending else {})))


def test_auto_costs_one_pass_on_a_short_window(windows):
    heard = whisper().transcribe(spoken(SENTENCE, RATE), "auto")
    assert (bare(heard.text), heard.language) == (bare(SENTENCE), "en")
    assert len(windows) == 1
    assert windows[0] < WHOLE / 4


def test_doubtful_words_are_provisional_in_haste_and_a_beam_search_settles_them(monkeypatch):
    speech = spoken(SENTENCE, RATE)
    alter_decoding(monkeypatch, {"text": "The feather.", "weakest": 0.1})
    first, second = (whisper().transcribe(speech, "en", hasty=hasty) for hasty in (True, False))
    assert (first.provisional, second.provisional, bare(second.text)) == (True, False, bare(SENTENCE))


@pytest.mark.parametrize(
    ("draft", "most_steps"),
    [(SENTENCE, 1), ("The weather is love.", 5), ("The feather is lovely this morning.", 3), ("Nothing alike", 8)],
)
def test_a_draft_saves_steps_and_changes_no_word(steps, draft, most_steps):
    assert whisper().transcribe(spoken(SENTENCE, RATE), "en", hasty=True, draft=draft).text == SENTENCE
    assert len(steps) <= 1 + most_steps  # the first is for its impression of the sound


def test_a_pass_that_is_abandoned_stops_at_its_next_step(steps, monkeypatch):
    abandoned, step = Abandonment(), whisper()._network.step
    monkeypatch.setattr(whisper()._network, "step", lambda *arguments: abandoned.set() or step(*arguments))
    whisper().transcribe(spoken(SENTENCE, RATE), "en", abandoned=abandoned, hasty=True)
    assert len(steps) == 2  # its impression, and then the prompt


@pytest.mark.parametrize("hasty", [True, False])
def test_the_network_for_a_gpu_hears_the_same(hasty):
    """It runs on the CPU here, with the whole window."""
    other, folder = copy(whisper()), model("whisper-base")
    other._network = GpuNetwork(folder, "cpu")
    ours, theirs = (each.transcribe(spoken(SENTENCE, RATE), "auto", hasty=hasty) for each in (whisper(), other))
    assert (ours.text, ours.language) == (theirs.text, theirs.language) == (SENTENCE, "en")
    assert not hasty or ours.finality == pytest.approx(theirs.finality, abs=0.7)


def test_a_model_of_another_size_hears_too():
    assert bare(Whisper(model("whisper-tiny")).transcribe(spoken(SENTENCE, RATE), "auto").text) == bare(SENTENCE)


@pytest.mark.parametrize("kept", [0, 40, 5000])
def test_a_damaged_model_is_named(tmp_path, kept):
    with (model("whisper-base") / "model.bin").open("rb") as file:
        (tmp_path / "model.bin").write_bytes(file.read(kept))
    with pytest.raises(VoiceAgentError, match="does not load"):
        Whisper(tmp_path)


def test_a_whole_sentence_sounds_more_final_than_its_beginning():
    speech = spoken(SENTENCE, RATE)
    whole, half = (whisper().transcribe(part, "en", hasty=True) for part in (speech, speech[: len(speech) * 2 // 5]))
    assert whole.finality > 0 > half.finality


async def test_the_event_loop_runs_on_while_whisper_does(monkeypatch):
    began, go_on, recognizer = Abandonment(), Abandonment(), Recognizer()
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
    assert windows[1:] == [WHOLE]


def test_mandarin_comes_out_in_simplified_script(monkeypatch):
    tokens = whisper()._tokenizers["zh"].encode("今天天氣很好,我們出去吧?")
    monkeypatch.setattr(whisper()._network, "generate", lambda *_: Hypothesis(tokens))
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
    abandoned = Abandonment()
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
