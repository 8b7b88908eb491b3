"""espeak ends the process when it cannot open its data, as under C:\\Users\\张三 on Windows."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tts import VoiceError
from tts.espeak_data import readable_folder

# The real espeak, which is given the path as Windows reads it: UTF-8 bytes, taken for the system's code page.
SPEAK = """
import pathlib, sys
from piper import espeakbridge
from tts import piper_model
initialize = espeakbridge.initialize
espeakbridge.initialize = lambda path: initialize(path.encode().decode("gbk", "replace"))
piper_model.ESPEAK_DATA_DIR = pathlib.Path(sys.argv[1])
print(ascii(piper_model.espeak_phonemes("hello", "en-us")), flush=True)
espeakbridge.initialize(sys.argv[1])
print("It lived without our help.")
"""


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "张三" / "espeak-ng-data"
    folder.mkdir(parents=True)
    (folder / "phontab").write_text("sounds")
    return folder


def test_espeak_speaks_from_a_path_that_it_cannot_open(tmp_path):
    from piper.phonemize_espeak import ESPEAK_DATA_DIR

    (tmp_path / "张三").mkdir()
    (data := tmp_path / "张三" / "espeak-ng-data").symlink_to(ESPEAK_DATA_DIR)
    ended = subprocess.run([sys.executable, "-c", SPEAK, data], capture_output=True, text=True, errors="replace")
    assert (ended.stdout.strip(), ended.returncode) == (ascii("həlˈoʊ"), 1), ended.stderr


def test_as_on_windows_it_is_copied_outside_the_users_folder(data, monkeypatch):
    def refuse(*_, **__):
        raise OSError("A required privilege is not held by the client")

    shared = tempfile.mkdtemp()
    monkeypatch.setattr(tempfile, "gettempdir", lambda: str(data.parent))
    monkeypatch.setattr(Path, "symlink_to", refuse)
    monkeypatch.setenv("PROGRAMDATA", shared)
    found = readable_folder(data)
    assert (str(found).isascii(), found.parents[1], (found / "phontab").read_text()) == (True, Path(shared), "sounds")
    shutil.rmtree(shared)


def test_with_nowhere_to_put_it_the_voice_fails_and_the_process_lives(data, monkeypatch):
    monkeypatch.setattr(tempfile, "gettempdir", lambda: str(data.parent))
    for name in ("PROGRAMDATA", "PUBLIC"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(VoiceError, match="Set TMPDIR"):
        readable_folder(data)
