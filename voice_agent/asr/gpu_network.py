"""Whisper's network in CTranslate2, for a GPU, where the whole window of 30 s costs little."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from voice_agent.asr import WINDOW_FRAMES, Abandonment, Samples
from voice_agent.asr.search import Hypothesis, Impression, Vocabulary, softmax


class GpuNetwork:
    """Its methods are those of `CpuNetwork`. It takes no draft, and cannot be stopped part way."""

    def __init__(self, folder: Path, device: str = "cuda") -> None:
        self.device = device
        self._model = ctranslate2.models.Whisper(str(folder), device=device, compute_type="auto")
        self.mels: int = self._model.n_mels
        self.multilingual: bool = self._model.is_multilingual

    def encode(self, mel: Samples, abandoned: Abandonment, whole: bool = False) -> Any:
        padded = np.ascontiguousarray(np.pad(mel, ((0, 0), (0, WINDOW_FRAMES - mel.shape[1])))[None])
        return self._model.encode(ctranslate2.StorageView.from_array(padded))

    def impression(self, sound: Any, vocabulary: Vocabulary) -> Impression:
        (result,) = self._model.generate(
            sound,
            [vocabulary.opening],
            beam_size=1,
            max_length=len(vocabulary.opening) + 2,
            suppress_tokens=[],
            return_no_speech_prob=True,
            return_logits_vocab=True,
        )
        beliefs = dict(self._model.detect_language(sound)[0]) if self.multilingual else {"<|en|>": 1.0}
        languages = {name: beliefs[f"<|{name}|>"] for name in vocabulary.languages}
        noise = float(_probabilities(result.logits[0][0])[vocabulary.symbols].sum())
        return Impression(result.no_speech_prob, languages, noise)

    def generate(
        self,
        sound: Any,
        vocabulary: Vocabulary,
        prompt: list[int],
        limit: int,
        beam: int,
        draft: Sequence[int],
        abandoned: threading.Event,
    ) -> Hypothesis:
        (result,) = self._model.generate(
            sound,
            [prompt],
            beam_size=beam,
            # It generates at most half of `max_length`, and at most what the prompt leaves of it.
            max_length=max(2 * limit, len(prompt) + limit),
            return_scores=True,
            return_logits_vocab=beam == 1,  # a beam search gives none
        )
        found = Hypothesis(result.sequences_ids[0], result.scores[0])
        for step in map(_probabilities, result.logits[0] if beam == 1 else ()):
            found.chosen.append(float(step.max()))
            found.stops.append(float(step[vocabulary.stops].sum()))
        return found


def _probabilities(logits: Any) -> Samples:
    if logits.device != "cpu":
        logits = logits.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu)
    return softmax(np.array(logits).reshape(-1))
