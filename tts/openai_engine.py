"""Speaks through any server with an OpenAI-compatible /v1/audio/speech route."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, replace

import httpx

from tts.audio import Audio
from tts.clause import Clause, only_scripts, reads, sample_sentence, scripts_of, spoken_seconds
from tts.errors import VoiceError, brief
from tts.network import HttpSession, base_url, is_local, read_json, stalled, transport_failure
from tts.outages import QUICK_SECONDS, Outages
from tts.pacing import PATIENT_SECONDS, Pacing, Speed, head_start, held_back, learn, pacing_for, patience
from tts.response import read_speech
from tts.voice import OpenAiVoice

_ROUTE = "/audio/speech"


def speech_url(text: str) -> str:
    url = base_url(text, _ROUTE)
    return f"{url}/v1" if httpx.URL(url).path == "/" else url


class OpenAiEngine:
    def __init__(self, environ: Mapping[str, str], connect: Callable[..., object] | None = None) -> None:
        self._environ = environ
        self._connections: dict[str, HttpSession] = {}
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
        except httpx.HTTPError as error:
            raise transport_failure(voice.url, error) from None
        self.speeds[voice.url] = learn(self.speeds.get(voice.url), arrivals, seconds, estimate)

    async def close(self) -> None:
        for connection in self._connections.values():
            await connection.close()

    async def _request(self, voice: OpenAiVoice, text: str, pace: float, limit: float) -> AsyncGenerator[Audio, None]:
        key = self._key(voice)
        client = await self._connections.setdefault(voice.url, HttpSession(voice.url)).client()
        body = {
            "model": voice.model,
            "voice": voice.voice,
            "input": text,
            "response_format": "wav",
            "speed": round(voice.speed * pace, 2),
        }
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        async with client.stream("POST", voice.url + _ROUTE, json=body, headers=headers) as response:
            if response.status_code in (401, 403):
                # Its own message is left out, as it may quote part of the key.
                raise VoiceError(f"The voice server at {voice.url} refused the API key.", "key_refused")
            if response.status_code != 200:
                answer = await read_json(response)
                said = answer.get("error") or answer.get("detail") or answer.get("message") or "no reason given"
                said = str(said.get("message", said) if isinstance(said, dict) else said)
                said = brief(said.replace(key, "…") if key else said)
                message = f"The voice server at {voice.url} answered {response.status_code}: {said}"
                raise VoiceError(message, "server_refused")
            async with aclosing(read_speech(response, voice.url, limit)) as speech:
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


@dataclass(frozen=True)
class OpenAiSynthesizer:
    engine: OpenAiEngine
    outages: Outages
    voice: OpenAiVoice

    @property
    def pacing(self) -> Pacing:
        pacing = pacing_for(self.engine.speeds.get(self.voice.url), streams=False)
        # A hosted service charges for speech that is thrown away.
        return replace(pacing, speculate=pacing.speculate and is_local(self.voice.url))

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
