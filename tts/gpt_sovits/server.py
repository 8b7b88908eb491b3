"""One GPT-SoVITS server, which must be given one request at a time.

Each request runs in a task of its own, because the server can stay busy after the listener has left: loading
weights, reloading after a failure, or finishing the chunk it was computing. The turn is held until then.
"""

import asyncio
import hashlib
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import numpy as np

from tts.audio import Audio
from tts.clause import spoken_seconds
from tts.errors import VoiceError
from tts.gpt_sovits.request import Api, Reference, SynthesisRequest
from tts.gpt_sovits.turns import Priority, Turns
from tts.gpt_sovits.weights import LoadedWeights
from tts.gpt_sovits.wire import Wire, legacy_abort
from tts.network import server_key, stalled, transport_failure
from tts.pacing import PATIENT_SECONDS, Speed, learn, patience
from tts.response import read_speech, silent

# A failed inference sends this many zero samples, under a header with this rate if none was sent yet.
_FAILURE_MARK = 16_000
_V2_RATE, _V3_RATE = 32_000, 24_000
# In seconds: extra for loading weights or reading a new reference, and the most to allow for work left behind.
_WEIGHTS_ALLOWANCE = 12.0
_REFERENCE_ALLOWANCE = 4.0
_LEFTOVER_LIMIT = 45.0
# A server that seems stuck may only be slow, and its next chunk would tell.
_STALL_GRACE = 6.0
_UNMEASURED = Speed(factor=0.5, stretch=1.0, first=0.5, gap=0.5)


@dataclass
class _Job:
    request: SynthesisRequest
    patient: bool
    # None marks the end.
    results: asyncio.Queue[Audio | Exception | None] = field(default_factory=asyncio.Queue)
    deadline: asyncio.Timeout | None = None
    abandoned: bool = False
    # Whether closing the connection now would spare the server any work, and do it no harm.
    interruptible: bool = True
    sent: float | None = None
    arrivals: list[float] = field(default_factory=list)
    seconds: float = 0.0
    trailing_zeros: int = 0

    def abandon(self, grace: float = 0.0) -> None:
        self.abandoned = True
        if self.deadline and not self.deadline.expired():
            self.deadline.reschedule(_now() + (grace if self.interruptible else _LEFTOVER_LIMIT))


