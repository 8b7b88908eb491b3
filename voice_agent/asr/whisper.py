"""Whisper on a window fitted to the speech.

The encoder's cost grows with its window, which faster-whisper always fills to 30 s. Driving the model directly
makes a short utterance five times quicker, but skips faster-whisper's guards, so ours stand in.
"""

import logging
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from voice_agent.asr import RATE, Samples, guards, prompt
from voice_agent.asr.end_of_turn import finality
from voice_agent.errors import VoiceAgentError
from voice_agent.model_store.machine import usable_cores

log = logging.getLogger(__name__)

LANGUAGES = ("en", "zh")
WINDOW_FRAMES = 3000  # 30 s of mel frames
# With less silence after the speech, the stock weights fail to stop, and repeat themselves.
PADDING_FRAMES = 1000
# It is mostly the decoder that needs that silence, and encoded silence is much the same after any speech. So in a
# hasty pass the encoder gets only this much, and the decoder also gets a stretch that was encoded once, at the start.
ENCODED_PADDING_FRAMES = 150
BORROWED_FRAMES = PADDING_FRAMES - ENCODED_PADDING_FRAMES
# That is measured for the size of this width, base. Others get the whole padding.
_BORROWING_WIDTH = 512
# The borrowed silence comes from a window this long. Speech that reaches its end gets the whole padding too.
_LENDING_FRAMES = 2000
# Greedy decoding mishears almost only where some token was less likely than this. A beam search does better there.
# A second pass on the full padding corrected fewer words and took longer. A beam on more turns was no better.
_SURE, _BEAM = 0.4, 5
# Quiet speech is raised to this peak, by at most this factor.
_PEAK, _MOST_GAIN = 0.4, 30
# Above the quickest speech in either language; a result that reaches the cap is a loop.
TOKENS_PER_SECOND = 12
MAX_TOKENS = 220
MAX_HINT_TOKENS = 150
_STOPS = (".", "?", "!", "。", '."', '?"', '!"')
_WORDY = re.compile(r"[\w\ufffd]")  # a token may be a part of a character


