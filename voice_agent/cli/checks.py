"""The checks that `doctor` runs. Each really uses its part."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

import httpx
from aiortc import RTCConfiguration, RTCPeerConnection

from tts.decode import decode_audio
from tts.errors import VoiceError
from tts.speaker import Speaker
from voice_agent import hearing
from voice_agent.app import App
from voice_agent.conversation.recital import recite
from voice_agent.errors import VoiceAgentError
from voice_agent.llm import ChatMessage
from voice_agent.server.run import bind
from voice_agent.transport.ice import IceConfig

Status = Literal["ok", "warn", "fail"]
_SENTENCES = {"en": "Good morning, how are you today?", "zh": "早上好，你今天怎么样？"}
_CONNECT_S = 15


@dataclass(frozen=True)
class Finding:
    part: str
    status: Status
    detail: str


async def examine(app: App) -> AsyncIterator[Finding]:
    spoken: list[bytes] = []  # WAV files from the voices, for the recognizer to hear
    checks: dict[str, Callable[[App], Awaitable[tuple[Status, str]]]] = {
        "database": _database,
        "persona": _persona,
        "port": _port,
        "webrtc": _webrtc,
        **{f"voice {name}": partial(_voice, name=name, spoken=spoken) for name in _voices_to_try(app)},
        "recognizer": partial(_recognizer, spoken=spoken),
        "llm": _llm,
    }
    for part, check in checks.items():
        try:
            yield Finding(part, *await check(app))
        except (VoiceAgentError, VoiceError) as error:
            yield Finding(part, "fail", str(error))


def _voices_to_try(app: App) -> list[str]:
    with suppress(VoiceAgentError):  # an unknown persona is the finding of another check
        return list(app.profile().voices)
    return []


async def _database(app: App) -> tuple[Status, str]:
    await app.database.open()
    return "ok", str(app.database.path)


async def _persona(app: App) -> tuple[Status, str]:
    profile = app.profile()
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


async def _voice(app: App, name: str, spoken: list[bytes]) -> tuple[Status, str]:
    language = app.voices.info(name).language
    speaker = Speaker(app.voices, lambda: [name], lambda _: None, strict=True)
    await speaker.warm()
    began = time.monotonic()
    audio = await recite(speaker, _SENTENCES.get(language, _SENTENCES["en"]), language)
    spoken.append(audio.wav())
    return "ok", f"made {audio.seconds:.1f} s of speech in {time.monotonic() - began:.1f} s"


async def _recognizer(app: App, spoken: list[bytes]) -> tuple[Status, str]:
    await app.load_recognizer(app.settings)
    model = f"{app.settings.asr_model} on {app.recognizer.device}"
    if not spoken:
        return "warn", f"{model} loads, but no voice gave it anything to hear"
    began = time.monotonic()
    heard = await app.recognizer.transcribe_recording(decode_audio(spoken[0], hearing.RATE, 60), "auto")
    if not heard.text:
        return "fail", f"{model} heard nothing in a spoken sentence"
    return "ok", f'{model} heard "{heard.text}" in {time.monotonic() - began:.1f} s'


async def _llm(app: App) -> tuple[Status, str]:
    await app.llm.start()
    began = time.monotonic()
    async with aclosing(app.llm.stream([ChatMessage("user", "Say hello.")], max_tokens=200)) as words:
        await anext(words)
    answered = f"{app.llm.description} began to answer in {time.monotonic() - began:.1f} s"
    return ("warn", f"{answered}. {app.llm.notice}") if app.llm.notice else ("ok", answered)
