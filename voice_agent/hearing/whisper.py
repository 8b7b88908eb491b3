"""Whisper on a window fitted to the speech.

The encoder's cost grows with its window, which faster-whisper always fills to 30 s. Driving the model directly
makes a short utterance three times quicker, but skips faster-whisper's guards, so ours stand in.
"""

import logging
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voice_agent.errors import VoiceAgentError
from voice_agent.hearing import RATE, Samples, guards
from voice_agent.language import HAN
from voice_agent.model_store.cores import usable_cores

log = logging.getLogger(__name__)

LANGUAGES = ("en", "zh")
WINDOW_FRAMES = 3000  # 30 s of mel frames
# With less silence after the speech, the stock weights fail to stop, and repeat themselves.
PADDING_FRAMES = 1000
# Above the quickest speech in either language; a result that reaches the cap is a loop.
TOKENS_PER_SECOND = 12
MAX_TOKENS = 220
MAX_HINT_TOKENS = 150
# Biases Whisper toward simplified script and punctuation.
MANDARIN_HINT = "以下是普通话的句子。"
# Whisper mixes these with their full-width forms.
_AFTER_HAN = re.compile(f"(?<=[{HAN}])([,?!;:]) ?")


@dataclass(frozen=True)
class Transcript:
    text: str
    language: str


@dataclass(frozen=True)
class _Decoded:
    text: str
    log_probability: float
    no_speech: float
    looping: bool


class Whisper:
    """Blocking, and for one thread at a time."""

    def __init__(self, folder: Path) -> None:
        import ctranslate2
        import opencc

        self._simplify = opencc.OpenCC("t2s").convert
        if ctranslate2.get_cuda_device_count():
            try:
                self._load(folder, "cuda", "auto")
                return
            except (RuntimeError, ValueError) as error:
                # A GPU without cuBLAS or cuDNN shows only at the first inference, which `_load` includes.
                log.warning("Whisper cannot use the GPU (%s), so it runs on the CPU.", error)
        try:
            self._load(folder, "cpu", "int8")
        except (RuntimeError, ValueError) as error:
            raise VoiceAgentError(f"The Whisper model in {folder} does not load: {error}", "asr_failed") from error

    def _load(self, folder: Path, device: str, compute_type: str) -> None:
        from faster_whisper import WhisperModel
        from faster_whisper.tokenizer import Tokenizer

        threads = min(4, usable_cores())
        self.device = device
        self._model = WhisperModel(str(folder), device=device, compute_type=compute_type, cpu_threads=threads)
        multilingual = self._model.model.is_multilingual
        self._tokenizers = {
            language: Tokenizer(self._model.hf_tokenizer, multilingual, task="transcribe", language=language)
            for language in (LANGUAGES if multilingual else ("en",))
        }
        self._decode(self._encode(np.zeros(RATE // 2, np.float32), 200), "en", "", max_tokens=2)

    def transcribe(
        self,
        samples: Samples,
        language: str,
        names: Sequence[str] = (),
        voice: float = 1.0,
        abandoned: threading.Event | None = None,
    ) -> Transcript:
        """Up to 30 s of speech. `language` may be "auto". The text is empty if nobody spoke.

        `voice` is the detector's highest probability of speech in these samples.
        """
        if language != "auto" and language not in self._tokenizers:
            raise VoiceAgentError("This Whisper model knows only English. Choose another asr_model.", "asr_failed")
        encoded = self._encode(samples, PADDING_FRAMES)
        if abandoned and abandoned.is_set():
            return Transcript("", language)
        if language == "auto":
            language = self._detect(encoded)
        hint = _hint(language, names)
        max_tokens = min(MAX_TOKENS, 12 + round(TOKENS_PER_SECOND * len(samples) / RATE))
        result = self._decode(encoded, language, hint, max_tokens)
        if result.looping and result.no_speech < 0.6 and not (abandoned and abandoned.is_set()):
            result = self._decode(self._encode(samples, WINDOW_FRAMES), language, hint, max_tokens)
        text = guards.without_inventions(self._simplify(result.text))
        text = guards.unlooped(text) if result.looping else text
        parroted = language == "zh" and guards.bare(text) == guards.bare(MANDARIN_HINT)
        if parroted or not guards.credible(text, result.log_probability, result.no_speech, result.looping, voice):
            text = ""
        return Transcript(_AFTER_HAN.sub(lambda mark: chr(ord(mark[1]) + 0xFEE0), text), language)

    def _encode(self, samples: Samples, padding: int) -> Any:
        mel = self._model.feature_extractor(samples, padding=400)[:, :WINDOW_FRAMES]
        # Every frame of zeros has this one value, so the padding needs no transform.
        silence = max(float(mel.max()) - 2, -1.5)
        padding = min(padding, WINDOW_FRAMES - mel.shape[1])
        return self._model.encode(np.pad(mel, ((0, 0), (0, padding)), constant_values=silence))

    def _detect(self, encoded: Any) -> str:
        if len(self._tokenizers) == 1:
            return "en"
        likelihood = dict(self._model.model.detect_language(encoded)[0])
        return max(LANGUAGES, key=lambda language: likelihood[f"<|{language}|>"])

    def _decode(self, encoded: Any, language: str, hint: str, max_tokens: int) -> _Decoded:
        tokenizer = self._tokenizers[language]
        previous = tokenizer.encode(hint)[-MAX_HINT_TOKENS:] if hint else []
        prompt = self._model.get_prompt(tokenizer, previous, without_timestamps=True)
        # CTranslate2 generates at most half of `max_length`, and at most what the prompt leaves of it.
        max_length = max(2 * max_tokens, len(prompt) + max_tokens)
        (result,) = self._model.model.generate(
            encoded, [prompt], beam_size=1, max_length=max_length, return_scores=True, return_no_speech_prob=True
        )
        tokens = result.sequences_ids[0]
        text = tokenizer.decode(tokens).strip()
        return _Decoded(text, result.scores[0], result.no_speech_prob, len(tokens) >= max_tokens or guards.loops(text))


def _hint(language: str, names: Sequence[str]) -> str:
    """Text that Whisper takes to have come just before, and whose spellings it follows."""
    if language == "zh":
        return ("、".join(names) + "。" if names else "") + MANDARIN_HINT
    return f" {', '.join(names)}." if names else ""
