"""Speaks through any server with an OpenAI-compatible /v1/audio/speech route."""

import asyncio
import re
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import httpx2

from tts.address import Address, parse_address
from tts.audio import Audio
from tts.clause import Clause, only_scripts, reads, sample_sentence, scripts_of, spoken_seconds
from tts.errors import VoiceError, brief
from tts.network import bad_system_settings, base_url, broke_off, stalled, unreachable
from tts.outages import QUICK_SECONDS, Outages
from tts.pacing import PATIENT_SECONDS, Pacing, Speed, head_start, held_back, learn, pacing_for, patience
from tts.response import read_speech
from tts.voice import OpenAiVoice

if TYPE_CHECKING:
    from openai import APIStatusError, AsyncOpenAI

# Makes the SDK's client for an address and a key, which keeps an idle connection for so many seconds. It blocks.
Connect = Callable[[Address, str | None, float], "AsyncOpenAI"]

_ROUTE = "/audio/speech"
# Without TLS a connection costs next to nothing, and a kept one may be closed just as it is reused.
_KEEP_ALIVE_SECONDS = {"http": 0, "https": 5}


def speech_url(text: str) -> str:
    return base_url(text, _ROUTE, bare="/v1")


class OpenAiEngine:
    def __init__(self, environ: Mapping[str, str], connect: Connect) -> None:
        self._environ = environ
        self._connect = connect
        self._clients: dict[tuple[str, str], AsyncOpenAI] = {}  # by URL and key
        self.speeds: dict[str, Speed] = {}

    async def stream(self, voice: OpenAiVoice, text: str, pace: float, *, patient: bool) -> AsyncGenerator[Audio, None]:
        loop = asyncio.get_running_loop()
        estimate = spoken_seconds(text) / (voice.speed * pace)
        wait = PATIENT_SECONDS if patient else patience(self.speeds.get(voice.url), estimate)
        began, seconds, arrivals = loop.time(), 0.0, []
        try:
            async with aclosing(self._request(voice, text, pace, 60 + 4 * estimate)) as speech:
                while True:
                    async with asyncio.timeout(wait):
                        audio = await anext(speech, None)
                    if audio is None:
                        break
                    seconds += audio.seconds
                    arrivals.append(loop.time() - began)
                    paused = loop.time()
                    yield audio
                    # Time that the listener took is not the server's.
                    began += loop.time() - paused
        except TimeoutError:
            self.speeds.pop(voice.url, None)
            raise stalled(voice.url) from None
        except httpx2.HTTPError:
            raise broke_off(voice.url) from None
        self.speeds[voice.url] = learn(self.speeds.get(voice.url), arrivals, seconds, estimate)

    async def close(self) -> None:
        while self._clients:
            await self._clients.popitem()[1].close()

    async def _client(self, url: str, key: str) -> "AsyncOpenAI":
        if (url, key) not in self._clients:
            address = parse_address(url)
            try:
                client = await asyncio.to_thread(self._connect, address, key, _KEEP_ALIVE_SECONDS[address.scheme])
            except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
                raise bad_system_settings(url) from error
            self._clients.setdefault((url, key), client)
        return self._clients[url, key]

    async def _request(self, voice: OpenAiVoice, text: str, pace: float, limit: float) -> AsyncGenerator[Audio, None]:
        key = self._key(voice)
        client = await self._client(voice.url, key)
        from openai import APIConnectionError, APIStatusError  # only now, since the factory loads the SDK off the loop

        body = {
            "model": voice.model,
            "voice": voice.voice,
            "input": text,
            "response_format": "wav",
            "speed": round(voice.speed * pace, 2),
        }
        try:
            response = await client.post(
                voice.url + _ROUTE,
                cast_to=httpx2.Response,
                body=body,
                options={"headers": {"Accept": "*/*"}},
                stream=True,
            )
        except APIStatusError as refusal:
            raise _refused(voice.url, key, refusal) from None
        except APIConnectionError as error:
            if isinstance(cause := error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                raise unreachable(voice.url, cause) from None
            raise broke_off(voice.url) from None
        async with aclosing(response), aclosing(read_speech(response, voice.url, limit)) as speech:
            async for audio in speech:
                yield audio

    def _key(self, voice: OpenAiVoice) -> str:
        key = (voice.api_key or self._environ.get(voice.api_key_env or "", "")).strip()
        if voice.api_key_env and not key:
            raise VoiceError(
                f"The variable that api_key_env names for the voice {voice.name} is not set.", "key_refused"
            )
        if not (key.isascii() and key.isprintable()):
            raise VoiceError(f"The API key of the voice {voice.name} has characters that no key has.", "key_refused")
        return key


def _refused(url: str, key: str, refusal: "APIStatusError") -> VoiceError:
    status, said = refusal.status_code, refusal.body
    if isinstance(said, dict):
        said = said.get("message") or said.get("detail") or said
    said = str(said or "no reason given")
    if status == 401 or (status == 403 and re.search("key|token|authenticat", said, re.IGNORECASE)):
        # Its own message is left out, as it may quote part of the key.
        return VoiceError(f"The voice server at {url} refused the API key.", "key_refused")
    said = brief(said.replace(key, "…") if key else said)
    return VoiceError(f"The voice server at {url} answered {status}: {said}", "server_refused")


@dataclass(frozen=True)
class OpenAiSynthesizer:
    engine: OpenAiEngine
    outages: Outages
    voice: OpenAiVoice

    @property
    def pacing(self) -> Pacing:
        pacing = pacing_for(self.engine.speeds.get(self.voice.url), streams=False)
        # A hosted service charges for speech that is thrown away.
        return replace(pacing, speculate=pacing.speculate and parse_address(self.voice.url).local)

    def reads(self, clause: Clause) -> bool:
        return any(reads(language, clause) for language in (self.voice.language, *self.voice.languages))

    async def warm(self) -> None:
        if self.voice.url not in self.engine.speeds:
            await self._rehearse(patient=True)

    async def stream(self, clause: Clause, *, patient: bool) -> AsyncGenerator[Audio, None]:
        voice, loop = self.voice, asyncio.get_running_loop()
        if not patient and (outage := self.outages.check(voice)):
            raise outage
        text = only_scripts(clause.text, {"LATIN"}.union(*map(scripts_of, (voice.language, *voice.languages))))
        lead = 0.0 if patient else head_start(self.engine.speeds.get(voice.url), spoken_seconds(text) / voice.speed)
        began = loop.time()
        try:
            async with aclosing(
                held_back(self.engine.stream(voice, text, clause.pace, patient=patient), lead)
            ) as stream:
                async for audio in stream:
                    yield audio
        except VoiceError as error:
            if not patient and loop.time() - began > QUICK_SECONDS:
                self.outages.begin(voice, error, lambda: self._rehearse(patient=False))
            raise
        self.outages.end(voice)

    async def _rehearse(self, *, patient: bool) -> None:
        async for _ in self.engine.stream(self.voice, sample_sentence(self.voice.language), 1.0, patient=patient):
            pass
