"""Voices that are not saved yet. Making one checks nothing on a server and writes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tts.clause import speakable
from tts.errors import VoiceError
from voice_agent.voices.voicefile import piper_language

if TYPE_CHECKING:
    from tts.clips import Clip

MAX_MODEL_BYTES = 1_000_000_000


@dataclass(frozen=True)
class VoiceDraft:
    """The settings of a voice.toml, and the files that go beside it."""

    settings: Mapping[str, Any] = field(repr=False)
    files: Mapping[str, bytes | Path] = field(default_factory=dict, repr=False)


def gpt_sovits_draft(
    name: str,
    url: str | Sequence[str],
    clip: "Clip | None",
    transcript: str,
    language: str | None = None,
    *,
    server_path: str | None = None,
    path_map: Mapping[str, str] | None = None,
    gpt_weights: str | None = None,
    sovits_weights: str | None = None,
    speed: float | None = None,
    sampling: Mapping[str, float] | None = None,
) -> VoiceDraft:
    """Give a `clip`, a `server_path` to a recording that the server already has, or both."""
    settings = {
        "name": name,
        "engine": "gpt-sovits",
        "url": url if isinstance(url, str) else list(url),
        "language": language,
        "speed": speed,
        "gpt_weights": gpt_weights,
        "sovits_weights": sovits_weights,
        "reference": sample_settings(clip, transcript, server_path=server_path),
        "sampling": dict(sampling) if sampling else None,
        "path_map": dict(path_map) if path_map else None,
    }
    return VoiceDraft(_given(settings), {clip.filename: clip.wav} if clip else {})


def piper_draft(name: str, model: str | Path, *, speaker: int | None = None, speed: float | None = None) -> VoiceDraft:
    """`model` is a catalogue name, or the Path of an .onnx file, which is copied along with its .onnx.json."""
    settings = {"name": name, "engine": "piper", "model": model, "speaker": speaker, "speed": speed}
    if isinstance(model, str):
        return VoiceDraft(_given(settings))
    if model.suffix.lower() != ".onnx" or not model.is_file():
        raise VoiceError(f"{model} is not an .onnx file.", "bad_voice")
    if model.stat().st_size > MAX_MODEL_BYTES:
        raise VoiceError(f"{model} is larger than the limit of {MAX_MODEL_BYTES // 10**6:,} MB.", "too_large")
    settings |= {"model": "model.onnx", "language": piper_language(model)}
    files = {"model.onnx": model, "model.onnx.json": model.with_name(model.name + ".json")}
    if settings["language"] == "zh" and (model.parent / "g2pW").is_dir():
        files["g2pW"] = model.parent / "g2pW"
    return VoiceDraft(_given(settings), files)


def kokoro_draft(
    name: str, blend: Mapping[str | Path, float], language: str | None = None, *, speed: float | None = None
) -> VoiceDraft:
    """`blend` gives the weight of each voice: a catalogue name, or the Path of a .bin file, which is copied."""
    files = {voice.name: voice for voice in blend if isinstance(voice, Path)}
    if files:
        from tts.kokoro.model import read_style

        read_style(dict.fromkeys(files.values(), 1.0))
    weights = {voice.name if isinstance(voice, Path) else voice: weight for voice, weight in blend.items()}
    if len(weights) < len(blend):
        raise VoiceError("Two of the files have the same name. Rename one.", "bad_voice")
    settings = {"name": name, "engine": "kokoro", "language": language, "speed": speed, "blend": weights}
    return VoiceDraft(_given(settings), files)


def openai_draft(
    name: str,
    url: str,
    model: str,
    voice: str,
    *,
    languages: Sequence[str] = ("en",),
    api_key: str | None = None,
    api_key_env: str | None = None,
    speed: float | None = None,
) -> VoiceDraft:
    settings = {"name": name, "engine": "openai", "url": url, "model": model, "voice": voice, "speed": speed}
    return VoiceDraft(
        _given({**settings, "languages": list(languages), "api_key": api_key, "api_key_env": api_key_env})
    )


def sample_settings(
    clip: "Clip | None", transcript: str, language: str | None = None, server_path: str | None = None
) -> dict[str, Any]:
    if not speakable(transcript):
        raise VoiceError("The transcript is empty. Write down exactly what is said in the clip.", "transcript_missing")
    name = clip.filename if clip else None
    return _given({"clip": name, "server_path": server_path, "transcript": transcript, "language": language})


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value not in (None, "")}
