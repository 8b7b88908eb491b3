"""The server's life: take the port, serve the page while the models load, and stop everything at the end."""

import asyncio
import ctypes
import errno
import gc
import importlib
import logging
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import uvicorn

from voice_agent.app import App
from voice_agent.data_dir import clear_leftovers
from voice_agent.errors import VoiceAgentError
from voice_agent.server.access import LocalKeys
from voice_agent.server.accounts import SocketPeer
from voice_agent.server.addresses import serves_tls
from voice_agent.server.api import create_api
from voice_agent.server.tls import Tls
from voice_agent.settings import Settings
from voice_agent.transport.aiortc_internals import report_unless_hung_up
from voice_agent.transport.connections import ConnectionManager
from voice_agent.transport.ice import IceConfig

log = logging.getLogger(__name__)

# How long a request under way, such as a streamed reply, may hold up the exit.
_GRACE_S = 2
# A WebSocket whose other end has vanished is noticed within twice this.
_PING_S = 10
MAX_FRAME_BYTES = 1_000_000
# Calls that end within this long of each other share one collection.
COLLECT_DELAY_S = 3.0
# Python's own figure. The command raised it for the start, but in a call each collection must be short.
_OBJECTS_PER_COLLECTION = 700
_ACCEPT_RETRY_S = 0.1
_BACKLOG = 2048


def bind(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server(
            (host, port), family=family, backlog=_BACKLOG, dualstack_ipv6=host == "::" and socket.has_dualstack_ipv6()
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = f"Port {port} is in use. Stop the program that has it, or choose another with --port."
        else:
            message = f"Cannot listen on {host}:{port}: {error.strerror}."
        raise VoiceAgentError(message, "port") from error


class _HttpServer(uvicorn.Server):
    """It accepts connections itself. On Windows, asyncio closes the listener when one is reset (cpython#93821)."""

    def __init__(self, config: uvicorn.Config, listener: socket.socket, keys: LocalKeys) -> None:
        super().__init__(config)
        self._listener, self._keys = listener, keys

    async def main_loop(self) -> None:
        self._listener.setblocking(False)
        with self._listener:
            async with asyncio.TaskGroup() as tasks:
                accepting = tasks.create_task(self._accept(tasks))
                await super().main_loop()
                accepting.cancel()

    async def _accept(self, tasks: asyncio.TaskGroup) -> None:
        while True:
            try:
                connection, address = await asyncio.get_running_loop().sock_accept(self._listener)
            except OSError as error:
                if error.errno in (errno.EMFILE, errno.ENFILE):
                    log.warning("Cannot accept a connection: %s.", error.strerror)
                await asyncio.sleep(_ACCEPT_RETRY_S)
            else:
                tasks.create_task(self._connect(connection, address))

    async def _connect(self, connection: socket.socket, address: Any) -> None:
        make: Callable[..., asyncio.Protocol] = self.config.http_protocol_class
        try:
            # Otherwise a body waits up to 40 ms for the client to acknowledge its headers.
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            state = {"peer": SocketPeer(address, connection.getsockname()), "keys": self._keys}
            protocol = partial(make, config=self.config, server_state=self.server_state, app_state=state)
            await asyncio.get_running_loop().connect_accepted_socket(protocol, connection)
        except OSError:  # it has hung up already
            connection.close()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn would raise the signal again as it stops, and so cut our own clean-up short."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.handle_exit)
        yield


def _tls(settings: Settings) -> Tls | None:
    if not (serves_tls(settings) or settings.tls_key):
        return None
    from voice_agent.server.certificates import server_context

    return Tls(partial(server_context, settings))


def _report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """On Windows, a failed accept is also reported by a task of asyncio's own."""
    with suppress(KeyError, AttributeError):
        if context["future"].get_coro().__name__ == "accept_coro":
            return
    report_unless_hung_up(loop, context)


async def serve(
    app: App, listener: socket.socket, token: str | None, on_ready: Callable[[], None], keys: LocalKeys | None = None
) -> None:
    """Until Ctrl+C, or until an engine fails to start."""
    settings, tls = app.settings, _tls(app.settings)
    connections = ConnectionManager(IceConfig(settings.ice_hosts, settings.ice_servers), settings.max_calls)
    api = create_api(app, connections, token, tls is not None)
    config = uvicorn.Config(
        api,
        http=tls.protocol if tls else "h11",  # type: ignore[arg-type]
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="websockets-sansio",
        ws_max_size=MAX_FRAME_BYTES,
        ws_per_message_deflate=False,
        ws_ping_interval=_PING_S,
        ws_ping_timeout=_PING_S,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_S,
    )
    keys = keys or LocalKeys()
    app.telemetry.token = token or keys.spare_token
    server = _HttpServer(config, listener, keys)
    asyncio.get_running_loop().set_exception_handler(_report)

    async def start() -> None:
        try:
            await app.start()
            on_ready()
        except Exception as error:
            await api.state.startup.fail(error)
            server.should_exit = True
            raise
        # The first turn to be counted would otherwise import this on the event loop.
        await asyncio.to_thread(importlib.import_module, "prometheus_client")
        await release_memory(connections.call_ended)

    starting = asyncio.create_task(start())
    beside = [starting, asyncio.create_task(clear_leftovers(settings.data_dir, settings.models_dir))]
    beside += [asyncio.create_task(tls.reload_periodically())] if tls else []
    try:
        await server.serve(sockets=[])
    finally:
        for task in beside:
            task.cancel()
        await asyncio.wait(beside)
        await connections.close()
    if not starting.cancelled():
        starting.result()


async def release_memory(call_ended: asyncio.Event) -> None:
    """Give memory back now that everything is loaded, and again after calls have ended.

    A call's buffers and codecs hang in reference cycles. They are large but few, so the collector, which counts
    objects, would leave those of a hundred calls lying.
    """
    # A full collection would otherwise walk all that is loaded, for as long as several packets of sound.
    gc.collect(1)
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    while True:
        await asyncio.to_thread(_return_free_pages)
        await call_ended.wait()
        await asyncio.sleep(COLLECT_DELAY_S)
        call_ended.clear()
        gc.collect()


def _return_free_pages() -> None:
    """glibc keeps what is freed in the middle of its heaps until it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
