"""The checks that `doctor` runs. Each really uses its part."""

import asyncio
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

import httpx
import numpy as np
from aiortc import RTCConfiguration, RTCPeerConnection

from tts.audio import RATE, Audio
from tts.decode import resample
from tts.errors import VoiceError
from voice_agent import asr
from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.llm import LanguageModel, LlmConfig
from voice_agent.memory.learning import ChainConfig
from voice_agent.model_store import machine
from voice_agent.server.run import bind
from voice_agent.storage.members import LOCAL_USER
from voice_agent.transport.ice import IceConfig

Status = Literal["ok", "warn", "fail"]
_CONNECT_S = 15
# xllamacpp's builds, by a program that comes with the driver for each. Vulkan's serves any other GPU.
_GPU_BUILDS = {"nvidia-smi": "cu128", "rocminfo": "rocm-7.2.4"}
_GPU_INDEX = "https://xorbitsai.github.io/xllamacpp/whl"


@dataclass(frozen=True)
class Finding:
    part: str
    status: Status
    detail: str


async def examine(app: App) -> AsyncIterator[Finding]:
    checks: dict[str, Callable[[App], Awaitable[tuple[Status, str]]]] = {
        "database": _database,
        "persona": _persona,
        "port": _port,
        "webrtc": _webrtc,
        **{f"voice {name}": partial(_voice, name=name) for name in _voices_to_try(app)},
        "recognizer": _recognizer,
        "llm": _llm,
        **({"gpu": _gpu} if not app.settings.llm_url else {}),
        **_background_checks(app),
        "embeddings": _embeddings,
    }
    for part, check in checks.items():
        try:
            yield Finding(part, *await check(app))
        except (VoiceAgentError, VoiceError) as error:
            yield Finding(part, "fail", str(error))


def _voices_to_try(app: App) -> list[str]:
    """Those in use first, then every other that needs no download."""
    names: list[str] = []
    with suppress(VoiceAgentError):  # an unknown persona is the finding of another check
        names += app.profile().voices
    return names + [each.id for each in app.voices.list() if each.installed and not {each.id, each.name} & {*names}]


async def _database(app: App) -> tuple[Status, str]:
    await app.database.open()
    return "ok", app.database.name


async def _persona(app: App) -> tuple[Status, str]:
    profile = app.profile()
    if problems := [each.summary.problem for each in app.personas.listings() if each.summary.problem]:
        return "warn", " ".join(problems)
    try:
        app.memory.world.read()
    except VoiceAgentError as error:
        return "warn", str(error)
    return "ok", f"{profile.persona.name}, language {profile.language}"


async def _port(app: App) -> tuple[Status, str]:
    host, port = app.settings.host, app.settings.port
    try:
        bind(host, port).close()
    except VoiceAgentError as error:
        with suppress(httpx.HTTPError, httpx.InvalidURL, ValueError):
            async with httpx.AsyncClient(trust_env=False, timeout=2) as http:
                if "progress" in (await http.get(f"http://127.0.0.1:{port}/healthz")).json():
                    return "ok", f"voice-agent is running on port {port}"
        return "warn", str(error)
    return "ok", f"{host}:{port} is free"


async def _webrtc(app: App) -> tuple[Status, str]:
    IceConfig(app.settings.ice_hosts).apply()
    caller, callee = (RTCPeerConnection(RTCConfiguration(iceServers=[])) for _ in range(2))
    opened = asyncio.Event()
    caller.createDataChannel("chat").on("open", opened.set)
    try:
        async with asyncio.timeout(_CONNECT_S):
            await caller.setLocalDescription()
            await callee.setRemoteDescription(caller.localDescription)
            await callee.setLocalDescription()
            await caller.setRemoteDescription(callee.localDescription)
            await opened.wait()
    except TimeoutError:
        return "fail", "A call to this machine did not connect. Allow UDP in the firewall, and check ice_hosts."
    finally:
        await asyncio.gather(caller.close(), callee.close())
    return "ok", "a call to this machine connects"


async def _voice(app: App, name: str) -> tuple[Status, str]:
    results = await app.voices.check(name)
    detail = "; ".join(f"{each.url}: {each.detail}" if each.url and each.ok else each.detail for each in results)
    return "ok" if all(each.ok for each in results) else "fail", detail


async def _recognizer(app: App) -> tuple[Status, str]:
    await app.load_recognizer(app.settings, check=True)
    model = f"{app.settings.asr_model} on {app.recognizer.place}"
    voice = next((each.id for each in app.voices.list() if each.source == "catalogue" and each.installed), None)
    if voice is None:
        return "warn", f"{model} loads, but no Piper voice is installed to give it something to hear"
    sound = Audio(np.concatenate([samples async for samples in app.voices.preview(voice)]), RATE)
    began = time.monotonic()
    heard = await app.recognizer.transcribe_recording(resample(sound, asr.RATE).samples, "auto")
    if not heard.text:
        return "fail", f"{model} heard nothing in a spoken sentence"
    return "ok", f'{model} heard "{heard.text}" in {time.monotonic() - began:.1f} s'


async def _llm(app: App) -> tuple[Status, str]:
    seconds = await app.llm.time_to_first_word()
    answered = f"{app.llm.description} began to answer in {seconds:.1f} s"
    return ("warn", f"{answered}. {app.llm.notice}") if app.llm.notice else ("ok", answered)


async def _gpu(app: App) -> tuple[Status, str]:
    speed = await asyncio.to_thread(machine.measure)
    if speed is None:
        return "warn", "llama.cpp could not be timed on this computer"
    reads = f"a 1.7B model would read about {speed.tokens_per_second:.0f} tokens a second"
    if speed.gpus:
        return "ok", f"the embedded model runs on {', '.join(speed.gpus)}, where {reads}"
    build = next((build for program, build in _GPU_BUILDS.items() if shutil.which(program)), None)
    return "warn" if build else "ok", (
        f"the embedded model runs on the CPU, where {reads}. "
        f"{'To use the GPU that this computer has' if build else 'If this computer has a GPU'}, run "
        f"`uv pip install --reinstall --no-deps xllamacpp --index-url {_GPU_INDEX}/{build or 'vulkan'}` "
        "and start with `uv run --no-sync voice-agent`. See docs/models.md."
    )


def _background_checks(app: App) -> dict[str, Callable[[App], Awaitable[tuple[Status, str]]]]:
    chain = ChainConfig.of(app.settings)
    return {
        f"{role} model": partial(_background, role=role, config=config)
        for role, config in (("summary", chain.summary), ("backup", chain.backup))
        if config and config != chain.chat
    }


async def _background(app: App, role: str, config: LlmConfig) -> tuple[Status, str]:
    model = LanguageModel(config, app.store)
    try:
        seconds = await model.time_to_first_word()
        return "ok", f"{model.description} began to answer in {seconds:.1f} s"
    except VoiceAgentError as error:
        # The client's advice names the chat model's settings.
        own = "(llm_" if getattr(app.settings, f"{role}_url") else "(llm_model"
        return "fail", str(error).replace(own, own.replace("llm", role))
    finally:
        await model.close()


async def _embeddings(app: App) -> tuple[Status, str]:
    """Loading an embedder tries it. Without one memory still works, so a failure is a warning."""
    await app.memory.load_embedder()
    status = await app.memory.status(LOCAL_USER, app.persona_name)
    if app.memory.notice:
        return "warn", app.memory.notice
    return "ok", f"{status.model} embeds text" if status.model else "off; memory is searched by keywords"
