import json
import socket
import threading

import gguf
import pytest

from tests.model_store.checkpoints import smollm_files
from voice_agent.model_store import ChatModel, ModelError, default_chat, machine

SMALL = "Qwen/Qwen2.5-0.5B-Instruct-GGUF/qwen2.5-0.5b-instruct-q4_k_m.gguf"
LARGE = "Qwen/Qwen2.5-1.5B-Instruct-GGUF/qwen2.5-1.5b-instruct-q4_k_m.gguf"
SLOW, FAST = 20, 50
measure = machine.measure


@pytest.fixture(autouse=True)
def speeds(hub, monkeypatch):
    """What the next measurements will find. One too many is an error."""
    for size in ("135M", "360M", "1.7B"):
        hub.files |= {f"HuggingFaceTB/SmolLM2-{size}-Instruct/{name}": data for name, data in smollm_files().items()}
    speeds = [SLOW]
    monkeypatch.setattr(machine, "measure", lambda: machine.MachineSpeed(speeds.pop(0), []))
    monkeypatch.setattr(machine, "usable_memory", lambda: 8 * 2**30)
    monkeypatch.setattr(default_chat, "GLANCE_SECONDS", 60)
    return speeds


def a_day_passes(directory):
    record = directory / ".speed.json"
    kept = json.loads(record.read_text())
    record.write_text(json.dumps(kept | {"time": kept["time"] - machine.DAY_SECONDS}))


def test_the_real_measurement_needs_no_model(hub):
    assert 0 < measure().tokens_per_second < float("inf")
    assert hub.requests == []


@pytest.mark.parametrize(
    ("speed", "gib", "name"), [(SLOW, 8, "qwen2.5-0.5b"), (FAST, 4, "qwen2.5-0.5b"), (FAST, 8, "qwen2.5-1.5b")]
)
def test_the_default_suits_the_speed_and_memory_and_stays(store, hub, speeds, monkeypatch, speed, gib, name):
    speeds[:] = [speed]
    monkeypatch.setattr(machine, "usable_memory", lambda: gib * 2**30)
    hub.files |= {SMALL: b"GGUF", LARGE: b"GGUF"}
    chosen = store.chat_model(None)
    assert (chosen.name, chosen.notice, chosen.path.read_bytes()) == (name, None, b"GGUF")
    hub.requests.clear()
    assert store.chat_model(None) == chosen
    assert hub.requests == []


def test_one_slow_moment_does_not_decide_for_ever(store, hub, speeds):
    speeds[:] = [SLOW, FAST]
    hub.files |= {SMALL: b"GGUF", LARGE: b"GGUF"}
    assert store.chat_model(None).name == "qwen2.5-0.5b"
    for _ in range(2):
        a_day_passes(store.directory)
        assert store.chat_model(None).name == "qwen2.5-1.5b"


def test_a_slow_computer_is_measured_on_three_days_and_again_when_it_changes(tmp_path, speeds, monkeypatch):
    speeds[:] = [SLOW, SLOW, SLOW, FAST]
    for _ in range(5):
        assert not machine.suits_large_model(tmp_path / ".speed.json")
        a_day_passes(tmp_path)
    monkeypatch.setattr(machine, "usable_memory", lambda: 16 * 2**30)
    assert machine.suits_large_model(tmp_path / ".speed.json")


@pytest.mark.parametrize("content", ["", "[]", '{"machine": 1}'])
def test_a_damaged_record_is_measured_again(tmp_path, speeds, content):
    speeds[:] = [FAST]
    (tmp_path / "record").write_text(content)
    assert machine.suits_large_model(tmp_path / "record")


def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    unlimited = machine.usable_cores()
    for quota, cores in (("max", unlimited), ("50000", 1)):
        (tmp_path / "cpu.max").write_text(f"{quota} 100000\n")
        assert machine.usable_cores() == cores


def test_a_qwen_that_is_already_there_is_used_unmeasured(store, hub, speeds):
    speeds.clear()
    hub.files[SMALL] = b"GGUF"
    path = store.fetch("qwen2.5-0.5b")
    assert store.chat_model(None) == ChatModel(path, "qwen2.5-0.5b", None)


@pytest.mark.parametrize(
    ("speed", "file", "name", "kinds"),
    [(SLOW, SMALL, "smollm2-360m", {"Q8_0", "F32"}), (FAST, LARGE, "smollm2-1.7b", {"Q4_0", "Q8_0", "F32"})],
)
def test_a_refusal_falls_back_until_a_later_start_gets_qwen(store, hub, progress, speeds, speed, file, name, kinds):
    speeds[:] = [speed]
    hub.files[file] = 403
    chosen = store.chat_model(None)
    assert chosen.name == name
    assert "refused" in chosen.notice
    assert [report.stage for report in progress if report.finished] == ["download", "convert"]
    assert not list(store.directory.rglob("*.safetensors"))
    reader = gguf.GGUFReader(chosen.path)
    assert reader.fields["tokenizer.chat_template"].contents() == "{{ messages }}"
    assert {tensor.tensor_type.name for tensor in reader.tensors} == kinds

    hub.requests.clear()
    assert store.chat_model(None) == chosen
    assert store.chat_model(name).notice is None
    assert hub.requests == [("HEAD", file, 0)]

    hub.files[file] = b"GGUF"
    better = store.chat_model(None)
    assert (better.path.name, better.notice) == (file.rpartition("/")[2], None)


def test_a_silent_hub_does_not_hold_up_a_start_and_offline_mode_asks_nothing(store, hub, monkeypatch):
    stand_in = store.chat_model(None)
    with socket.create_server(("127.0.0.1", 0)) as silent, monkeypatch.context() as patch:
        patch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        patch.setattr(default_chat, "GLANCE_SECONDS", 0.01)
        assert store.chat_model(None) == stand_in
        assert "hub-glance" in [thread.name for thread in threading.enumerate()]
    hub.requests.clear()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert store.chat_model(None) == stand_in
    assert hub.requests == []


def test_a_passing_fault_does_not_settle_for_the_fallback(store, hub):
    hub.files[SMALL] = 503
    with pytest.raises(ModelError, match="Try later"):
        store.chat_model(None)


def test_the_tiny_model_serves_only_until_a_better_one_can_be_had(store, hub):
    store.fetch("smollm2-135m")
    hub.files[SMALL] = 503
    assert "smollm2-135m" in store.chat_model(None).notice
    hub.files[SMALL] = 403
    assert store.chat_model(None).name == "smollm2-360m"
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
