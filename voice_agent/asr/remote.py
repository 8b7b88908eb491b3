"""Recognition by any server with an OpenAI-compatible /v1/audio/transcriptions route."""

import asyncio
import re
import ssl
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import httpx2
import numpy as np

from tts.address import parse_address
from tts.audio import Audio
from tts.clause import guess_language
from tts.errors import brief
from voice_agent import openai_client
from voice_agent.asr import RATE, Samples, guards, prompt
from voice_agent.asr.end_of_turn import finality
from voice_agent.asr.whisper import Transcript
from voice_agent.errors import VoiceAgentError

_ROUTE = "/audio/transcriptions"
# For an answer, beyond the length of the sound.
PATIENCE_S = 8.0
# Whisper reads about 220 tokens of a prompt, and some servers refuse more.
_PROMPT_BYTES = 400
# Far more than 30 s of speech holds.
_LONGEST_TEXT = 2000
# Log odds that a sentence ends where the words do. Whisper closes most of what it is given, so a stop says little.
_CLOSED, _OPEN = 1.0, -2.0


class RemoteWhisper:
    def __init__(self, url: str, model: str, key: str | None) -> None:
        """Blocks while the SDK, certificates and dictionaries load."""
        import opencc

        self._simplify = opencc.OpenCC("t2s").convert
        self._model, self._key = model, key
        try:
            address = parse_address(url)
            self.url = address.base(_ROUTE, "/v1")
        except ValueError:
            raise _failure("asr_url should look like http://127.0.0.1:8002/v1, with no query.") from None
        self.local = address.local
        self._format = "verbose_json"  # which has the model's confidence, but not every server gives it
        try:
            self._client = openai_client.connect(address, key)
        except openai_client.BAD_SYSTEM_SETTINGS as error:
            raise _failure("The system's proxy or certificate settings cannot be used for asr_url.") from error

    async def transcribe(
        self, samples: Samples, language: str, names: Sequence[str], voice: float, before: str
    ) -> Transcript:
        """As `Whisper.transcribe`."""
        if not samples.any():
            return Transcript("", language)
        hint = prompt.hint(language, names, before).encode()[-_PROMPT_BYTES:].decode(errors="ignore").strip()
        bare_hint = prompt.hint(language, (), "")
        text, evidence = await self._hear(samples, language, hint, voice)
        if hint != bare_hint and prompt.repeats(text, hint):
            plain = await self._hear(samples, language, bare_hint, voice)
            text, evidence = plain if prompt.read_back(text, plain[0]) else (text, evidence)
        # A server that finds no words gives no scores, and so nothing to tell a voice from a noise by.
        worded, text = bool(guards.without_inventions(text)), prompt.believed(text, evidence)
        if language == "auto":
            language = guess_language(text, guess_language(before))
        closure = _CLOSED if re.search(r"(?<!\.)[.!?。！？]\W?$", text) else _OPEN
        return Transcript(text, language, finality(closure, samples), unclear=worded and not text and evidence.spoken)

    async def _hear(self, samples: Samples, language: str, hint: str, voice: float) -> tuple[str, guards.Evidence]:
        fields = {"model": self._model, "temperature": "0"} | ({} if language == "auto" else {"language": language})
        answer = await self._ask(fields | ({"prompt": hint} if hint else {}), samples)
        text = answer["text"][:_LONGEST_TEXT].encode(errors="ignore").decode().strip()
        if guess_language(text, language) == "zh":
            text = self._simplify(text)
        # Where the server does not say how sure it is, the detector has to be.
        scores = _mean(answer, "avg_logprob", 0.0), _mean(answer, "no_speech_prob", 2 * (1 - voice))
        return text, guards.Evidence(voice, *scores, guards.loops(text))

    async def check(self) -> None:
        """Raises unless the server takes half a second of hiss."""
        await self._ask({"model": self._model}, np.random.default_rng(0).normal(0, 0.01, RATE // 2).astype(np.float32))

    async def close(self) -> None:
        await self._client.close()

    async def _ask(self, fields: dict[str, str], samples: Samples) -> dict[str, Any]:
        from openai import APIConnectionError

        server, wav, form = f"The recognizer at {self.url}", Audio(samples, RATE).wav(), self._format
        if self._client.is_closed():
            raise _failure("The recognizer was changed while you spoke. Please say that again.")
        try:
            async with asyncio.timeout(PATIENCE_S + len(samples) / RATE):
                status, answer = await self._post(fields, form, wav)
                if status in (400, 422, 500, 501) and form != "json":
                    complaint = str(answer)
                    status, answer = await self._post(fields, "json", wav)
                    if status == 200 and re.search("format|verbose", complaint, re.IGNORECASE):
                        self._format = "json"
        except TimeoutError:
            raise _failure(f"{server} is not answering in time. It is stuck or busy.") from None
        except (APIConnectionError, httpx2.HTTPError, ssl.SSLError) as error:
            if not openai_client.never_connected(error):
                raise _failure(f"{server} broke off its answer. Its log should say why.") from None
            cause = "has a certificate that is not trusted." if "CERTIFICATE" in str(error.__cause__) else None
            raise _failure(f"{server} {cause or 'cannot be reached. Is it running?'}") from None
        if status == 401 or (status == 403 and re.search("key|token|authenticat", str(answer), re.IGNORECASE)):
            # Its own message is left out, as it may quote part of the key.
            raise _failure(f"{server} {'refused the' if self._key else 'needs an'} API key (asr_api_key).")
        if status != 200:
            advice = " Check asr_url and asr_model." if status in (400, 404, 422) else ""
            raise _failure(f"{server} answered {status}: {self._reason(answer).rstrip('.')}.{advice}")
        if not isinstance(answer.get("text"), str):
            raise _failure(f"{server} answered with no transcript. Check asr_url.")
        return answer

    async def _post(self, fields: dict[str, str], form: str, wav: bytes) -> tuple[int, dict[str, Any]]:
        from openai import APIConnectionError, APIStatusError

        async def attempt() -> tuple[int, dict[str, Any]]:
            try:
                response = await self._client.post(
                    self.url + _ROUTE,
                    cast_to=httpx2.Response,
                    body=fields | {"response_format": form},
                    files={"file": ("speech.wav", wav, "audio/wav")},
                    options={"headers": {"Content-Type": "multipart/form-data"}},
                    stream=True,
                )
                status, answer = response.status_code, await openai_client.read_whole(response)
            except APIStatusError as refusal:
                status, answer = refusal.status_code, refusal.body
            return status, answer if isinstance(answer, dict) else {"message": answer}

        try:
            return await attempt()
        except APIConnectionError as error:
            if openai_client.never_connected(error):
                raise
        return await attempt()  # the server may close a kept connection just as it is used again

    def _reason(self, answer: dict[str, Any]) -> str:
        said = answer.get("error") or answer.get("detail") or answer.get("message") or "no reason given"
        said = str(said.get("message", said) if isinstance(said, dict) else said)
        return brief(said.replace(self._key, "…") if self._key else said)


def _mean(answer: dict[str, Any], score: str, otherwise: float) -> float:
    segments = answer.get("segments")
    values = [each.get(score) for each in segments if isinstance(each, dict)] if isinstance(segments, list) else []
    # Some servers fill in a zero for what they do not measure.
    known = [value for value in values if isinstance(value, float) and value]
    return fmean(known) if known else otherwise


def _failure(message: str) -> VoiceAgentError:
    return VoiceAgentError(message, "asr_failed")
