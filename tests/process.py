"""The real server, as a process of its own."""

import asyncio
import io
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager, chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

import httpx
import pytest

from tests.support import MODELS_DIR, unavailable


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(**extra):
    """The developer's own settings stay out, and calls stay on loopback."""
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("VOICE_AGENT_", "GPTSOVITS_"))
    }
    return (
        inherited
        | {"LANGUAGE": "en", "VOICE_AGENT_ICE_HOSTS": "127.0.0.1", "VOICE_AGENT_MODELS_DIR": str(MODELS_DIR)}
        | extra
    )


def command(data_dir, *arguments, env=None):
    """Run `voice-agent` to its end."""
    return subprocess.run(
        [sys.executable, "-m", "voice_agent", *map(str, arguments)],
        env=environment(VOICE_AGENT_DATA_DIR=str(data_dir), **(env or {})),
        cwd=data_dir,
        capture_output=True,
        encoding="utf-8",
    )


def command_here(data_dir, *arguments):
    """As `command`, but in this process, which saves two seconds of imports. One may run at a time."""
    from voice_agent.cli import main

    with (
        patch.dict(os.environ, environment(VOICE_AGENT_DATA_DIR=str(data_dir)), clear=True),
        patch.object(sys, "argv", ["voice-agent", *map(str, arguments)]),
        chdir(data_dir),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return subprocess.CompletedProcess(arguments, ended.value.code or 0, out.getvalue(), err.getvalue())


class ServerProcess:
    """It keeps its port and its data across `stop` and `start`. `module` is the program that it runs."""

    def __init__(self, data_dir, *flags, env=None, module="voice_agent"):
        self._module = module
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.data_dir = data_dir
        self.process = None
        self._flags = ["--no-browser", "--port", self.port, "--data-dir", data_dir, *flags]
        self._env = environment(**(env or {}))
        self._log = None

    @property
    def output(self):
        self._log.seek(0)
        return self._log.read().decode()

    def start(self):
        self.data_dir.mkdir(parents=True, exist_ok=True)
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        arguments = [sys.executable, "-m", self._module, *map(str, self._flags)]
        self.process = subprocess.Popen(arguments, env=self._env, cwd=self.data_dir, stdout=self._log, stderr=self._log)
        with httpx.Client(trust_env=False, timeout=None) as http:
            while self.process.poll() is None:
                try:
                    if http.get(f"{self.url}/healthz").status_code == 200:
                        return self
                except httpx.TransportError:
                    pass
                time.sleep(0.05)
        if "HF_ENDPOINT" in self.output.strip().rpartition("\n")[2] and "Traceback" not in self.output:
            unavailable(self.output)
        raise AssertionError(f"The server did not start:\n{self.output}")

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()


@asynccontextmanager
async def running(server):
    """Starts and stops in a thread, because a fake that the server calls may live on this loop."""
    try:
        await asyncio.to_thread(server.start)
        yield server
    finally:
        await asyncio.to_thread(server.stop)
