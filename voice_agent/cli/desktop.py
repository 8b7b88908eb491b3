"""`voice-agent desktop`."""

import asyncio
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from voice_agent.cli.common import FLAGS, flag_of, tell, with_flags
from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from voice_agent.desktop.backend import OwnServer, ServerAddress
    from voice_agent.settings import Settings

# The flags that say where a server is, rather than how it should run.
_FINDING_FLAGS = {"host", "port", "token", "tls_cert", "data_dir"}


@with_flags(*FLAGS)
def desktop(context: typer.Context) -> None:
    """Put the companion on the desktop. It starts the server, or joins one that is running."""
    from voice_agent.configuration import Configuration
    from voice_agent.desktop.backend import OwnServer, answers, way_in

    _require_desktop()
    settings = Configuration(context.obj, os.environ).settings
    folder = settings.data_dir / "desktop"
    with ExitStack() as stack:
        stack.enter_context(_alone_in(folder))
        server = None
        if answers(address := _address(settings)):
            if not settings.token and not _is_ours(address):
                raise VoiceAgentError(
                    f"Another account runs the server at {address.origin}. Choose another port with --port, "
                    "or join it with its owner's token in VOICE_AGENT_TOKEN.",
                    "refused",
                )
            tell(f"Joining the server at {address.origin}.")
            if unused := [flag_of(name) for name in context.obj if name not in _FINDING_FLAGS]:
                tell(f"It keeps its own settings, so these have no effect: {' '.join(unused)}.")
        else:
            flags = [f"{flag_of(name)}={value}" for name, value in context.obj.items()]
            server = OwnServer("voice_agent.cli.tethered", ["serve", "--no-browser", *flags], tell)
            stack.callback(server.stop)
        show = _load_window()
        if server and not server.wait_until(lambda: answers(_address(settings))):
            raise typer.Exit(1)  # it has said why
        raise typer.Exit(show(folder, way_in(_address(settings)), server))


def _address(settings: "Settings") -> "ServerAddress":
    """Asked again once the server is up, since off loopback it makes its token and certificate as it starts."""
    from voice_agent.desktop.backend import ServerAddress
    from voice_agent.server import addresses, certificates

    origin = addresses.local_origin(settings)
    certificate = settings.tls_cert or settings.data_dir / certificates.FOLDER / "server.pem"
    token = settings.token or addresses.read_access_file(settings.data_dir).token
    return ServerAddress(origin, token, certificate if origin.startswith("https:") else None)


def _is_ours(address: "ServerAddress") -> bool:
    """Another account's server must get neither our stored token nor our microphone."""
    import httpx

    from voice_agent.server.accounts import SocketPeer

    if address.certificate:
        return True  # it has shown our own certificate
    with suppress(httpx.HTTPError, OSError), httpx.Client(trust_env=False) as http:
        stream = http.get(f"{address.origin}/healthz").extensions["network_stream"]
        return asyncio.run(SocketPeer(*map(stream.get_extra_info, ("server_addr", "client_addr"))).is_own_account())
    return False


def _require_desktop() -> None:
    if importlib.util.find_spec("PySide6") is None:
        raise VoiceAgentError(
            "The desktop companion needs Qt, a 260 MB download. In the project's folder, run "
            '`uv run --extra desktop voice-agent desktop`, or `pip install ".[desktop]"` first.\n'
            "Without it, run `voice-agent` and use the page's pop-out button."
        )
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise VoiceAgentError("There is no screen to show the companion on. Run `voice-agent serve` instead.")


def _load_window() -> Callable[[Path, "ServerAddress", "OwnServer | None"], int]:
    try:
        from voice_agent.desktop.run import show
    except ImportError as error:
        raise VoiceAgentError(f"Qt cannot be loaded: {error}. docs/desktop.md lists what it needs.") from error
    return show


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """A second window would take the call from the first, and both would write to one browser profile."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / "lock", timeout=0)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        folder.mkdir(exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise VoiceAgentError("The companion is on the desktop already.", "conflict") from error
    except OSError as error:
        raise VoiceAgentError(f"Cannot write in {folder}: {error.strerror}.", "storage") from error
    try:
        yield
    finally:
        lock.release()
