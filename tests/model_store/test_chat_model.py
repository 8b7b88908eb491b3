import gguf
import pytest

from tests.model_store.checkpoints import smollm_files
from voice_agent.model_store import ChatModel, ModelError

SMALL = "Qwen/Qwen2.5-0.5B-Instruct-GGUF/qwen2.5-0.5b-instruct-q4_k_m.gguf"
LARGE = "Qwen/Qwen2.5-1.5B-Instruct-GGUF/qwen2.5-1.5b-instruct-q4_k_m.gguf"


@pytest.fixture(autouse=True)
def two_cores(hub, monkeypatch):
    hub.files |= {f"HuggingFaceTB/SmolLM2-135M-Instruct/{name}": data for name, data in smollm_files().items()}
    monkeypatch.setattr("voice_agent.model_store.store.usable_cores", lambda: 2)


@pytest.mark.parametrize(("cores", "name"), [(4, "qwen2.5-0.5b"), (5, "qwen2.5-1.5b")])
def test_the_default_suits_the_cores(store, hub, monkeypatch, cores, name):
    monkeypatch.setattr("voice_agent.model_store.store.usable_cores", lambda: cores)
    hub.files |= {SMALL: b"GGUF", LARGE: b"GGUF"}
    chosen = store.chat_model(None)
    assert (chosen.name, chosen.notice, chosen.path.read_bytes()) == (name, None, b"GGUF")


def test_a_refusal_falls_back_until_the_better_model_is_pulled(store, hub, progress):
    hub.files[SMALL] = 403
    chosen = store.chat_model(None)
    assert chosen.name == "smollm2-135m"
    assert "refused" in chosen.notice
    assert [report.stage for report in progress if report.finished] == ["download", "convert"]
    assert not list(store.directory.rglob("*.safetensors"))
    reader = gguf.GGUFReader(chosen.path)
    assert reader.fields["tokenizer.chat_template"].contents() == "{{ messages }}"
    assert {tensor.tensor_type.name for tensor in reader.tensors} == {"Q8_0", "F32"}

    hub.files[SMALL] = b"GGUF"
    hub.requests.clear()
    assert "models pull qwen2.5-0.5b" in store.chat_model(None).notice
    assert store.chat_model("smollm2-135m").notice is None
    assert hub.requests == []

    better = store.fetch("qwen2.5-0.5b")
    assert store.chat_model(None) == ChatModel(better, "qwen2.5-0.5b", None)


def test_a_passing_fault_does_not_settle_for_the_fallback(store, hub):
    hub.files[SMALL] = 503
    with pytest.raises(ModelError, match="Try later"):
        store.chat_model(None)


def test_having_the_fallback_does_not_keep_the_better_model_away(store, hub):
    store.fetch("smollm2-135m")
    hub.files[SMALL] = 503
    assert "could not be fetched" in store.chat_model(None).notice
    hub.files[SMALL] = b"GGUF"
    assert store.chat_model(None).name == "qwen2.5-0.5b"


def test_a_local_file(store, tmp_path):
    path = tmp_path / "mine.gguf"
    with pytest.raises(ModelError, match="Cannot read"):
        store.chat_model(str(path))
    path.write_bytes(b"<html>")
    with pytest.raises(ModelError, match="not a GGUF"):
        store.chat_model(str(path))
    path.write_bytes(b"GGUF")
    assert store.chat_model(str(path)) == ChatModel(path.resolve(), "mine", None)


def test_a_model_of_another_kind_is_no_chat_model(store):
    with pytest.raises(ModelError, match="no chat model named 'whisper-base'"):
        store.chat_model("whisper-base")
