"""The real Piper, judged by the real Whisper."""

import asyncio
import threading

import jiwer
import numpy as np
import pytest
import soxr

from tests.support import MODELS_DIR, unavailable
from tests.tts.listening import LONG, Call, loudness
from tts import VoiceError
from tts.audio import RATE, Audio
from tts.catalog import CatalogVoice, VoiceCatalog
from tts.clips import prepare_clip
from tts.piper_model import PiperModel
from tts.runtime import Inference
from voice_agent.errors import VoiceAgentError
from voice_agent.model_store import ModelStore
from voice_agent.voices.drafts import piper_draft
from voice_agent.voices.library import VoiceLibrary

VOICE = "en_US-kristin-medium"


def fetched(get):
    try:
        return get(ModelStore(MODELS_DIR))
    except VoiceAgentError as error:
        return unavailable(str(error))


@pytest.fixture(scope="module")
def model():
    return fetched(lambda store: store.fetch(VOICE))


@pytest.fixture(scope="module")
def transcribe():
    from faster_whisper import WhisperModel

    whisper = WhisperModel(str(fetched(lambda store: store.whisper("whisper-base"))), compute_type="int8")

    def words(samples):
        segments, _ = whisper.transcribe(soxr.resample(samples, RATE, 16_000), language="en", beam_size=1)
        return "".join(segment.text for segment in segments)

    return words


@pytest.fixture
async def library(tmp_path, model):
    catalog = VoiceCatalog({VOICE: CatalogVoice("piper", "en")}, lambda _: True, lambda _: model)
    library = VoiceLibrary(tmp_path / "voices", catalog, {})
    yield library
    await library.close()


def word_error(expected, heard):
    return jiwer.wer(*(jiwer.RemovePunctuation()(text.lower()) for text in (expected, heard)))


async def test_says_the_words_evenly_and_starts_at_once(library, transcribe):
    call = Call(library, VOICE)
    clauses = ["Good morning,", "the coffee costs $3.50 today.", "People here say 你好 hello. Then they go home!"]
    spoken = [await call.say(text, "en") for text in clauses]
    for samples in spoken:
        assert samples.dtype == np.float32
        assert loudness(samples) == pytest.approx(-20, abs=2)
        assert abs(samples[0]) < 0.002 < abs(samples[: RATE // 25]).max() <= abs(samples).max() < 1
    heard = transcribe(np.concatenate(spoken))
    assert word_error(" ".join(clauses).replace("你好", ""), heard) < 0.25, heard
    assert "3.50" in heard
    assert "chinese" not in heard.lower()


async def test_a_clip_of_long_speech_ends_between_sentences(library, transcribe):
    call = Call(library, VOICE)
    sentences = [
        "We walked along the river in the morning.",
        "My brother wanted to see the old market.",
        "It was closed, so we had some tea.",
        "After that we took the train back to the city.",
        "Everyone was happy to be home again.",
    ]
    clip = prepare_clip(Audio(np.concatenate([await call.say(text) for text in sentences]), RATE).wav())
    assert clip.cut
    assert 5 < clip.audio.seconds < 10
    heard = transcribe(clip.samples(RATE))
    stretches = [" ".join(sentences[first:last]) for last in range(6) for first in range(last)]
    assert min(word_error(stretch, heard) for stretch in stretches) < 0.2, heard


def test_brackets_are_not_phonemes_and_no_run_is_long(model):
    piper = PiperModel(model)
    assert piper.sentences("[[hello]]") == piper.sentences("hello")
    runs = piper.sentences("and on " * 200)
    assert len(runs) > 1
    assert max(map(len, runs)) <= 503


def test_the_pieces_join_into_what_the_whole_model_makes(model, monkeypatch):
    def pieces():
        piper = PiperModel(model)
        piper._voice.config.noise_scale = piper._voice.config.noise_w_scale = 0
        (ids,) = piper.sentences("The lighthouse keeper climbed the stairs at dusk.")
        return [audio.samples for audio in piper.synthesize(ids, 1, None, Inference("Piper"))]

    streamed = pieces()
    monkeypatch.setattr("tts.piper_model.split", lambda _: None)
    (whole,) = pieces()
    assert len(streamed[0]) < len(whole) / 5
    assert np.concatenate(streamed) == pytest.approx(whole, abs=1e-4)


@pytest.mark.parametrize(
    "text", ["The baker had never thought so.", "Out of the blue she rang me.", "We could have been there by now."]
)
def test_a_clause_that_is_begun_on_its_first_words_is_said_once_and_has_no_seam(model, transcribe, text):
    piper, run = PiperModel(model), Inference("Piper")
    piper._voice.config.noise_scale = piper._voice.config.noise_w_scale = 0
    (ids,) = piper.sentences(text)
    opening = piper.open(" ".join(text.split()[:3]), 1, None, run)
    first, rest, plain = (
        np.concatenate([audio.samples for audio in pieces])
        for pieces in (
            opening.pieces,
            piper.synthesize(ids, 1, None, run, opening),
            piper.synthesize(ids, 1, None, run),
        )
    )
    joined = np.concatenate([first, rest])
    assert len(first) > 0.1 * 22_050
    assert len(joined) == pytest.approx(len(plain), rel=0.12)
    bends = np.abs(np.diff(joined[len(first) - 200 : len(first) + 200], 2))
    assert bends[198:200].max() < bends.max()
    assert word_error(text, transcribe(soxr.resample(joined, 22_050, RATE))) < 0.2


async def test_cancelling_abandons_the_run(library, monkeypatch):
    began, cancelled, outcomes = threading.Event(), threading.Event(), []
    synthesize = PiperModel.synthesize

    def watched(*args):
        began.set()
        cancelled.wait()
        try:
            yield from synthesize(*args)
        except VoiceError:
            outcomes.append("abandoned")
            raise

    monkeypatch.setattr(PiperModel, "synthesize", watched)
    call = Call(library, VOICE)
    task = asyncio.create_task(call.say(LONG))
    await asyncio.to_thread(began.wait)
    task.cancel()
    await asyncio.wait([task])
    cancelled.set()
    assert len(await call.say("Hello.")) > 0
    assert (outcomes, call.codes) == (["abandoned"], [])


async def test_a_file_that_is_no_model_is_explained(library, model, tmp_path):
    (tmp_path / "mine.onnx").write_bytes(b"not a model")
    (tmp_path / "mine.onnx.json").write_bytes(model.with_name(model.name + ".json").read_bytes())
    library.add(piper_draft("Mine", tmp_path / "mine.onnx"))
    [check] = await library.check("Mine")
    assert (check.ok, check.code) == (False, "piper_failed")
    assert "model.onnx" in check.detail
