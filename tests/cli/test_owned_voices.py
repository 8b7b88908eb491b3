"""`voices add` for a pack, a clip that is named after its words, and a blend."""

import json
import shutil

from tests.process import command_here
from tests.tts.packs import LINES, sound, write_pack

NOWHERE = "http://127.0.0.1:1"


def test_a_pack_a_named_clip_and_a_blend(tmp_path):
    def run(*arguments):
        return command_here(tmp_path, "voices", *arguments)

    archive = shutil.make_archive(tmp_path / "Snow v2", "zip", write_pack(tmp_path / "pack"))
    packed = run("add", archive, "--url", NOWHERE)
    assert dict(line.split(": ") for line in packed.stdout.splitlines()) == LINES, packed.stderr
    (tmp_path / "What a lovely day it is!.wav").write_bytes(sound())
    named = run("add", "Mia", "--url", NOWHERE, "--reference", "What a lovely day it is!.wav")
    assert named.stdout == "What a lovely day it is!\n"
    assert run("add", "Ada", "--kokoro", "ef_dora=0.7", "--kokoro", "bf_emma=0.3").returncode == 0
    assert "NAME=WEIGHT" in run("add", "Bo", "--kokoro", "ef_dora=most").stderr
    assert "no folder or archive" in run("add", "Bo", "--pack", "gone.zip").stderr
    own = [each for each in json.loads(run("list", "--json").stdout) if each["source"] == "folder"]
    assert [(each["name"], each["language"]) for each in own] == [("Ada", "es"), ("Mia", "en"), ("Snow v2", "zh")]
