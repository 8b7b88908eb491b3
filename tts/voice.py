"""What a voice is: plain data, whichever engine speaks it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

MAX_CLIP_BYTES = 50_000_000
# A GPT-SoVITS pack of the largest model is about 1 GB.
MAX_PACK_BYTES = 4_000_000_000


@dataclass(frozen=True, kw_only=True)
class _Voice:
    id: str
    name: str
    language: str
    speed: float = 1.0


@dataclass(frozen=True, kw_only=True)
class PiperVoice(_Voice):
    """`model` is a catalogue name, or the path of an .onnx file with its .onnx.json beside it."""

    engine: ClassVar[str] = "piper"
    model: str | Path
    speaker: int | None = None


@dataclass(frozen=True, kw_only=True)
class KokoroVoice(_Voice):
    """`blend` gives each voice's share, and the shares add up to 1. A voice is a catalogue name or a .bin file."""

    engine: ClassVar[str] = "kokoro"
    blend: Mapping[str | Path, float]
    british: bool = False


@dataclass(frozen=True, kw_only=True)
class Sample:
    """A reference recording: `clip` on this machine, or `server_path` on the server's."""

    transcript: str
    language: str
    clip: Path | None = None
    server_path: str | None = None


@dataclass(frozen=True, kw_only=True)
class GptSovitsVoice(_Voice):
    """`path_map` takes folders on this machine to the same folders as the servers see them.

    `text_language` settles text whose script does not: digits, and Chinese characters alone.
    """

    engine: ClassVar[str] = "gpt-sovits"
    urls: tuple[str, ...]
    reference: Sample
    emotions: Mapping[str, Sample] = field(default_factory=dict)
    path_map: Mapping[str, str] = field(default_factory=dict)
    text_language: str | None = None
    gpt_weights: str | None = None
    sovits_weights: str | None = None
    sampling: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class OpenAiVoice(_Voice):
    """`languages` are those it speaks besides `language`."""

    engine: ClassVar[str] = "openai"
    url: str
    model: str
    voice: str
    languages: tuple[str, ...] = ()
    api_key: str | None = field(default=None, repr=False)
    api_key_env: str | None = None


EmbeddedVoice = PiperVoice | KokoroVoice
Voice = EmbeddedVoice | GptSovitsVoice | OpenAiVoice


@dataclass(frozen=True)
class VoiceInfo:
    """What a picker shows. It holds no key.

    `source` is folder, environment or catalogue. `installed` is false until a catalogue model is downloaded.
    `problem` says why the voice's file cannot be used.
    """

    id: str
    name: str
    engine: str
    language: str
    source: str
    installed: bool = True
    emotions: tuple[str, ...] = ()
    problem: str | None = None
    gender: str = ""  # of a catalogue voice: female or male
