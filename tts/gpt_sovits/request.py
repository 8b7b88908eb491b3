"""What is asked of a GPT-SoVITS server, and its JSON for each kind of server. No I/O."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from tts.clause import MAX_CLAUSE_CHARACTERS, phrases, speakable, spoken_seconds
from tts.errors import VoiceError, brief

# Tagged releases of api_v2.py stream whole phrases; later ones also stream within a phrase.
Api = Literal["current", "tagged", "legacy"]

SPOKEN = ("en", "zh", "ja", "ko", "yue")
LANGUAGES = (*SPOKEN, "all_zh", "all_ja", "all_ko", "all_yue", "auto", "auto_yue")
# The server checks no ranges, and some values hang it. Whole-number bounds mean a whole number.
SAMPLING: Mapping[str, tuple[float, float]] = {
    "top_k": (1, 100),
    "top_p": (0.01, 1.0),
    "temperature": (0.01, 2.0),
    "repetition_penalty": (0.5, 2.0),
    "seed": (-1, 2**32 - 1),
    "sample_steps": (4, 128),
}
SPEEDS = (0.5, 2.0)
_LEGACY_SAMPLING = ("top_k", "top_p", "temperature", "sample_steps")
_SHORTEST_PHRASE = 1.2
_PHRASE_PAUSE = 0.15


@dataclass(frozen=True)
class Reference:
    """A 3 to 10 second recording at `path` on the server's disk, what is said in it, and its language."""

    path: str
    transcript: str
    language: str


@dataclass(frozen=True)
class Weights:
    """Paths on the server's disk of a fine-tuned .ckpt and .pth. The server unpickles them: name only trusted files."""

    gpt: str
    sovits: str


@dataclass(frozen=True)
class SynthesisRequest:
    text: str
    language: str
    reference: Reference
    weights: Weights | None = None
    speed: float = 1.0
    sampling: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.text) > MAX_CLAUSE_CHARACTERS:
            raise VoiceError(f"A request is limited to {MAX_CLAUSE_CHARACTERS:,} characters.", "text_too_long")
        if not speakable(self.text):
            raise VoiceError("The text has no letter or digit to speak.", "bad_request")
        for language in (self.language, self.reference.language):
            if language.lower() not in LANGUAGES:
                message = f"GPT-SoVITS has no language “{brief(language, 20)}”. Use en, zh, ja, ko, yue or auto."
                raise VoiceError(message, "bad_request")
        for name, value in [*self.sampling.items(), ("speed", self.speed)]:
            if name not in SAMPLING and name != "speed":
                raise VoiceError(f"The sampling settings are {', '.join(SAMPLING)}.", "bad_request")
            low, high = SAMPLING.get(name, SPEEDS)
            if not low <= value <= high or (isinstance(low, int) and value % 1):
                raise VoiceError(f"{name} must be from {low} to {high}.", "bad_request")

    @property
    def seconds(self) -> float:
        return spoken_seconds(self.text) / self.speed

    def lines(self, *, split: bool) -> list[str]:
        """The server's own splitters cut inside "Dr. Li" and leave scraps, but it also splits at newlines."""
        text = " ".join(re.sub(r"(?<=\d),(?=\d{3}\b)", "", self.text).split())
        # Punctuation at the start would become a fragment with nothing to say.
        text = text.lstrip(",;:!?…—，。；：！？、 ")
        text = re.sub(r"^\.+(?!\d)\s*", "", text)
        return phrases(text, _SHORTEST_PHRASE) if split else [text]

    def body(self, api: Api, *, split: bool, streamed: bool = True) -> dict[str, object]:
        text = "\n".join(self.lines(split=split))
        reference = self.reference
        transcript = " ".join(reference.transcript.split())
        if api == "legacy":
            if reference.path and not transcript:
                # It would ignore the reference and speak in its default voice.
                raise VoiceError("The legacy GPT-SoVITS server needs the reference's transcript.", "transcript_missing")
            return {
                "text": text,
                "text_language": self.language.lower(),
                "refer_wav_path": reference.path,
                "prompt_text": transcript,
                "prompt_language": reference.language.lower(),
                "speed": self.speed,
                **{name: value for name, value in self.sampling.items() if name in _LEGACY_SAMPLING},
            }
        return {
            "text": text,
            "text_lang": self.language.lower(),
            "ref_audio_path": reference.path,
            "prompt_text": transcript,
            "prompt_lang": reference.language.lower(),
            "speed_factor": self.speed,
            "text_split_method": "cut0",
            "fragment_interval": _PHRASE_PAUSE,
            "media_type": "wav",
            # Mode 3 starts sooner than 2, but cuts in mid-sound.
            "streaming_mode": (2 if api == "current" else True) if streamed else False,
            **self.sampling,
        }
