"""What the page's studio and the `voices` command both do."""

import asyncio
from dataclasses import asdict
from typing import Any

from tts.clips import Clip
from tts.languages import LANGUAGES
from tts.voice import VoiceInfo
from voice_agent import asr
from voice_agent.app import App
from voice_agent.asr.whisper import Transcript
from voice_agent.profiles import take_voice_from_personas


def voice_listing(app: App) -> list[dict[str, Any]]:
    chosen = {name.casefold() for name in app.profile().voices[:1]}
    return [
        asdict(voice) | {"active": bool(chosen & {voice.id.casefold(), voice.name.casefold()})}
        for voice in app.voices.list()
    ]


async def remove_voice(app: App, name: str) -> VoiceInfo:
    voice = await asyncio.to_thread(app.voices.remove, name)
    if (app.settings.voice or "").casefold() in (voice.id.casefold(), voice.name.casefold()):
        await app.change_settings({"voice": None})
    await asyncio.to_thread(take_voice_from_personas, app.personas, voice)
    for call in app.calls:
        call.voice_changed()
    return voice


async def transcribe_clip(app: App, clip: Clip, language: str | None) -> Transcript:
    """The text is empty for a language that Whisper does not know, and is then the user's to write."""
    language = (language or "auto").lower().partition("-")[0]
    if language not in (*LANGUAGES, "auto"):
        return Transcript("", language)
    return await app.recognizer.transcribe_recording(clip.samples(asr.RATE), language)