class Server:
    """`shared` is a folder through which this process takes turns with others."""

    def __init__(self, url: str, shared: Path | None = None) -> None:
        self.url = url
        stem = shared / hashlib.sha256(server_key(url).encode()).hexdigest()[:16] if shared else None
        self._wire = Wire(url)
        self.turns = Turns(stem.with_suffix(".lock") if stem else None)
        self.weights = LoadedWeights(self._wire, stem.with_suffix(".weights") if stem else None)
        self.api: Api | None = None
        self.speed: Speed | None = None
        self.last_used = float("-inf")
        # The server caches one reference, and is slow on the first request with any other.
        self.cached: Reference | None = None
        self._model: str | None = None
        self._rate = _V2_RATE
        self._owed = 0.0
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def streams_within_phrases(self) -> bool:
        """Models v3 and v4, known by their rates, quietly stream whole phrases even on a current server."""
        return self.api == "current" and self._rate == _V2_RATE

    async def stream(
        self, request: SynthesisRequest, priority: Priority, *, patient: bool
    ) -> AsyncGenerator[Audio, None]:
        """Raw audio as it arrives. Raises VoiceError, possibly after some audio."""
        self.last_used = _now()
        try:
            async with asyncio.timeout(None if patient else max(self._owed, patience(self.speed, request.seconds))):
                await self.turns.acquire(priority)
        except TimeoutError:
            raise stalled(self.url) from None
        job = _Job(request, patient)
        task = asyncio.create_task(self._run(job))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        wait = PATIENT_SECONDS if patient else patience(self.speed, request.seconds)
        extra = _REFERENCE_ALLOWANCE * (self.speed is not None and request.reference != self.cached)
        extra += _WEIGHTS_ALLOWANCE * (not self.weights.suit(request.weights))
        self._owed = patience(self.speed, request.seconds) + extra
        grace = 0.0
        try:
            while True:
                try:
                    async with asyncio.timeout(wait + extra):
                        result = await job.results.get()
                except TimeoutError:
                    # The machine may just have become slower, so its speed is measured afresh.
                    self.speed = self.cached = None
                    grace = _STALL_GRACE
                    raise stalled(self.url) from None
                if result is None:
                    return
                if isinstance(result, Exception):
                    raise result
                extra = 0
                yield result
        finally:
            job.abandon(grace)

    async def close(self) -> None:
        while tasks := list(self._tasks):
            # A task cancelled before its first step would never give its turn back.
            await asyncio.sleep(0)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._tasks.difference_update(tasks)
        await self._wire.close()

    async def _run(self, job: _Job) -> None:
        try:
            async with asyncio.timeout(None) as job.deadline:
                if not job.abandoned:
                    await self._serve(job)
            job.results.put_nowait(None)
        except TimeoutError:
            await asyncio.sleep(self._leftover(job))
        except Exception as error:
            failure = transport_failure(self.url, error) if isinstance(error, httpx.HTTPError) else error
            self._learn_from_failure(failure)
            job.results.put_nowait(failure)
        except asyncio.CancelledError:
            job.results.put_nowait(VoiceError("The connection to the voice server was closed.", "server_aborted"))
            raise
        finally:
            job.deadline = None
            self.turns.release()

    async def _serve(self, job: _Job) -> None:
        known = self.api
        try:
            await self._prepare_and_speak(job)
        except VoiceError as error:
            if known is None or error.code not in ("wrong_server", "server_refused") or job.abandoned:
                raise
            # Another kind of server may have taken the port since the last request.
            self.api = await self._wire.detect()
            if self.api == known:
                raise
            self._model = None
            self.weights.doubt()
            await self._prepare_and_speak(job)

    async def _prepare_and_speak(self, job: _Job) -> None:
        request = job.request
        api = self.api = self.api or await self._wire.detect()
        if not self.weights.suit(request.weights):
            job.interruptible = False
            await self.weights.load(api, request.weights, patient=job.patient)
            self._model = self.cached = None
            if job.abandoned:
                return
            job.interruptible = True
        if api == "tagged" and self._model is None:
            self._model = await self._wire.model_version() or ""
        try:
            await self._speak(job, api, streamed=True)
        except (httpx.RemoteProtocolError, httpx.ReadError) as error:
            if job.seconds and job.trailing_zeros >= _FAILURE_MARK and job.seconds <= 1:
                raise silent(self.url) from error
            if job.seconds or job.abandoned:
                raise
            if api == "legacy":
                raise legacy_abort(self.url, request) from error
            # Only an unstreamed request is told what went wrong.
            await self._speak(job, api, streamed=False)
        cold, self.cached = self.cached != request.reference, request.reference
        seen = learn(self.speed, job.arrivals, job.seconds, request.seconds)
        # A new reference makes one request slow, which says little about the next.
        if not cold or self.speed is None or seen.factor < self.speed.factor:
            self.speed = seen

    async def _speak(self, job: _Job, api: Api, *, streamed: bool) -> None:
        request = job.request
        sent = job.sent = _now()
        job.interruptible = streamed

        def watch(audio: Audio) -> None:
            job.arrivals.append(_now() - sent)
            job.seconds += audio.seconds
            sound = np.flatnonzero(audio.samples)
            zeros = len(audio.samples) - (int(sound[-1]) + 1 if len(sound) else 0)
            job.trailing_zeros = zeros if len(sound) else job.trailing_zeros + zeros
            if streamed and api != "legacy":
                # Hanging up on a failed inference would prevent the reload that repairs it.
                job.interruptible = job.trailing_zeros < _FAILURE_MARK
                if audio.rate == _FAILURE_MARK and not job.interruptible:
                    job.results.put_nowait(silent(self.url))

        split = not self.streams_within_phrases
        async with self._wire.synthesis(api, request, split=split, streamed=streamed) as response:
            if api == "legacy" and "wav" in response.headers.get("content-type", ""):
                # It makes the whole file whether or not anyone listens, and its end says when the server is free.
                job.interruptible = False
            async with aclosing(read_speech(response, self.url, 60 + 4 * request.seconds, watch)) as speech:
                async for audio in speech:
                    # Tag 20250228v3 writes 32 kHz in every streamed header.
                    mislabelled = api == "tagged" and self._model == "v3" and audio.rate == _V2_RATE
                    self._rate = _V3_RATE if mislabelled else audio.rate
                    job.results.put_nowait(Audio(audio.samples, self._rate))
                    if job.abandoned and job.interruptible:
                        job.abandon()

    def _leftover(self, job: _Job) -> float:
        """How much longer the server needs for the chunk that it was computing when the stream was closed."""
        if job.sent is None or not job.interruptible:
            return 0.0
        speed = self.speed or _UNMEASURED
        if self.streams_within_phrases:
            chunk = max(speed.first, speed.gap)
        else:
            longest = max(map(spoken_seconds, job.request.lines(split=True))) / job.request.speed
            chunk = speed.factor * speed.stretch * longest
        if self.speed is None and job.arrivals:
            chunk = max(chunk, job.arrivals[0])
        began = job.sent + (job.arrivals[-1] if job.arrivals else 0)
        return min(_LEFTOVER_LIMIT, max(0.0, began + 1.2 * chunk - _now()))

    def _learn_from_failure(self, error: Exception) -> None:
        self.cached = None
        code = error.code if isinstance(error, VoiceError) else None
        if code in ("server_unreachable", "wrong_server"):
            self.api = self.speed = self._model = None
        if code in ("server_unreachable", "wrong_server", "server_aborted", "models_lost"):
            self.weights.doubt()


def _now() -> float:
    return asyncio.get_running_loop().time()
