"""The server behind the window: one that was running already, or one of our own that cannot outlive us."""

import contextlib
import os
import re
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote

import httpx

from voice_agent.errors import VoiceAgentError
from voice_agent.model_store import tether

_POLL_S = 0.1
_PROBE_S = 5
_STOP_S = 10


@dataclass(frozen=True)
class ServerAddress:
    origin: str
    token: str | None = field(default=None, repr=False)
    # With HTTPS, the PEM file of the one certificate to trust. The server's own is signed by no public authority.
    certificate: Path | None = None

    @property
    def link(self) -> str:
        return f"{self.origin}/?token={quote(self.token, safe='')}" if self.token else f"{self.origin}/"


def first_certificate(path: Path) -> str:
    """Empty if there is none. The rest of a chain are its authorities, which vouch for other servers too."""
    with contextlib.suppress(OSError):
        if found := re.search(f"{ssl.PEM_HEADER}.+?{ssl.PEM_FOOTER}", path.read_text(encoding="latin-1"), re.DOTALL):
            return found[0]
    return ""


def _get(address: ServerAddress, path: str, headers: dict[str, str]) -> httpx.Response:
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if address.certificate:
        trust.check_hostname = False  # a user's certificate is for a name, and we come by address
        trust.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        trust.load_verify_locations(cadata=ssl.PEM_cert_to_DER_cert(first_certificate(address.certificate)))
    return httpx.get(address.origin + path, headers=headers, timeout=_PROBE_S, trust_env=False, verify=trust)


def answers(address: ServerAddress) -> bool:
    """Whether voice-agent is there, ready or not. No token is sent, as it may be another program."""
    try:
        health = _get(address, "/healthz", {}).json()
        return health["status"] in ("ready", "starting", "failed") and "progress" in health
    except (httpx.HTTPError, ValueError, TypeError, KeyError):
        return False


def way_in(address: ServerAddress) -> ServerAddress:
    """The address, without its token if the server asks for none: there it would stay in the page's own address."""
    for token in dict.fromkeys([None, address.token]):
        try:
            answer = _get(address, "/api/settings", {"Authorization": f"Bearer {token}"} if token else {})
        except httpx.HTTPError:
            return address  # it has gone since, which the window will say
        if answer.status_code not in (401, 403):
            return replace(address, token=token)
    raise VoiceAgentError(
        f"The server at {address.origin} needs its owner's token. Give it in VOICE_AGENT_TOKEN or with --token.",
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
        tether.ask_to_stop(self._child)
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
