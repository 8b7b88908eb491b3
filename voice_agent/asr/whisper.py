"""One utterance through Whisper: its prompt, its language, and how far the words are to be believed."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tts.clause import guess_language, scripts_of
from tts.languages import LANGUAGES
from voice_agent.asr import RATE, WINDOW_FRAMES, Abandonment, Samples, guards, prompt
from voice_agent.asr.end_of_turn import finality
from voice_agent.asr.search import Vocabulary
from voice_agent.errors import VoiceAgentError
from voice_agent.model_store.machine import usable_cores

if TYPE_CHECKING:
    from voice_agent.asr.gpu_network import GpuNetwork
    from voice_agent.asr.network import CpuNetwork

log = logging.getLogger(__name__)

# Greedy decoding mishears almost only where some token was less likely than this. A beam search does better there.
_SURE, _BEAM = 0.45, 5
# Speech of any loudness is brought to this peak in the spectrogram, which is that of a voice near a microphone.
_PEAK = 1.2
# One word says little of its language, so that of the words before it is this many times likelier.
_SAME_LANGUAGE = 7
# Whisper takes an accent, a name or one word for all sorts of languages. So one that is neither English, Mandarin nor
# that of the words before needs so much of its belief, and so many times that of those two: in a sentence, and in a
# word or two.
_COMMON, _ANOTHER, _ANOTHER_IF_BRIEF = ("en", "zh"), (0.4, 4), (0.93, 30)
BRIEF = round(1.2 * RATE)  # a word or two, with the silence that is kept around them
# Above the quickest speech; a result that reaches the cap is a loop. Some scripts take a token or more for a letter.
TOKENS_PER_SECOND, _TOKENS_PER_SECOND_IF_SPELT = 12, 36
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
    unclear: bool = False  # there is no text, though somebody spoke
    sure: bool = False  # it is more than a word or two, and Whisper doubted none


@dataclass(frozen=True)
class _Decoded:
    text: str
    log_probability: float
    looping: bool
    weakest: float  # the probability of the least likely token of its words
    closure: float  # the log odds that the decoder gave to a sentence ending where the words do


class Whisper:
    """Blocking, and for one thread at a time."""

    def __init__(self, folder: Path) -> None:
        import ctranslate2
        import opencc

        from voice_agent.asr.gpu_network import GpuNetwork
        from voice_agent.asr.network import CpuNetwork

        self._simplify = opencc.OpenCC("t2s").convert
        if ctranslate2.get_cuda_device_count():
            try:
                self._load(folder, GpuNetwork(folder))
                return
            except (RuntimeError, ValueError) as error:
                # A GPU without cuBLAS or cuDNN shows only at the first inference, which `_load` includes.
                log.warning("Whisper cannot use the GPU (%s), so it runs on the CPU.", error)
        try:
            self._load(folder, CpuNetwork(folder, min(4, usable_cores())))
        except Exception as error:  # The errors of ONNX Runtime and of the tokenizer share no narrower base.
            raise VoiceAgentError(f"The Whisper model in {folder} does not load: {error}", "asr_failed") from error

    def _load(self, folder: Path, network: "CpuNetwork | GpuNetwork") -> None:
        import tokenizers
        from faster_whisper.feature_extractor import FeatureExtractor
        from faster_whisper.tokenizer import Tokenizer

        self._network, self.device = network, network.device
        self._spectrogram = FeatureExtractor(feature_size=network.mels)
        words = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizers = {
            language: Tokenizer(words, network.multilingual, task="transcribe", language=language)
            for language in (LANGUAGES if network.multilingual else ("en",))
            if words.token_to_id(f"<|{language}|>")
        }
        english, told_apart = self._tokenizers["en"], dict(self._tokenizers)
        if network.multilingual:  # before large-v3, Cantonese is a kind of Chinese
            self._tokenizers.setdefault("yue", self._tokenizers["zh"])
        self._vocabulary = Vocabulary(
            opening=[*english.sot_sequence, english.no_timestamps],
            end=english.eot,
            no_speech=english.no_speech,
            blank=english.encode(" ")[0],
            languages={language: each.language for language, each in told_apart.items()},
            symbols=np.array(english.non_speech_tokens),
            stops=np.array([tokens[0] for tokens in map(english.encode, _STOPS) if len(tokens) == 1]),
        )
        self._decode(self._encode(np.zeros(RATE // 2, np.float32), Abandonment()), "en", "", 1, 1, "", Abandonment())

    def transcribe(
        self,
        samples: Samples,
        language: str,
        names: Sequence[str] = (),
        voice: float = 1.0,
        abandoned: Abandonment | None = None,
        before: str = "",
        hasty: bool = False,
        draft: str = "",
    ) -> Transcript:
        """Up to 30 s of speech. `language` may be "auto". The text is empty if nobody spoke.

        `voice` is the detector's highest probability of speech in these samples, and `before` the words that led up
        to them. A turn waits for a `hasty` pass, which is quicker still with a `draft` of how the words begin.
        """
        if language != "auto" and language not in self._tokenizers:
            raise VoiceAgentError("This Whisper model knows only English. Choose another asr_model.", "asr_failed")
        abandoned = abandoned or Abandonment()
        sound = self._encode(samples, abandoned)
        if abandoned.is_set():
            return Transcript("", language)
        impression = self._network.impression(sound, self._vocabulary)
        if language == "auto":
            language = likeliest(impression.languages, before, len(samples) < BRIEF)
        hint, bare_hint = prompt.hint(language, names, before, len(samples) < BRIEF), prompt.hint(language, (), "")
        rate = TOKENS_PER_SECOND if scripts_of(language) & {"LATIN", "CJK"} else _TOKENS_PER_SECOND_IF_SPELT
        limit = min(MAX_TOKENS, 12 + round(rate * len(samples) / RATE))
        result = self._decode(sound, language, hint, limit, 1 if hasty else _BEAM, draft, abandoned)
        if hint != bare_hint and prompt.repeats(result.text, hint):
            plain = self._decode(sound, language, bare_hint, limit, 1, result.text, abandoned)
            result = plain if prompt.read_back(result.text, plain.text) else result
        if result.looping and impression.no_speech < 0.6 and not (hasty or abandoned.is_set()):
            result = self._decode(
                self._encode(samples, abandoned, whole=True), language, bare_hint, limit, 1, "", abandoned
            )
        # In English it would describe another language too, as "(speaking Chinese)".
        noise = impression.noise * (1 - sum(impression.languages.get(each, 0) for each in {"zh", language} - {"en"}))
        evidence = guards.Evidence(voice, result.log_probability, impression.no_speech, result.looping, noise)
        text = prompt.believed(result.text, evidence)
        unclear = not text and evidence.spoken
        doubtful = unclear or (bool(text) and (result.looping or result.weakest < _SURE))
        sure = hasty and not doubtful and len(samples) >= BRIEF  # a beam search does not tell
        return Transcript(text, language, finality(result.closure, samples), hasty and doubtful, unclear, sure)

    def _encode(self, samples: Samples, abandoned: Abandonment, whole: bool = False) -> Any:
        mel = self._spectrogram(samples, padding=400)[:, :WINDOW_FRAMES]
        return self._network.encode(mel + (_PEAK - mel.max()), abandoned, whole)

    def _decode(
        self, sound: Any, language: str, hint: str, limit: int, beam: int, draft: str, abandoned: Abandonment
    ) -> _Decoded:
        tokenizer = self._tokenizers[language]
        previous = [tokenizer.sot_prev, *tokenizer.encode(hint)[-MAX_HINT_TOKENS:]] if hint else []
        opening = [*previous, *tokenizer.sot_sequence, tokenizer.no_timestamps]
        guesses = tokenizer.encode(prompt.as_written(draft)) if draft else []
        found = self._network.generate(sound, self._vocabulary, opening, limit, beam, guesses, abandoned)
        text = tokenizer.decode(found.tokens).strip()
        text = self._simplify(text) if language in ("en", "zh") else text
        looping = len(found.tokens) >= limit or guards.loops(text)
        wordy = [index for index, token in enumerate(found.tokens) if _WORDY.search(tokenizer.decode([token]))]
        weakest = min((chosen for index, chosen in enumerate(found.chosen) if index in wordy), default=1.0)
        # At the step that chose what follows the last word.
        stop = np.clip(next(iter(found.stops[wordy[-1] + 1 :] if wordy else ()), 0.5), 1e-4, 1 - 1e-4)
        closure = float(np.log(stop / (1 - stop)))
        return _Decoded(text, found.log_probability, looping, weakest, closure)


def likeliest(beliefs: dict[str, float], before: str, brief: bool) -> str:
    usual = before and guess_language(before)
    usual = usual if usual in beliefs or usual != "yue" else "zh"
    share, times = _ANOTHER_IF_BRIEF if brief else _ANOTHER
    least = max(share, times * sum(beliefs.get(each, 0) for each in _COMMON))
    possible = (each for each, belief in beliefs.items() if each in (*_COMMON, usual) or belief >= least)
    return max(possible, key=lambda each: beliefs[each] * (_SAME_LANGUAGE if each == usual else 1))
