"""Kokoro's voices, and Piper's outside the catalogue."""

import pytest

from voice_agent.model_store import ModelError, manifest

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"


def test_a_kokoro_voice_comes_before_its_model_and_counts_only_with_it(hub, store):
    with pytest.raises(ModelError, match="refused to give af_heart"):
        store.fetch("af_heart")
    assert {name for _, name, _ in hub.requests} == {f"{KOKORO}/voices/af_heart.bin"}
    hub.files[f"{KOKORO}/voices/af_heart.bin"] = b"rows"
    with pytest.raises(ModelError, match="refused to give kokoro-82m"):
        store.fetch("af_heart")
    assert not store.installed("af_heart")
    (folder := store.directory / "kokoro-82m").mkdir()
    manifest.seal(folder, folder)
    assert (store.installed("af_heart"), store.fetch("af_heart").read_bytes()) == (True, b"rows")


def test_any_piper_voice_is_fetched_by_its_name(hub, store):
    file = "rhasspy/piper-voices/de/de_DE/eva_k/x_low/de_DE-eva_k-x_low.onnx"
    hub.files |= {file: b"weights", f"{file}.json": b"{}"}
    assert store.piper_voice("de_DE-eva_k-x_low").read_bytes() == b"weights"
    assert store.piper_voice("../eva") is None
