"""The voice library and its studio."""

import asyncio
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Depends, Request
from fastapi.responses import Response
from pydantic import BaseModel, Field

from tts.audio import RATE, Audio
from tts.clips import Clip, prepare_clip
from voice_agent.errors import VoiceAgentError
from voice_agent.schema import ApiModel
from voice_agent.server.context import ReadyApp, TheApp, file_response
from voice_agent.settings import Name, Secret, Text
from voice_agent.voices import drafts

router = APIRouter()

# Clips that were prepared and may yet be saved. Each is about 3 MB.
MAX_PENDING_CLIPS = 8


class _PendingClips(dict[str, Clip]):
    def __missing__(self, id: str) -> Clip:
        raise VoiceAgentError("That recording is no longer here. Record or drop it again.", "not_found")


async def _pending_clips(request: Request) -> _PendingClips:
    if not hasattr(request.app.state, "clips"):
        request.app.state.clips = _PendingClips()
    clips: _PendingClips = request.app.state.clips
    return clips


Clips = Annotated[_PendingClips, Depends(_pending_clips)]


class NewGptSovits(BaseModel):
    engine: Literal["gpt-sovits"] = "gpt-sovits"
    name: Name
    url: Text | Annotated[list[Text], Field(max_length=32)]
    clip: Text | None = None
    transcript: str = Field(max_length=2000)
    language: Name | None = None
    server_path: Text | None = None
    path_map: dict[Text, Text] | None = None
    gpt_weights: Text | None = None
    sovits_weights: Text | None = None
    speed: float | None = None

    def draft(self, clips: _PendingClips) -> drafts.VoiceDraft:
        fields = self.model_dump(exclude={"engine", "clip"})
        return drafts.gpt_sovits_draft(clip=clips[self.clip] if self.clip else None, **fields)


class NewOpenAi(BaseModel):
    engine: Literal["openai"]
    name: Name
    url: Text
    model: Text
    voice: Text
    languages: list[Name] = ["en"]
    api_key: Secret | None = None
    speed: float | None = None

    def draft(self, clips: _PendingClips) -> drafts.VoiceDraft:
        return drafts.openai_draft(**self.model_dump(exclude={"engine"}))


class NewKokoro(BaseModel):
    engine: Literal["kokoro"]
    name: Name
    blend: dict[Annotated[str, Field(pattern=r"^\w{1,80}$")], float] = Field(
        max_length=8, description="The weight of each of Kokoro's voices. The first gives the language."
    )
    language: Name | None = None
    speed: float | None = None

    def draft(self, clips: _PendingClips) -> drafts.VoiceDraft:
        return drafts.kokoro_draft(**self.model_dump(exclude={"engine"}))


NewVoice = Annotated[NewGptSovits | NewKokoro | NewOpenAi, Field(discriminator="engine")]


class Preview(BaseModel):
    """Of a saved `voice`, or of a `draft`."""

    voice: Name | None = None
    draft: NewVoice | None = None
    text: Text | None = None


class EmotionClip(BaseModel):
    clip: Text
    transcript: str = Field(max_length=2000)


class VoiceSummary(ApiModel):
    id: str
    name: str
    engine: str
    language: str
    source: Literal["folder", "environment", "catalogue"]
    installed: bool = Field(description="False until a catalogue voice's model is downloaded.")
    emotions: tuple[str, ...] = Field(description="Those that have a clip of their own.")
    problem: str | None = Field(description="Why the voice's file cannot be used.")
    gender: str = Field(description="Of a catalogue voice: female or male. Otherwise it is empty.")


class ListedVoice(VoiceSummary):
    active: bool = Field(description="It is the voice in use.")


class PreparedClip(ApiModel):
    clip: str = Field(description="Its id, for a new voice or an emotion.")
    url: str = Field(description="Where it can be heard.")
    seconds: float
    transcript: str = Field(description="Empty if its language cannot be recognized here.")
    language: str
    notes: tuple[str, ...] = Field(description="Remarks on the recording, for the user.")


@router.get("/voices")
async def list_voices(app: TheApp) -> list[ListedVoice]:
    return [ListedVoice.model_validate(voice) for voice in app.voice_listing()]


@router.post("/voices", status_code=201)
async def add_voice(body: NewVoice, app: TheApp, clips: Clips) -> VoiceSummary:
    return VoiceSummary.model_validate(await asyncio.to_thread(app.voices.add, body.draft(clips)))


@router.post("/voices/clips", status_code=201)
async def prepare(request: Request, app: ReadyApp, clips: Clips, language: Name | None = None) -> PreparedClip:
    """The body is the recording itself."""
    clip = await asyncio.to_thread(prepare_clip, await request.body())
    heard = await app.transcribe_clip(clip, language)
    clips.pop(clip.filename, None)
    clips[clip.filename] = clip
    if len(clips) > MAX_PENDING_CLIPS:
        del clips[next(iter(clips))]
    return PreparedClip(
        clip=clip.filename,
        url=f"/api/voices/clips/{clip.filename}",
        seconds=round(clip.audio.seconds, 2),
        transcript=heard.text,
        language=heard.language,
        notes=clip.notes,
    )


@router.get("/voices/clips/{id}", **file_response("audio/wav"))
async def clip_sound(id: str, clips: Clips) -> Response:
    return Response(clips[id].wav, media_type="audio/wav")


@router.post("/voices/preview", **file_response("audio/wav"))
async def preview(body: Preview, app: TheApp, clips: Clips) -> Response:
    voice = body.draft.draft(clips) if body.draft else body.voice
    if voice is None:
        raise VoiceAgentError("Name a voice, or send a draft.", "invalid")
    sound = [samples async for samples in app.voices.preview(voice, body.text)]
    return Response(Audio(np.concatenate([np.zeros(0, np.float32), *sound]), RATE).wav(), media_type="audio/wav")


@router.put("/voices/{id}/emotions/{emotion}")
async def set_emotion(id: str, emotion: Name, body: EmotionClip, app: TheApp, clips: Clips) -> VoiceSummary:
    return VoiceSummary.model_validate(
        await asyncio.to_thread(app.voices.set_emotion, id, emotion, clips[body.clip], body.transcript)
    )


@router.delete("/voices/{id}", status_code=204)
async def remove_voice(id: str, app: TheApp) -> None:
    await app.remove_voice(id)
