"""A bare HTTP server that can misbehave on the wire, and an OpenAI-compatible speech server built on it."""

import asyncio
import json
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

import numpy as np


@dataclass
class Received:
    """`body` is the JSON or the query. Times are the event loop's; `ended` is when the server's work stopped."""

    method: str
    path: str
    body: dict
    headers: dict
    started: float
    first_audio: float | None = None
    ended: float | None = None
    hung_up: bool = False
    weights: tuple | None = None
    gone: asyncio.Event = field(default_factory=asyncio.Event, repr=False)


def tone(seconds, rate, pitch=220.0, level=0.3, start=0):
    """16-bit samples. `start` counts samples, so that one tone can be made in pieces."""
    times = (start + np.arange(round(seconds * rate))) / rate
    return np.rint(level * 32767 * np.sin(2 * np.pi * pitch * times)).astype("<i2")


def wav_header(rate, size=0, bits=16):
    width = bits // 8
    fields = (b"RIFF", 36 + size, b"WAVE", b"fmt ", 16, 1, 1, rate, rate * width, width, bits, b"data", size)
    return struct.pack("<4sI4s4sIHHIIHH4sI", *fields)


class Reply:
    """A chunked reply that is never `end`ed is an aborted one."""

    def __init__(self, writer, request, read_size):
        self._writer, self._request, self._read_size = writer, request, read_size

    def whole(self, status, content, content_type="application/json"):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self._write(self._head(status, content_type, f"content-length: {len(data)}") + data)

    def begin(self, content_type):
        self._write(self._head(200, content_type, "transfer-encoding: chunked"))

    def send(self, data):
        # An odd first piece splits the header, or a sample.
        cuts = [0, *range(min(21, self._read_size), len(data), self._read_size), len(data)]
        pieces = [data[a:b] for a, b in pairwise(cuts) if b > a]
        self._write(b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces))

    def end(self):
        self._write(b"0\r\n\r\n")

    def _head(self, status, content_type, framing):
        return f"HTTP/1.1 {status} X\r\ncontent-type: {content_type}\r\n{framing}\r\nconnection: close\r\n\r\n".encode()

    def _write(self, data):
        if not self._request.hung_up and not self._writer.is_closing():
            self._writer.write(data)


class FakeHttpServer:
    """Listens on loopback. `stop()` refuses connections, and `start()` comes back on the same port."""

    read_size = 65_529

    def __init__(self):
        self.requests = []
        self._port = 0
        self._server = None
        self._handlers = set()

    @property
    def url(self):
        return f"http://127.0.0.1:{self._port}"

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def start(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", self._port)
        self._port = self._server.sockets[0].getsockname()[1]

    async def stop(self):
        self._server.close()
        await asyncio.sleep(0)
        for handler in self._handlers:
            handler.cancel()
        await asyncio.gather(*self._handlers, return_exceptions=True)
        await self._server.wait_closed()

    async def answer(self, request, reply):
        raise NotImplementedError

    def _accept(self, reader, writer):
        handler = asyncio.create_task(self._handle(reader, writer))
        self._handlers.add(handler)
        handler.add_done_callback(self._handlers.discard)
        handler.add_done_callback(lambda _: writer.close())

    async def _handle(self, reader, writer):
        try:
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
            content = await reader.readexactly(int(headers.get("content-length", 0)))
        except (asyncio.IncompleteReadError, ConnectionError):
            return
        method, target, _ = first.split(" ")
        target = urlsplit(target)
        body = json.loads(content) if content else dict(parse_qsl(target.query))
        request = Received(method, target.path, body, headers, now())
        self.requests.append(request)
        watcher = asyncio.create_task(self._watch(reader, request))
        try:
            await self.answer(request, Reply(writer, request, self.read_size))
        finally:
            request.ended = now()
            watcher.cancel()
            await asyncio.wait([watcher])

    async def _watch(self, reader, request):
        with suppress(ConnectionError):
            await reader.read()
        request.hung_up = True
        request.gone.set()


class FakeSpeechServer(FakeHttpServer):
    """`/v1/audio/speech`. `fault` is silence, stall, abort or error; `content` replaces the WAV."""

    pitch = 330.0

    def __init__(self, key=None, fault=None, content=None):
        super().__init__()
        self.key, self.fault, self.content = key, fault, content

    async def answer(self, request, reply):
        given = request.headers.get("authorization", "")
        if (request.method, request.path) != ("POST", "/v1/audio/speech"):
            return reply.whole(404, {"detail": "Not Found"})
        if self.key and given != f"Bearer {self.key}":
            return reply.whole(401, {"error": {"message": f"Incorrect API key provided: {given}"}})
        if self.fault == "error":
            return reply.whole(400, {"error": {"message": f"No such voice for {given}"}})
        if self.content:
            return reply.whole(200, self.content, "audio/mpeg")
        reply.begin("audio/wav")
        if self.fault == "stall":
            return await request.gone.wait()
        samples = tone(0.3 * len(request.body["input"].split()), 24_000, self.pitch, 0.3 * (self.fault != "silence"))
        reply.send(wav_header(24_000, 0xFFFFFFFF - 36) + samples.tobytes())
        return None if self.fault == "abort" else reply.end()


def now():
    return asyncio.get_running_loop().time()
