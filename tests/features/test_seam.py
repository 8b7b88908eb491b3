"""The core runs with any feature left out."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.wiring import open_app, open_http
from voice_agent import feature

# In a process of its own, since this one has imported the features for other tests.
CALL_WITHOUT_FEATURES = """
import asyncio, sys
from pathlib import Path

wanted = []

class NoFeatures:
    def find_spec(self, name, *_):
        if name.startswith("voice_agent.features"):
            wanted.append(name)  # noted, in case the importer swallows the error
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoFeatures())

from voice_agent import feature
feature.NAMES = ()

import voice_agent.cli
from tests.dialogue.phone import Phone
from tests.fakes.llm_server import FakeLlm
from tests.wiring import open_app, open_http

async def main():
    async with FakeLlm() as llm, open_app(Path(sys.argv[1]), llm_url=llm.url, llm_model="fake") as app:
        app.start_features()
        llm.replies = ["It was a quiet one."]
        phone = Phone(await app.conversation(), app.calls)
        phone.call.start(greet=False)
        await phone.say("What did you do today?")
        await phone.run_until("speaking")
        await phone.run_until("idle")
        assert phone.levels
        assert await phone.history() == [("user", "What did you do today?"), ("assistant", "It was a quiet one.")]
        await phone.call.close()
        async with open_http(app) as http:
            assert (await http.get("/api/personas")).status_code == 200
            assert (await http.get("/api/reminders")).status_code == 404

asyncio.run(main())
assert wanted == [], wanted
"""
ROUTES = {"economy": "/api/purse", "lists": "/api/lists", "reminders": "/api/reminders", "town": "/api/town"}
SKILLS = {"economy": "check_in", "lists": "lists", "reminders": "reminders", "town": "town"}


def python(*arguments):
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", *arguments], cwd=root, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_spoken_call_neither_needs_nor_imports_a_feature(tmp_path):
    python(CALL_WITHOUT_FEATURES, tmp_path)


def test_help_imports_no_more_of_a_feature_than_its_commands():
    program = "import atexit, sys, voice_agent.cli as cli; atexit.register(lambda: print(*sys.modules)); cli.main()"
    loaded = python(program, "--help").split()
    assert "town" in loaded  # the help lists it
    assert [name for name in loaded if name.startswith("voice_agent.features.town.")] == [
        "voice_agent.features.town.commands"
    ]
    assert not {"voice_agent.app", "voice_agent.features.economy", "sqlalchemy", "fastapi"} & set(loaded)


@pytest.mark.parametrize("names", [("reminders",), ("economy",), ("economy", "town"), feature.NAMES])
async def test_a_feature_brings_its_own_routes_and_skills_and_no_others(names, tmp_path, monkeypatch):
    monkeypatch.setattr(feature, "NAMES", names)
    async with open_app(tmp_path) as app, open_http(app) as http:
        for name, route in ROUTES.items():
            assert (await http.get(route)).status_code == (200 if name in names else 404)
            assert (app.skills.get(SKILLS[name]) is not None) == (name in names)
