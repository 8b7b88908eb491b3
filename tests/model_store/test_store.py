import asyncio
import errno
import json
import os
import random
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest

from tests.model_store.processes import gone
from tests.support import until
from voice_agent.model_store import ModelError, ModelStore, manifest
from voice_agent.model_store.errors import disk_error
from voice_agent.model_store.hub import Hub

VOICE = "en_US-kristin-medium"
ONNX = f"rhasspy/piper-voices/en/en_US/kristin/medium/{VOICE}.onnx"
WEIGHTS = random.Random(0).randbytes(300_000)
FETCH = f"""
import pathlib, sys
from voice_agent.model_store import ModelStore
ModelStore(pathlib.Path(sys.argv[1])).fetch("{VOICE}")
heavy = sorted({{"numpy", "huggingface_hub", "httpx", "httpx2", "ctranslate2"}} & sys.modules.keys())
sys.exit(str(heavy) if heavy else 0)
"""


@pytest.fixture(autouse=True)
def voice(hub):
    hub.files |= {ONNX: WEIGHTS, f"{ONNX}.json": b"{}"}


def failure(call, *args):
    with pytest.raises(ModelError) as caught:
        call(*args)
    assert "\n" not in str(caught.value)
    return caught.value


def test_a_model_is_fetched_once_in_silence_and_then_found_offline(store, hub, progress, capfd):
    assert not store.installed(VOICE)
    path = store.fetch(VOICE.upper())
    assert (path.read_bytes(), path.with_suffix(".onnx.json").read_bytes()) == (WEIGHTS, b"{}")
    assert [report.finished for report in progress] == [False] * (len(progress) - 1) + [True]
    assert progress[-1].done == progress[-1].total == len(WEIGHTS) + 2
    assert [report.done for report in progress] == sorted(report.done for report in progress)
    assert not any((store.directory / ".partial").iterdir())

    hub.requests.clear()
    subprocess.run([sys.executable, "-c", FETCH, store.directory], check=True)
    assert store.installed(VOICE)
    assert hub.requests == []
    assert capfd.readouterr() == ("", "")


def test_threads_and_processes_share_one_download(store, hub):
    other = subprocess.Popen([sys.executable, "-c", FETCH, store.directory])
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(store.fetch, [VOICE] * 3))) == 1
    assert other.wait() == 0
    assert hub.downloads(ONNX) == [0]


def test_a_damaged_model_is_fetched_again(store, hub):
    hub.files[f"{ONNX.rpartition('/')[0]}/MODEL_CARD"] = b"licence"
    path = store.fetch(VOICE)
    path.write_bytes(WEIGHTS[:-1])
    assert not store.installed(VOICE)
    assert store.fetch(VOICE).read_bytes() == WEIGHTS
    assert (path.parent / "MODEL_CARD").read_bytes() == b"licence"


@pytest.mark.parametrize("damage", ["deleted", "overwritten", "marker", "layout", "none but a new time"])
def test_damage_is_told_from_a_copy(tmp_path, damage):
    model, marker = tmp_path / "model.gguf", tmp_path / manifest.MARKER
    model.write_bytes(b"right")
    manifest.seal(tmp_path, model)
    os.utime(model, (1, 1))
    match damage:
        case "deleted":
            model.unlink()
        case "overwritten":
            model.write_bytes(b"wrong")
            os.utime(model, (2, 2))
        case "marker":
            marker.write_text("[]")
        case "layout":
            marker.write_text(json.dumps(json.loads(marker.read_text()) | {"layout": 0}))
    assert manifest.locate(tmp_path) == (model if damage.startswith("none") else None)


@pytest.mark.parametrize("honours_range", [True, False])
def test_a_broken_download_is_not_installed_and_resumes(store, hub, progress, honours_range):
    hub.cut_at[ONNX], hub.honours_range = 100_000, honours_range
    assert failure(store.fetch, VOICE).code == "model_broken"
    assert not store.installed(VOICE)
    assert progress[-1].finished
    hub.cut_at.clear()
    assert store.fetch(VOICE).read_bytes() == WEIGHTS
    assert hub.downloads(ONNX)[-1] == (100_000 if honours_range else 0)


