"""The HTTP requests that a GPT-SoVITS server understands, and what its refusals mean. Nothing here retries."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx

from tts.errors import VoiceError, brief
from tts.gpt_sovits.request import Api, SynthesisRequest, Weights
from tts.network import HttpSession, base_url, read_json

DEFAULT_URL = "http://127.0.0.1:9880"
_GLANCE_SECONDS = 3.0


def server_url(text: str) -> str:
    url = base_url(text, "/tts")
    if "control" in httpx.URL(url).path.lower().split("/"):
        raise VoiceError("The server's address must not include /control, which shuts it down.", "bad_url")
    return url


class Wire(HttpSession):
    """Its methods raise VoiceError for a refusal, and leave httpx's errors to the caller."""

    async def detect(self) -> Api:
        status, spec = await self._ask("GET", "/openapi.json")
        if status == 200 and isinstance(paths := spec.get("paths"), dict):
            if "/tts" in paths:
                return "current" if "min_chunk_length" in str(spec.get("components")) else "tagged"
            if "/change_refer" in paths:
                return "legacy"
            raise not_gpt_sovits(self.url)
        # A proxy in front may hide the schema.
        status, body = await self._ask("POST", "/tts", json={})
        if status == 400 and "ref_audio_path" in reason(body):
            return "tagged"
        if status == 404:
            return "legacy"
        if status < 400 or status in (405, 422, 501):
            raise not_gpt_sovits(self.url)
        raise VoiceError(f"The server at {self.url} answered {status}: {brief(reason(body))}", "server_refused")

    async def is_gpt_sovits(self) -> bool:
        """Stricter than `detect`, for an address that nobody has vouched for. It only reads."""
        status, spec = await self._ask("GET", "/openapi.json")
        paths = spec.get("paths")
        return status == 200 and isinstance(paths, dict) and ("/tts" in paths or "/change_refer" in paths)

    async def model_version(self) -> str | None:
        """An unknown language is refused, before any work, by a message that names the model."""
        probe = {"text": "x", "text_lang": "xx", "ref_audio_path": "x", "prompt_lang": "xx"}
        _, body = await self._ask("POST", "/tts", json=probe)
        match = re.search(r"in version (\w+)", reason(body))
        return match[1] if match else None

    async def set_weights(self, api: Api, weights: Weights, loaded: Weights | None) -> None:
        """Loads those of `weights` that differ from `loaded`."""
        if api == "legacy":
            paths = {"gpt_model_path": weights.gpt, "sovits_model_path": weights.sovits}
            self._check(f"{weights.gpt} and {weights.sovits}", *await self._ask("POST", "/set_model", json=paths))
            return
        if loaded is None or loaded.sovits != weights.sovits:
            query = {"weights_path": weights.sovits}
            self._check(weights.sovits, *await self._ask("GET", "/set_sovits_weights", params=query))
        # Last, and always on a tagged server: there only this switch saves the pair for the server's next start.
        if loaded is None or loaded.gpt != weights.gpt or api == "tagged":
            query = {"weights_path": weights.gpt}
            self._check(weights.gpt, *await self._ask("GET", "/set_gpt_weights", params=query))

    @asynccontextmanager
    async def synthesis(
        self, api: Api, request: SynthesisRequest, *, split: bool, streamed: bool
    ) -> AsyncIterator[httpx.Response]:
        body = request.body(api, split=split, streamed=streamed)
        client = await self.client()
        async with client.stream("POST", self.url + ("/" if api == "legacy" else "/tts"), json=body) as response:
            if response.status_code != 200:
                raise refusal(self.url, response.status_code, await read_json(response), request)
            yield response

    async def _ask(self, method: str, route: str, **options: Any) -> tuple[int, dict[str, Any]]:
        client = await self.client()
        async with client.stream(method, self.url + route, **options) as response:
            return response.status_code, await read_json(response)

    def _check(self, what: str, status: int, body: dict[str, Any]) -> None:
        if status != 200:
            message = f"The GPT-SoVITS server at {self.url} could not load the weights {what}: {brief(reason(body))}"
            raise VoiceError(message, "weights_failed")


async def answers_at(url: str) -> bool:
    """Whether a GPT-SoVITS server is there."""
    wire = Wire(server_url(url))
    try:
        async with asyncio.timeout(_GLANCE_SECONDS):
            return await wire.is_gpt_sovits()
    except (httpx.HTTPError, TimeoutError):
        return False
    finally:
        await wire.close()


def refusal(url: str, status: int, body: Mapping[str, Any], request: SynthesisRequest) -> VoiceError:
    said = reason(body)
    path = request.reference.path
    if said.endswith("not exists"):
        return VoiceError(
            f"The GPT-SoVITS server at {url} cannot see the reference clip {path}. If it runs in a container or on "
            "another machine, give the voice a path_map or a server_path.",
            "reference_missing",
        )
    # The wording follows the server's locale, but the numbers do not.
    if "Exception" in body and re.search(r"(?<!\d)3\D{1,12}10(?!\d)", said):
        return VoiceError(f"The reference clip {path} must last 3 to 10 seconds.", "reference_length")
    if said == "ref_audio_path is required" or "未指定参考音频" in said:
        message = f"The GPT-SoVITS server at {url} needs a reference clip, and this voice names none."
        return VoiceError(message, "reference_missing")
    if "prompt_text cannot be empty" in said:
        return VoiceError("This GPT-SoVITS model needs the reference's transcript.", "transcript_missing")
    if match := re.search(r"_lang: (\w+) is not supported in version (\w+)", said):
        message = f"The {match[2]} model on the server at {url} does not know the language “{match[1]}”."
        return VoiceError(message, "language_unsupported")
    if "'NoneType' object has no attribute" in said:
        message = f"The GPT-SoVITS server at {url} has lost its models. Correct its weights paths and restart it."
        return VoiceError(message, "models_lost")
    if status in (404, 405):
        return not_gpt_sovits(url)
    return VoiceError(f"The GPT-SoVITS server at {url} answered {status}: {brief(said)}", "server_refused")


def reason(body: Mapping[str, Any]) -> str:
    return str(body.get("Exception") or body.get("message") or body.get("detail") or "no reason given")


def not_gpt_sovits(url: str) -> VoiceError:
    message = f"{url} is not a GPT-SoVITS API. Start api_v2.py, which listens on port 9880; the web UI will not do."
    return VoiceError(message, "wrong_server")


def legacy_abort(url: str, request: SynthesisRequest) -> VoiceError:
    return VoiceError(
        f"The legacy GPT-SoVITS server at {url} broke off without a reason. Check that it can see the reference clip "
        f"{request.reference.path}, and read its log.",
        "server_aborted",
    )
