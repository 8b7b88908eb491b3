"""The files here are stand-ins, laid out as Piper's source expects the real ones."""

import io
import json
import os
import subprocess
import sys
import tarfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from voice_agent.model_store import ModelError

VOICE = "zh_CN-chaowen-medium"
ONNX = f"rhasspy/piper-voices/zh/zh_CN/chaowen/medium/{VOICE}.onnx"
ARCHIVE = "datasets/rhasspy/piper-checkpoints/zh/zh_CN/_resources/g2pw.tar.gz"
# Any graph that loads will do: text with no polyphonic character never runs it.
GRAPH = Path(find_spec("faster_whisper").origin).parent / "assets" / "silero_vad_v6.onnx"
PHONEMIZE = """
import json, pathlib, socket, sys
def refuse(*args, **kwargs):
    raise SystemExit("Piper used the network")
socket.socket.connect = socket.getaddrinfo = refuse
from piper import PiperVoice
path = pathlib.Path(sys.argv[1])
print(json.dumps(PiperVoice.load(path, download_dir=path.parent).phonemize("你好")))
"""


@pytest.fixture(autouse=True)
def voice(hub):
    members = {
        "./g2pw.onnx": GRAPH.read_bytes(),
        "./config.py": b"model_source = 'bert-base-chinese'",
        "./POLYPHONIC_CHARS.txt": "行\tㄒㄧㄥ2\n行\tㄏㄤ2".encode(),
        "./MONOPHONIC_CHARS.txt": "你\tㄋㄧ3\n好\tㄏㄠ3".encode(),
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    config = {"phoneme_type": "pinyin", "num_symbols": 256, "num_speakers": 1, "phoneme_id_map": {}}
    config |= {"audio": {"sample_rate": 22050}, "espeak": {"voice": "zh"}}
    hub.files |= {
        ONNX: GRAPH.read_bytes(),
        f"{ONNX}.json": json.dumps(config).encode(),
        ARCHIVE: archive.getvalue(),
        "google-bert/bert-base-chinese/vocab.txt": "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n你\n好\n".encode(),
        "google-bert/bert-base-chinese/tokenizer_config.json": b'{"do_lower_case": false}',
    }


def test_piper_finds_all_it_needs_beside_the_voice_even_after_a_move(store, tmp_path):
    path = store.fetch(VOICE)
    moved = path.parent.rename(tmp_path / "moved") / path.name
    env = os.environ | {"HF_HOME": str(tmp_path / "empty cache")}
    output = subprocess.run([sys.executable, "-c", PHONEMIZE, moved], check=True, stdout=subprocess.PIPE, env=env)
    assert json.loads(output.stdout) == [["n", "i", "3", "h", "ao", "3"]]


def test_without_its_pronunciation_data_the_voice_is_not_downloaded(store, hub):
    hub.files[ARCHIVE] = 403
    with pytest.raises(ModelError, match="refused"):
        store.fetch(VOICE)
    assert hub.downloads(ONNX) == []
    assert not store.installed(VOICE)
