"""The Python API, the systemd unit and the container's files."""

import asyncio
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import aclosing
from pathlib import Path

import pytest

from tests.fakes.llm_server import FakeLlm
from tests.process import command_here, environment
from tests.support import MODELS_DIR
from tests.wiring import open_app
from voice_agent import Companion, VoiceAgentError

MANUAL = (Path(__file__).parents[1] / "docs" / "service.md").read_text("utf-8")


async def history(data_dir, user=None):
    async with open_app(data_dir) as app:
        return [message.text for message in await (await app.conversation(user)).log.latest(10)]


async def test_the_manuals_example_holds_a_conversation(tmp_path):
    [example] = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    assert len(list(filter(None, example.splitlines()))) <= 10
    async with FakeLlm(replies=["A fine name.", ["Walk ", "the pier."]]) as llm:
        given = {"DATA_DIR": str(tmp_path), "LLM_URL": llm.url, "EMBEDDINGS": "off", "TOWN": "off"}
        env = environment(**{f"VOICE_AGENT_{name}": value for name, value in given.items()})
        ran = await asyncio.to_thread(
            subprocess.run, [sys.executable, "-c", example], env=env, cwd=tmp_path, capture_output=True, text=True
        )
    assert (ran.returncode, ran.stdout.strip(), ran.stderr) == (0, "A fine name.\nWalk the pier.", "")
    assert (await history(tmp_path))[::2] == ["My dog is called Biscuit.", "What should we do today?"]


async def test_skills_users_and_failures_are_those_of_the_server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = {"data_dir": tmp_path, "models_dir": MODELS_DIR, "persona": "wren", "town": "off"}
    async with FakeLlm(replies=[["The tide is in. ", "The gulls are out. ", "That is all."]]) as llm:
        async with Companion(llm_url=llm.url, **settings) as companion:
            assert "milk" in await companion.reply("Add milk to my shopping list.")
            async with aclosing(companion.stream("Any news?", user="Ann")) as stream:
                first = await anext(stream)
            for message, persona in ((" ", None), ("x" * 4001, None), ("Hi", "nobody")):
                with pytest.raises(VoiceAgentError, match=r"4,000|nobody"):
                    await companion.reply(message, persona=persona)
        with pytest.raises(VoiceAgentError, match="async with"):
            await companion.reply("Hi")
    assert "That is all" not in first
    assert [text.strip() for text in await history(tmp_path, "Ann")] == ["Any news?", first.strip()]
    with pytest.raises(VoiceAgentError, match="patiense"):
        await Companion(patiense=2, **settings).__aenter__()


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's.")
def test_the_unit_keeps_flags_whole_and_secrets_out(tmp_path):
    (folder := tmp_path / "my 100% data").mkdir()
    printed = command_here(folder, "service", "--user-name", 'Ada "$HOME" L', "--port", 8123)
    [start] = re.findall("^ExecStart=(.+)", printed.stdout, re.MULTILINE)
    words = [word.replace("%%", "%").replace("$$", "$") for word in shlex.split(start)]
    assert {sys.executable, '--user-name=Ada "$HOME" L', "--port=8123", f"--data-dir={folder}"} <= set(words)
    assert "Environment=VOICE_AGENT_ICE_HOSTS=127.0.0.1\n" in printed.stdout
    if shutil.which("systemd-analyze"):
        (unit := tmp_path / "voice-agent.service").write_text(printed.stdout)
        checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
        assert (checked.returncode, "voice-agent.service" in checked.stderr) == (0, False)

    refused = command_here(folder, "service", "--token", "sesame")
    assert (refused.returncode, refused.stdout, "config.toml" in refused.stderr) == (1, "", True)
