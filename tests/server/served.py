"""The real server on a loopback port, in this process, with stand-ins for the speech models."""

import asyncio
import json
import signal
from contextlib import asynccontextmanager, suppress
from functools import partial

import httpx
import numpy as np
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from tests.caller import Caller
from tests.fakes.engines import FakeRecognizer, FakeSpeaker, LoudnessDetector
from tests.support import until
from voice_agent.call.session import Session
from voice_agent.server import run

OWNER = "the-owners-own-token"


def bearer(token):
    return {"authorization": f"Bearer {token}"}


class _ToneDetector(LoudnessDetector):
    """Opus takes a steady level away, so over WebRTC the sound has to be a tone."""

    def feed(self, samples, whispers=True):
        return super().feed(np.abs(samples))


def fake_speech(app):
    """Returns the recognizer, for its queue of transcripts."""
    recognizer = FakeRecognizer()
    recognizer.detector = _ToneDetector

    async def call_factory(user, persona):
        return partial(
            Session, await app.conversation(user, persona), recognizer, lambda *_: FakeSpeaker(), app.calls.add
        )

    app.call_factory = call_factory
    return recognizer


@asynccontextmanager
async def served(app, token=None):
    """Yields a client with no token. Whatever `host` says, only loopback is listened on."""
    app.start = app.database.open
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with run.bind("127.0.0.1", 0) as listener:
        serving = asyncio.create_task(run.serve(app, listener, token, lambda: None))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            await until(lambda: serving.done() or signal.getsignal(signal.SIGTERM) != handlers[signal.SIGTERM])
            async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=None) as http:
                yield http
        finally:
            if not serving.done():
                signal.raise_signal(signal.SIGTERM)
            await serving
            for number, handler in handlers.items():
                signal.signal(number, handler)


class SocketCaller:
    """As `Caller`, over the WebSocket. Options are those of `websockets`' `connect`."""

    received, expect = Caller.received, Caller.expect

    def __init__(self, http, token=None, query="resume=true", ready=True, **options):
        self.events = []
        self.sound = []  # frames
        url = f"{'wss' if 'ssl' in options else 'ws'}://{http.base_url.netloc.decode()}/api/call?{query}"
        self._opening = connect(url, additional_headers=bearer(token) if token else {}, proxy=None, **options)
        self._ready = ready

    async def __aenter__(self):
        self.socket = await self._opening
        self.closed = asyncio.create_task(self._read())
        if self._ready:
            await self.send("client-ready", {"version": "2.1.0"})
            await self.expect("bot-ready")
        return self

    async def __aexit__(self, *_):
        await self.socket.close()
        await self.closed

    async def send(self, kind, data=None, id="1"):
        await self.socket.send(json.dumps({"label": "rtvi-ai", "type": kind, "id": id, "data": data}))

    async def play(self, level, seconds):
        """At once, since the call keeps time by the samples."""
        for _ in range(round(seconds * 10)):
            await self.socket.send(np.full(1600, level * 32767, "<i2").tobytes())

    @property
    def audible_frames(self):
        return sum(bool(frame.any()) for frame in self.sound)

    async def _read(self):
        with suppress(ConnectionClosed):
            async for data in self.socket:
                if isinstance(data, str):
                    self.events.append(json.loads(data))
                else:
                    self.sound.append(np.frombuffer(data, "<i2"))
