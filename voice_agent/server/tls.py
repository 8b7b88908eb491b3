"""HTTPS and plain HTTP on one port, told apart by a connection's first byte."""

import asyncio
import logging
import ssl
from asyncio.sslproto import SSLProtocol
from collections.abc import Callable
from typing import Any, cast

from uvicorn.protocols.http.h11_impl import H11Protocol

from voice_agent.errors import VoiceAgentError

log = logging.getLogger(__name__)

_HANDSHAKE = 0x16
# Browsers open spare connections and say nothing on them.
_FIRST_BYTE_S = 30
# How soon a renewed certificate, or a new address, is taken up.
REFRESH_S = 300


class Tls:
    def __init__(self, load: Callable[[], ssl.SSLContext]) -> None:
        self._load = load
        self._context = load()

    def protocol(self, **arguments: Any) -> asyncio.Protocol:
        """What uvicorn calls for each connection."""
        return _ProtocolSniffer(H11Protocol(**arguments), self._context, arguments["server_state"].connections)

    async def reload_periodically(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_S)
            try:
                self._context = await asyncio.to_thread(self._load)
            except VoiceAgentError as error:
                log.warning("%s The certificate that was loaded before is still in use.", error)


class _ProtocolSniffer(asyncio.Protocol):
    def __init__(self, http: asyncio.Protocol, context: ssl.SSLContext, connections: set[Any]) -> None:
        self._http = http
        self._context = context
        self._connections = connections  # uvicorn's, each of which it asks to `shutdown` as it stops

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._deadline = asyncio.get_running_loop().call_later(_FIRST_BYTE_S, transport.close)
        self._connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()

    def shutdown(self) -> None:
        self._transport.close()

    def data_received(self, data: bytes) -> None:
        self._stop_waiting()
        if data[0] != _HANDSHAKE:
            self._hand_to(self._http)
            self._http.data_received(data)
            return
        # `loop.start_tls` does the same, but cannot be given the bytes that have been read already.
        secure = SSLProtocol(asyncio.get_running_loop(), self._http, self._context, None, server_side=True)  # type: ignore[arg-type]
        self._hand_to(secure)
        secure.get_buffer(len(data))[: len(data)] = data
        secure.buffer_updated(len(data))

    def _stop_waiting(self) -> None:
        self._deadline.cancel()
        self._connections.discard(self)

    def _hand_to(self, protocol: asyncio.BaseProtocol) -> None:
        self._transport.set_protocol(protocol)
        protocol.connection_made(self._transport)
