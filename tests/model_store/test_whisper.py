import json

import numpy as np
import pytest
import soxr
from faster_whisper import WhisperModel
from piper import PiperVoice, SynthesisConfig

from tests.model_store.checkpoints import real, safetensors, whisper_config, whisper_tensors
from tests.support import MODELS_DIR
from voice_agent.model_store import ModelError, ModelStore


@pytest.fixture(scope="module")
def tiny():
    return real("whisper-tiny")


def runs(folder):
    model = WhisperModel(str(folder), cpu_threads=1, local_files_only=True)
    language, probability, _ = model.detect_language(np.zeros(16000, np.float32))
    return language in model.supported_languages and probability > 0


def test_real_whisper_hears_a_real_voice(tiny):
    voice = PiperVoice.load(real("en_US-kristin-medium"))
    (speech,) = voice.synthesize("The garden is full of flowers.", SynthesisConfig(noise_scale=0, noise_w_scale=0))
    audio = soxr.resample(speech.audio_float_array, speech.sample_rate, 16000)
    segments, info = WhisperModel(str(tiny)).transcribe(audio, beam_size=1, word_timestamps=True)
    words = [word for segment in segments for word in segment.words]
    assert info.language == "en"
    assert "garden is full of flowers" in "".join(word.word for word in words).lower()
    assert words[0].end < words[-1].start
    config = json.loads((tiny / "config.json").read_text())
    assert len(config["lang_ids"]) == 99
    assert config["suppress_ids"] and config["suppress_ids_begin"]


@pytest.mark.parametrize("name", ["tiny", "Whisper-Tiny", "openai/whisper-tiny"])
def test_spellings(tiny, name):
    assert ModelStore(MODELS_DIR).whisper(name) == tiny


def test_a_sharded_half_precision_checkpoint_with_no_tokenizer(tiny, store, hub):
    tensors = whisper_tensors()
    places = {name: "enc.safetensors" if ".encoder." in name else "dec.safetensors" for name in tensors}
    for shard in set(places.values()):
        hub.files[f"me/tuned/{shard}"] = safetensors({k: v for k, v in tensors.items() if places[k] == shard}, "F16")
    hub.files["me/tuned/model.safetensors.index.json"] = json.dumps({"weight_map": places}).encode()
    hub.files["me/tuned/config.json"] = whisper_config()
    hub.files["openai/whisper-tiny/tokenizer.json"] = (tiny / "tokenizer.json").read_bytes()
    assert runs(store.whisper("me/tuned"))
    assert store.installed("Me/Tuned")
    assert not list(store.directory.rglob("*.safetensors"))


def test_local_folders_and_a_ctranslate2_repository(tiny, store, hub, tmp_path, progress):
    checkpoint = tmp_path / "我的 whisper"
    checkpoint.mkdir()
    (checkpoint / "config.json").write_bytes(whisper_config())
    (checkpoint / "tokenizer.json").write_bytes((tiny / "tokenizer.json").read_bytes())
    (checkpoint / "model.safetensors").write_bytes(safetensors(whisper_tensors(), "BF16"))
    converted = store.whisper(str(checkpoint))
    progress.clear()
    assert store.whisper(str(checkpoint)) == converted
    assert store.whisper(str(converted)) == converted.resolve()
    assert (progress, hub.requests) == ([], [])

    for name in ("config.json", "model.bin", "vocabulary.json", "tokenizer.json"):
        hub.files[f"me/fast/{name}"] = (converted / name).read_bytes()
    assert runs(store.whisper("me/fast"))

    (checkpoint / "model.safetensors").write_bytes(b"not tensors at all")
    with pytest.raises(ModelError, match="damaged"):
        store.whisper(str(checkpoint))


def test_what_is_not_whisper(store, hub, tmp_path):
    hub.files["me/bert/config.json"] = b'{"model_type": "bert"}'
    for name, code in [("me/bert", "model_unsupported"), (str(tmp_path), "model_unsupported"), ("", "model_unknown")]:
        with pytest.raises(ModelError) as caught:
            store.whisper(name)
        assert caught.value.code == code
