"""The voice library and its studio."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path, PurePath
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Depends, Request
from fastapi.responses import Response
from pydantic import BaseModel, Field

from tts.audio import RATE, Audio, Samples
from tts.clips import Clip, prepare_clip
from tts.gpt_sovits.wire import DEFAULT_URL, answers_at, server_url
from voice_agent import studio
from voice_agent.asr.whisper import Transcript
from voice_agent.errors import VoiceAgentError
from voice_agent.schema import ApiModel
from voice_agent.server.context import ReadyApp, TheApp, file_response
from voice_agent.server.hangups import unless_hung_up
from voice_agent.settings import Name, Secret, Text
from voice_agent.voices import drafts
from voice_agent.voices.clip_names import read_name
from voice_agent.voices.voicefile import transcript_language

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


class ImportedPack(ApiModel):
    voice: VoiceSummary
    transcripts: dict[str, str] = Field(description="That of the usual clip, as `reference`, and of each emotion's.")
    notes: list[str] = Field(description="Remarks on the pack, for the user.")


class ServerToFind(BaseModel):
    url: Text


class ServerFinding(ApiModel):
    found: bool


@router.get("/voices")
async def list_voices(app: TheApp) -> list[ListedVoice]:
    return [ListedVoice.model_validate(voice) for voice in studio.voice_listing(app)]


@router.post("/voices", status_code=201)
async def add_voice(body: NewVoice, app: TheApp, clips: Clips) -> VoiceSummary:
    return VoiceSummary.model_validate(await asyncio.to_thread(app.voices.add, body.draft(clips)))


@router.post("/voices/clips", status_code=201)
async def prepare(
    request: Request, app: ReadyApp, clips: Clips, language: Name | None = None, filename: Text | None = None
) -> PreparedClip:
    """The body is the recording itself. If its `filename` is a sentence, that is the transcript."""
    named = read_name(PurePath(filename or "")).transcript
    clip = await asyncio.to_thread(prepare_clip, await request.body(), keep_whole=bool(named))
    if named and not clip.cut:
        heard = Transcript(named, language or transcript_language(named))
    else:
        heard = await studio.transcribe_clip(app, clip, language)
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


@router.post("/voices/packs", status_code=201)
async def import_pack(
    request: Request, app: ReadyApp, name: Name | None = None, url: Text = DEFAULT_URL, language: Name | None = None
) -> ImportedPack:
    """The body is a GPT-SoVITS voice pack, as a ZIP or tar archive. With no `name`, it takes that of its weights."""
    from voice_agent.voices.packs import read_pack

    async def transcribe(clip: Clip, language: str | None) -> str:
        return (await studio.transcribe_clip(app, clip, language)).text

    server_url(url)
    app.voices.require_free(name or "")
    with app.voices.scratch() as scratch:
        await _save(request.stream(), archive := scratch / "archive")
        pack = await read_pack(archive, scratch, transcribe, name or "", url, language=language)
        voice = VoiceSummary.model_validate(await asyncio.to_thread(app.voices.add, pack.draft))
    return ImportedPack(voice=voice, transcripts=dict(pack.transcripts), notes=list(pack.notes))


async def _save(chunks: AsyncIterator[bytes], path: Path) -> None:
    with await asyncio.to_thread(lambda: path.open("wb")) as file:
        async for chunk in chunks:
            await asyncio.to_thread(file.write, chunk)


@router.post("/voices/server")
async def find_server(body: ServerToFind) -> ServerFinding:
    """Whether a GPT-SoVITS server answers at an address."""
    return ServerFinding(found=await answers_at(body.url))


@router.get("/voices/clips/{id}", **file_response("audio/wav"))
async def clip_sound(id: str, clips: Clips) -> Response:
    return Response(clips[id].wav, media_type="audio/wav")


@router.post("/voices/preview", **file_response("audio/wav"))
async def preview(body: Preview, request: Request, app: TheApp, clips: Clips) -> Response:
    """Hanging up cancels it, which frees the speech server for the next one."""
    voice = body.draft.draft(clips) if body.draft else body.voice
    if voice is None:
        raise VoiceAgentError("Name a voice, or send a draft.", "invalid")

    async def speak() -> list[Samples]:
        return [samples async for samples in app.voices.preview(voice, body.text)]

    sound = await unless_hung_up(request, speak()) or []
    return Response(Audio(np.concatenate([np.zeros(0, np.float32), *sound]), RATE).wav(), media_type="audio/wav")


@router.put("/voices/{id}/emotions/{emotion}")
async def set_emotion(id: str, emotion: Name, body: EmotionClip, app: TheApp, clips: Clips) -> VoiceSummary:
    return VoiceSummary.model_validate(
        await asyncio.to_thread(app.voices.set_emotion, id, emotion, clips[body.clip], body.transcript)
    )


@router.delete("/voices/{id}", status_code=204)
async def remove_voice(id: str, app: TheApp) -> None:
    await studio.remove_voice(app, id)
