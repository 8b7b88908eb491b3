"""The SDK's client for one chat server, with our deadlines, and with failures put into our own terms."""

import asyncio
import ssl
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import httpx2

from tts.address import Address
from voice_agent import openai_client
from voice_agent.llm import errors
from voice_agent.llm.config import Deadlines
from voice_agent.llm.errors import Complaint, LlmError
from voice_agent.llm.events import EventParser, StreamEvent, read_event
from voice_agent.llm.tools import whole_characters

CONNECT_SECONDS = 5
# After the finish come the timings, and the end of the body, without which the connection cannot be used again.
TAIL_SECONDS = 0.5


class Rejected(Exception):
    def __init__(self, complaint: Complaint, retry_after: str | None = None) -> None:
        super().__init__(complaint.status)
        self.complaint = complaint
        self.retry_after = retry_after


class Connection:
    def __init__(self, address: Address, key: str | None, keep_alive: float = openai_client.KEEP_ALIVE_SECONDS) -> None:
        """Blocks while the SDK and certificates load."""
        self.address = address
        self.key = (key or "").strip().removeprefix("Bearer ") or None
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise LlmError("The API key holds characters that no key has; paste it again (llm_api_key).", "llm_key")
        try:
            self._client = openai_client.connect(address, self.key, keep_alive, connect_seconds=CONNECT_SECONDS)
        except openai_client.BAD_SYSTEM_SETTINGS as error:
            raise LlmError(
                "The system's proxy or certificate settings cannot be used; check HTTPS_PROXY, ALL_PROXY and "
                "SSL_CERT_FILE.",
                "llm_unreachable",
            ) from error

    async def close(self) -> None:
        await self._client.close()

    async def call(self, url: str, body: dict[str, Any] | None, seconds: float) -> object:
        """GET, or POST `body`. Returns JSON, or text if the answer is not JSON."""
        with self._translated():
            async with asyncio.timeout(seconds):
                return await openai_client.read_whole(await self._send(url, body))

    async def events(self, url: str, body: dict[str, Any], deadlines: Deadlines) -> AsyncGenerator[StreamEvent, None]:
        """Ends only after an event with a `finish`. Time spent by the consumer does not count as a stall."""
        now = asyncio.get_running_loop().time
        deadline, last = now() + deadlines.first_token, now() + deadlines.whole
        with self._translated():
            async with asyncio.timeout_at(deadline):
                response = await self._send(url, body)
        finished = False
        try:
            kind = response.headers.get("content-type", "")
            if "application/json" in kind or "html" in kind:
                yield await self._whole(response, deadline)
                return
            parser, blocks, block = EventParser(), response.aiter_bytes(), None
            while block != b"":
                try:
                    with self._translated():
                        async with asyncio.timeout_at(min(deadline, last)):
                            block = await anext(blocks, b"")
                except LlmError:
                    if finished:
                        return
                    raise
                for event in parser.feed(block or b"\n"):
                    if event.complaint:
                        raise Rejected(event.complaint)
                    paused = now()
                    yield event
                    last += now() - paused
                    if finished:
                        continue
                    if event.finish:
                        finished, deadline = True, now() + TAIL_SECONDS
                    elif event.text or event.reasoning or event.calls:
                        deadline = now() + deadlines.stall
                    elif event.reading:
                        deadline = now() + deadlines.first_token
            if not finished:
                raise errors.broke_off(self.address.label)
        finally:
            with suppress(httpx2.HTTPError, OSError):
                await response.aclose()

    async def _send(self, url: str, body: dict[str, Any] | None) -> httpx2.Response:
        """The response, with its body still to be read."""
        if body is None:
            return await self._client.get(url, cast_to=httpx2.Response, stream=True)
        return await self._client.post(url, cast_to=httpx2.Response, body=body, stream=True)

    async def _whole(self, response: httpx2.Response, deadline: float) -> StreamEvent:
        with self._translated():
            async with asyncio.timeout_at(deadline):
                answer = await openai_client.read_whole(response)
        event = read_event(answer)
        if event.complaint:
            raise Rejected(event.complaint)
        if not isinstance(answer, dict) or "choices" not in answer:
            raise Rejected(Complaint(404))
        return replace(event, text=whole_characters(event.text), finish=event.finish or "done")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        from openai import APIConnectionError, APIStatusError

        server = self.address.label
        if self._client.is_closed():
            raise errors.stopped()
        try:
            yield
        except TimeoutError:
            raise errors.too_slow(server) from None
        except APIStatusError as error:
            complaint = Complaint.parse(error.status_code, error.body)
            raise Rejected(complaint, error.response.headers.get("retry-after")) from None
        except (APIConnectionError, httpx2.HTTPError, httpx2.InvalidURL, ssl.SSLError) as error:
            if openai_client.never_connected(error):
                raise errors.unreachable(server, tls="SSL" in str(error.__cause__ or error)) from error
            raise (errors.stopped() if self._client.is_closed() else errors.broke_off(server)) from error
