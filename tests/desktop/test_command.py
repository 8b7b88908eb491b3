"""What the command does around the window, which here is only noted as opened."""

import asyncio
import importlib
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest
import uvicorn
from typer.testing import CliRunner

from tests.support import until
from tests.wiring import open_app
from voice_agent.cli import cli
from voice_agent.desktop.backend import OwnServer, ServerAddress, answers
from voice_agent.errors import VoiceAgentError
from voice_agent.server.api import create_api
from voice_agent.server.certificates import local_certificate
from voice_agent.server.run import bind
from voice_agent.transport.connections import ConnectionManager
from voice_agent.transport.ice import IceConfig

command = importlib.import_module("voice_agent.cli.desktop")
PATIENT = """
import signal, sys, time
from voice_agent.model_store import tether
signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
tether.attach()
print("up", flush=True)
while True:
    time.sleep(0.01)
"""


def desktop(data_dir, *flags):
    return CliRunner().invoke(cli, ["desktop", "--data-dir", str(data_dir), *map(str, flags)])


@pytest.fixture
def opened(monkeypatch):
    """The address and the server of its own that each window was given."""
    windows = []
    monkeypatch.setattr(command, "_require_desktop", lambda: None)
    monkeypatch.setattr(command, "_load_window", lambda: lambda _, *given: windows.append(given) or 0)
    return windows


@asynccontextmanager
async def serving(data_dir, token=None, **options):
    async with open_app(data_dir) as app:
        api = create_api(app, ConnectionManager(IceConfig(["127.0.0.1"])), token)
        server = uvicorn.Server(uvicorn.Config(api, log_config=None, lifespan="off", **options))
        with bind("127.0.0.1", 0) as listener:
            task = asyncio.create_task(server.serve([listener]))
            try:
                await until(lambda: server.started)
                yield listener.getsockname()[1]
            finally:
                server.should_exit = True
                await task


def test_without_the_extra_it_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "PySide6", None)
    error = desktop(tmp_path).exception
    assert isinstance(error, VoiceAgentError)
    assert "--extra desktop" in str(error)


async def test_it_joins_a_running_server_with_its_token_and_starts_none(tmp_path, opened):
    async with serving(tmp_path, "right") as port:
        refused = await asyncio.to_thread(desktop, tmp_path, "--port", port, "--token", "wrong")
        assert "VOICE_AGENT_TOKEN" in str(refused.exception)
        assert opened == []

        (tmp_path / "access.toml").write_text('version = 1\ntoken = "right"\n')
        joined = await asyncio.to_thread(desktop, tmp_path, "--port", port, "--persona", "barnaby")
        assert (joined.exit_code, opened) == (0, [(ServerAddress(f"http://127.0.0.1:{port}", "right"), None)])
        assert "no effect: --persona" in joined.stderr


async def test_it_does_not_join_another_accounts_server_unasked(tmp_path, opened, monkeypatch):
    monkeypatch.setattr("voice_agent.server.accounts._by_socket", lambda *_: False)
    async with serving(tmp_path) as port:
        refused = await asyncio.to_thread(desktop, tmp_path, "--port", port)
    assert ("Another account" in str(refused.exception), opened) == (True, [])


def test_its_own_server_is_asked_to_stop_and_not_killed(tmp_path, monkeypatch):
    (tmp_path / "patient.py").write_text(PATIENT)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    monkeypatch.setattr(subprocess.Popen, "terminate", subprocess.Popen.kill)  # as on Windows
    said = []
    server = OwnServer("patient", [], said.append)
    assert server.wait_until(lambda: said)
    server.stop()
    assert (server.running, server.reason) == (False, "It ended with the exit status 7.")


async def test_over_https_it_trusts_its_own_servers_certificate_alone(tmp_path):
    ours, other = (local_certificate(tmp_path / name, [], datetime.now(UTC)) for name in ("ours", "other"))
    async with serving(tmp_path, ssl_certfile=ours) as port:
        trusted = [ServerAddress(f"https://127.0.0.1:{port}", None, each) for each in (ours, other, tmp_path / "none")]
        assert await asyncio.to_thread(lambda: list(map(answers, trusted))) == [True, False, False]


def test_a_second_companion_is_refused(tmp_path, opened):
    with command._alone_in(tmp_path / "desktop"):
        assert "already" in str(desktop(tmp_path).exception)
