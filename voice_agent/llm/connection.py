"""Kept-alive HTTP to one server, with failures put into our own terms.

This is plain httpx: the OpenAI SDK would add a second to every start, and its retries, timeouts and environment
variables would all have to be switched off.
"""

import asyncio
import importlib
import json
import ssl
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import httpx

from voice_agent.llm import errors
from voice_agent.llm.address import Address
from voice_agent.llm.config import Deadlines
from voice_agent.llm.errors import Complaint, LlmError
from voice_agent.llm.events import EventParser, StreamEvent, read_event

CONNECT_SECONDS = 5
# Longer than a pause in a conversation; httpx's own five seconds would cost most turns a new handshake.
KEEP_ALIVE_SECONDS = 300
# After the finish come the timings, and the end of the body, without which the connection cannot be used again.
TAIL_SECONDS = 0.5


class Rejected(Exception):
    def __init__(self, complaint: Complaint, retry_after: str | None = None) -> None:
        super().__init__(complaint.status)
        self.complaint = complaint
        self.retry_after = retry_after


class Connection:
    def __init__(self, address: Address, key: str | None) -> None:
        """Blocks while certificates load."""
        self.address = address
        self.key = (key or "").strip().removeprefix("Bearer ") or None
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise LlmError("The API key holds characters that no key has; paste it again (llm_api_key).", "llm_key")
        limits = httpx.Limits(keepalive_expiry=KEEP_ALIVE_SECONDS)
        try:
            verify = address.origin.startswith("https") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self._http = httpx.AsyncClient(
                headers={"Authorization": f"Bearer {self.key}"} if self.key else {},
                timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
                limits=limits,
                # Given a transport, httpx leaves the system's proxies out.
                transport=httpx.AsyncHTTPTransport(verify=verify, limits=limits) if address.local else None,
            )
        except (ImportError, ValueError, OSError) as error:
            raise LlmError(
                "The system's proxy or certificate settings cannot be used; check HTTPS_PROXY, ALL_PROXY and "
                "SSL_CERT_FILE.",
                "llm_unreachable",
            ) from error
        with suppress(ImportError):  # else the first request imports it on the event loop
            importlib.import_module("anyio._backends._asyncio")

    async def close(self) -> None:
        await self._http.aclose()

    async def call(self, url: str, body: dict[str, Any] | None, seconds: float) -> object:
        """GET, or POST `body`. Returns JSON, or text if the answer is not JSON."""
        with self._translated():
            async with asyncio.timeout(seconds):
                response = await self._http.request("GET" if body is None else "POST", url, json=body)
        return _accepted(response)

    async def events(self, url: str, body: dict[str, Any], deadlines: Deadlines) -> AsyncGenerator[StreamEvent, None]:
        """Ends only after an event with a `finish`. Time spent by the consumer does not count as a stall."""
        now = asyncio.get_running_loop().time
        deadline = now() + deadlines.first_token
        with self._translated():
            async with asyncio.timeout_at(deadline):
                response = await self._http.send(self._http.build_request("POST", url, json=body), stream=True)
        finished = False
        try:
            kind = response.headers.get("content-type", "")
            if not response.is_success or "application/json" in kind or "html" in kind:
                yield await self._whole(response, deadline)
                return
            parser, blocks, block = EventParser(), response.aiter_bytes(), None
            while block != b"":
                try:
                    with self._translated():
                        async with asyncio.timeout_at(deadline):
                            block = await anext(blocks, b"")
                except LlmError:
                    if finished:
                        return
                    raise
                for event in parser.feed(block or b"\n"):
                    if event.complaint:
                        raise Rejected(event.complaint)
                    yield event
                    if event.finish:
                        finished, deadline = True, now() + TAIL_SECONDS
                    elif event.text or event.reasoning or event.calls:
                        deadline = now() + deadlines.stall
                    elif event.reading:
                        deadline = now() + deadlines.first_token
            if not finished:
                raise errors.broke_off(self.address.label)
        finally:
            with suppress(httpx.HTTPError):
                await response.aclose()

    async def _whole(self, response: httpx.Response, deadline: float) -> StreamEvent:
        with self._translated():
            async with asyncio.timeout_at(deadline):
                await response.aread()
        answer = _accepted(response)
        event = read_event(answer)
        if event.complaint:
            raise Rejected(event.complaint)
        if not isinstance(answer, dict) or "choices" not in answer:
            raise Rejected(Complaint(404))
        return replace(event, finish=event.finish or "done")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        server = self.address.label
        if self._http.is_closed:
            raise errors.stopped()
        try:
            yield
        except TimeoutError:
            raise errors.too_slow(server) from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL, ssl.SSLError) as error:
            raise errors.unreachable(server, tls="SSL" in str(error)) from error
        except httpx.HTTPError as error:
            raise (errors.stopped() if self._http.is_closed else errors.broke_off(server)) from error


def _accepted(response: httpx.Response) -> object:
    try:
        answer = json.loads(response.text)
    except ValueError:
        answer = response.text
    if not response.is_success:
        raise Rejected(Complaint.parse(response.status_code, answer), response.headers.get("retry-after"))
    return answer
