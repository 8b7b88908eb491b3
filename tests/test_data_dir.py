import os
import time

import pytest

from voice_agent.configuration import Configuration
from voice_agent.data_dir import remove_abandoned_parts

posix = pytest.mark.skipif(os.name != "posix", reason="Windows has no such permissions.")


def make(path, hours_ago=0.0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o644)
    os.utime(path, (time.time() - hours_ago * 3600,) * 2)
    return path


def is_private(path):
    return not path.stat().st_mode & 0o077


@posix
def test_a_new_or_restored_data_directory_is_closed_to_other_accounts(tmp_path):
    make(tmp_path / "restored" / "voices" / "mine" / "clip.wav")
    (tmp_path / "restored").chmod(0o755)
    for folder in (tmp_path / "new" / "data", tmp_path / "restored"):
        Configuration({"data_dir": folder}, {}, tmp_path / ".env")
        assert is_private(folder)


@posix
def test_in_a_folder_with_other_uses_only_our_files_are_closed(tmp_path):
    folder, shared = tmp_path / "home", make(tmp_path / "shared" / "note").parent
    theirs, ours = make(folder / "index.html"), make(folder / "voice-agent.db-wal")
    (folder / "personas").symlink_to(shared)
    for each in (folder, shared, theirs, ours):
        each.chmod(0o755)
    Configuration({"data_dir": folder}, {}, tmp_path / ".env")
    assert list(map(is_private, (folder, theirs, shared, ours, folder / "voices"))) == [False] * 3 + [True] * 2


def test_abandoned_parts_go_and_those_in_use_stay(tmp_path):
    data, models = tmp_path / "data", tmp_path / "models"
    for path in (data / ".a.part", data / "personas/wren/.b.part", models / ".c.part", models / ".partial/old/d.part"):
        make(path, hours_ago=200)
    kept = {
        make(data / ".being-written.part"),
        make(data / "voices/users-own.part", hours_ago=200),
        make(models / ".partial/resumable/first.part", hours_ago=200),
        make(models / ".partial/resumable/second.part", hours_ago=5),
    }
    remove_abandoned_parts(data, models)
    assert set(tmp_path.rglob("*.part")) == kept
