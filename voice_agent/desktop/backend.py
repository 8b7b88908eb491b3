"""The server behind the window: one that was running already, or one of our own that cannot outlive us."""

import os
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

import httpx

from voice_agent.errors import VoiceAgentError
from voice_agent.model_store import tether

_POLL_S = 0.1
_PROBE_S = 5
_STOP_S = 10


@dataclass(frozen=True)
class Address:
    origin: str
    token: str | None = field(default=None, repr=False)

    @property
    def link(self) -> str:
        return f"{self.origin}/?token={quote(self.token, safe='')}" if self.token else f"{self.origin}/"


def _get(address: Address, path: str, headers: dict[str, str]) -> httpx.Response:
    return httpx.get(address.origin + path, headers=headers, timeout=_PROBE_S, trust_env=False)


def answers(address: Address) -> bool:
    """Whether voice-agent is there, ready or not. No token is sent, as it may be another program."""
    try:
        health = _get(address, "/healthz", {}).json()
        return health["status"] in ("ready", "starting") and "progress" in health
    except (httpx.HTTPError, ValueError, TypeError, KeyError):
        return False


def require_entry(address: Address) -> None:
    try:
        status = _get(address, "/", {"Authorization": f"Bearer {address.token}"} if address.token else {}).status_code
    except httpx.HTTPError:
        return  # it has gone since, which the window will say
    if status in (401, 403):
        raise VoiceAgentError(
            f"The server at {address.origin} needs {'another' if address.token else 'its'} token. "
            "Give it in VOICE_AGENT_TOKEN or with --token.",
            "refused",
        )


class OwnServer:
    def __init__(self, module: str, arguments: Sequence[str], tell: Callable[[str], None]) -> None:
        """`module` runs the command whose `arguments` it is sent. They travel by pipe, since they may hold keys."""
        self._module, self._arguments, self._tell = module, list(arguments), tell
        self.start()

    def start(self) -> None:
        self.last_words = ""
        orders = {"arguments": self._arguments}
        self._child = tether.spawn(self._module, orders, stderr=subprocess.STDOUT, env=dict(os.environ))
        self._reader = threading.Thread(target=self._relay, args=[self._child], daemon=True)
        self._reader.start()

    @property
    def running(self) -> bool:
        if self._child.poll() is None:
            return True
        self._reader.join(_POLL_S)
        return False

    @property
    def reason(self) -> str:
        """Why it stopped. Only a failure's last line says that; after a kill, it is whatever was printed last."""
        code = self._child.returncode
        return self.last_words if code == 1 else f"It ended with the exit status {code}."

    def wait_until(self, holds: Callable[[], bool]) -> bool:
        """False if it stopped first."""
        while self.running:
            if holds():
                return True
            time.sleep(_POLL_S)
        return False

    def stop(self) -> None:
        self._child.terminate()
        try:
            self._child.wait(_STOP_S)
        except subprocess.TimeoutExpired:
            self._tell("The server did not stop by itself, and was killed.")
        finally:
            tether.kill(self._child)

    def _relay(self, child: "subprocess.Popen[bytes]") -> None:
        assert child.stdout
        for line in child.stdout:
            if text := line.decode(errors="replace").rstrip():
                self.last_words = text
                self._tell(text)