def test_a_dropped_connection_is_resumed_within_one_download(hub, tmp_path):
    client = Hub(VOICE, tmp_path, lambda *_: hub.cut_at.clear())
    hub.cut_at[ONNX] = 100_000
    client.download({tmp_path / "file": client.require("rhasspy/piper-voices", ONNX.split("/", 2)[2])})
    assert (tmp_path / "file").read_bytes() == WEIGHTS
    assert hub.downloads(ONNX) == [0, 100_000]


@pytest.mark.parametrize("file", [ONNX, f"{ONNX}.json"])
def test_wrong_bytes_are_thrown_away(hub, tmp_path, file):
    client = Hub(VOICE, tmp_path, lambda *_: None)
    wanted = {tmp_path / "file": client.require("rhasspy/piper-voices", file.split("/", 2)[2])}
    hub.corrupt.add(file)
    assert "damaged" in str(failure(client.download, wanted))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("status", "code"), [(403, "model_refused"), (404, "model_refused"), (503, "model_offline")])
def test_a_refusal_comes_at_the_first_request(store, hub, status, code):
    hub.files[f"{ONNX}.json"] = status
    error = failure(store.fetch, VOICE)
    assert (error.code, len(hub.requests)) == (code, 1)
    assert "HF_ENDPOINT" in str(error)


def test_a_hub_that_cannot_be_reached(store, monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{unanswered.getsockname()[1]}")
        assert failure(store.fetch, VOICE).code == "model_offline"


def test_offline_mode_is_obeyed(store, hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "HF_HUB_OFFLINE" in str(failure(store.fetch, VOICE))
    assert hub.requests == []


def test_a_full_disk_is_seen_before_the_download(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=1000))
    client = Hub(VOICE, tmp_path, lambda *_: None)
    with pytest.raises(OSError) as caught:
        client.download({tmp_path / "file": client.require("rhasspy/piper-voices", ONNX.split("/", 2)[2])})
    assert hub.downloads(ONNX) == []
    assert disk_error(caught.value, VOICE, tmp_path).code == "model_disk_full"
    assert disk_error(OSError(errno.EACCES, "denied"), VOICE, tmp_path).code == "model_unwritable"


def test_a_models_folder_that_is_a_file(tmp_path):
    (tmp_path / "file").touch()
    assert failure(ModelStore(tmp_path / "file").fetch, VOICE).code == "model_unwritable"


def test_cancel_stops_a_stalled_download_those_waiting_for_it_and_later_ones(store, hub):
    hub.hold_at[ONNX] = 1000
    with ThreadPoolExecutor() as pool:
        fetches = [pool.submit(store.fetch, VOICE) for _ in range(2)]
        assert hub.holding.wait(60)
        store.cancel()
        assert [fetch.exception(30).code for fetch in fetches] == ["model_cancelled"] * 2
    assert failure(store.fetch, "whisper-tiny").code == "model_cancelled"
    assert not store.installed(VOICE)


def test_a_killed_program_leaves_no_process_lock_or_half_model(store, hub):
    hub.hold_at[ONNX] = 1000
    program = subprocess.Popen([sys.executable, "-c", FETCH, store.directory])
    assert hub.holding.wait(60)
    workers = psutil.Process(program.pid).children(recursive=True)
    program.kill()
    program.wait()
    assert workers
    asyncio.run(until(lambda: all(map(gone, workers)), patience=30))
    assert not store.installed(VOICE)
    hub.release.set()
    assert store.fetch(VOICE).read_bytes() == WEIGHTS


@pytest.mark.parametrize(("typed", "hint"), [("kristin", VOICE), ("wisper-base", "whisper-base"), ("", "models list")])
def test_an_unknown_name_gets_near_matches(store, typed, hint):
    error = failure(store.fetch, typed)
    assert error.code == "model_unknown"
    assert hint in str(error)
    assert not store.installed(typed)


def test_the_catalogue_is_complete(store):
    models = store.catalog()
    assert {model.kind for model in models} == {"asr", "llm", "tts", "voice", "embedder"}
    assert all(model.size > 0 and model.licence and model.languages for model in models)
    spoken = {model.languages for model in models if model.kind == "voice"}
    assert spoken == {(language,) for language in ("en", "zh", "es", "ja", "fr", "hi", "it", "pt")}