@dataclass(frozen=True)
class Transcript:
    text: str
    language: str
    finality: float = 0.0  # log odds that the utterance is whole
    provisional: bool = False  # it was heard in haste and is in doubt, so asking again without haste may differ
    # For a provisional one: the model that heard it, and its encoding of the sound, unless that made it loop.
    encoding: tuple[object, Any] | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class _Decoded:
    text: str
    log_probability: float
    no_speech: float
    looping: bool
    weakest: float  # the probability of the least likely token of its words
    closure: float  # the log odds that the decoder gave to a sentence ending where the words do
    restarted: bool = False  # it looped by saying all of its words again, and `text` is their first round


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
        # CTranslate2 chooses its own backend: MKL in place of oneDNN was over ten times slower on an AMD EPYC.
        self._model = WhisperModel(str(folder), device=device, compute_type=compute_type, cpu_threads=threads)
        multilingual = self._model.model.is_multilingual
        self._tokenizers = {
            language: Tokenizer(self._model.hf_tokenizer, multilingual, task="transcribe", language=language)
            for language in (LANGUAGES if multilingual else ("en",))
        }
        self._stops = sorted({token for mark in _STOPS for token in self._single_token(mark)})
        self._silence: Samples | None = None
        hiss = np.random.default_rng(0).normal(0, 0.01, RATE // 2).astype(np.float32)
        encoded = self._encode(hiss, 50)
        self._decode(encoded, "en", "", max_tokens=2)
        if device == "cpu" and encoded.shape[-1] == _BORROWING_WIDTH:
            self._silence = np.array(self._encode(hiss, _LENDING_FRAMES - 50))

    def _single_token(self, text: str) -> list[int]:
        tokens: list[int] = self._tokenizers["en"].encode(text)
        return tokens if len(tokens) == 1 else []

    def transcribe(
        self,
        samples: Samples,
        language: str,
        names: Sequence[str] = (),
        voice: float = 1.0,
        abandoned: threading.Event | None = None,
        before: str = "",
        hasty: bool = False,
        doubted: Transcript | None = None,
    ) -> Transcript:
        """Up to 30 s of speech. `language` may be "auto". The text is empty if nobody spoke.

        `voice` is the detector's highest probability of speech in these samples, and `before` the words that
        led up to them. In a call it is `hasty`, and is asked again with a provisional result as `doubted`.
        """
        if language != "auto" and language not in self._tokenizers:
            raise VoiceAgentError("This Whisper model knows only English. Choose another asr_model.", "asr_failed")
        samples = samples * np.clip(_PEAK / (np.abs(samples).max(initial=0) + 1e-9), 1, _MOST_GAIN)
        encoded = doubted.encoding[1] if doubted and doubted.encoding and doubted.encoding[0] is self else None
        # Mandarin loops on the borrowed silence.
        if encoded is None and hasty and language == "en":
            encoded = self._encode_in_haste(samples)
        if encoded is None:
            encoded = self._encode(samples, PADDING_FRAMES)
        if abandoned and abandoned.is_set():
            return Transcript("", language)
        if language == "auto":
            language = self._detect(encoded)
        hint = prompt.hint(language, names, before)
        max_tokens = min(MAX_TOKENS, 12 + round(TOKENS_PER_SECOND * len(samples) / RATE))
        result = self._decode(encoded, language, hint, max_tokens, 1 if hasty or language != "en" else _BEAM)
        if (names or before) and prompt.repeats(result.text, hint):
            # Given sound that it cannot read, Whisper reads out its prompt. Real words come out much the same without.
            plain = self._decode(encoded, language, prompt.hint(language, (), ""), max_tokens)
            result = result if prompt.agree(result.text, plain.text) else plain
        checkable = hasty and language == "en" and self._silence is not None
        # Mostly the decoder has only failed to stop. Its first round will do if another pass checks it, or agrees.
        if result.restarted and (checkable or (doubted and guards.bare(doubted.text) == guards.bare(result.text))):
            result, encoded = replace(result, looping=False, weakest=0.0), None
        elif result.looping and result.no_speech < 0.6 and not (abandoned and abandoned.is_set()):
            result, checkable = self._decode(self._encode(samples, WINDOW_FRAMES), language, hint, max_tokens), False
        text = self._simplify(result.text)
        text = prompt.believed(text, result.log_probability, result.no_speech, result.looping, voice)
        doubtful = result.weakest < _SURE and bool(text or voice > guards.CLEARLY_A_VOICE)
        provisional = doubtful and checkable
        whole = doubted.finality if doubted else finality(result.closure, samples)  # a beam search gives no closure
        return Transcript(text, language, whole, provisional, (self, encoded) if provisional else None)

    def _encode_in_haste(self, samples: Samples) -> Any:
        """None for a model or a length that it does not suit."""
        import ctranslate2

        frames = len(samples) // 160 + ENCODED_PADDING_FRAMES + BORROWED_FRAMES
        if self._silence is None or frames > _LENDING_FRAMES:
            return None
        own = np.array(self._encode(samples, ENCODED_PADDING_FRAMES))
        # The encoder gives one vector for two frames.
        borrowed = self._silence[:, own.shape[1] : frames // 2]
        return ctranslate2.StorageView.from_array(np.concatenate([own, borrowed], axis=1))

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

    def _decode(self, encoded: Any, language: str, hint: str, max_tokens: int, beam: int = 1) -> _Decoded:
        tokenizer = self._tokenizers[language]
        # Settled words go in the prompt, not the prefix: CTranslate2 steps through a prefix as slowly as it decodes.
        previous = tokenizer.encode(hint)[-MAX_HINT_TOKENS:] if hint else []
        prompt = self._model.get_prompt(tokenizer, previous, without_timestamps=True)
        # CTranslate2 generates at most half of `max_length`, and at most what the prompt leaves of it.
        max_length = max(2 * max_tokens, len(prompt) + max_tokens)
        (result,) = self._model.model.generate(
            encoded,
            [prompt],
            beam_size=beam,
            max_length=max_length,
            return_scores=True,
            return_no_speech_prob=True,
            return_logits_vocab=beam == 1,  # a beam search gives none
        )
        tokens = result.sequences_ids[0]
        text = tokenizer.decode(tokens).strip()
        looping = len(tokens) >= max_tokens or guards.loops(text)
        if length := guards.first_round(tokens) if looping else None:
            tokens = tokens[:length]
            text = tokenizer.decode(tokens).strip()
        # The steps that chose the words, and then the one that chose what follows them.
        wordy = [bool(_WORDY.search(tokenizer.decode([token]))) for token in tokens]
        steps = [_probabilities(step) for step in result.logits[0]] if beam == 1 else []
        weakest = min((step[token] for step, token, word in zip(steps, tokens, wordy, strict=False) if word), default=1)
        after = max((index + 1 for index, word in enumerate(wordy) if word), default=len(steps))
        stop = np.clip(steps[after][self._stops].sum(), 1e-4, 1 - 1e-4) if after < len(steps) else 0.5
        closure = float(np.log(stop / (1 - stop)))
        return _Decoded(text, result.scores[0], result.no_speech_prob, looping, float(weakest), closure, bool(length))


def _probabilities(logits: Any) -> Samples:
    import ctranslate2

    if logits.device != "cpu":
        logits = logits.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu)
    values = np.array(logits).reshape(-1)
    weights: Samples = np.exp(np.maximum(values - values.max(), -30))
    weights /= weights.sum()
    return weights
