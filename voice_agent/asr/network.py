"""Whisper's network on the CPU, with the silence after the speech thinned out.

Whisper was trained on windows of 30 s. Given a shorter one it fails to stop, above all after a single word. But one
position of padding is much like its neighbours, so one in every few is kept, in its own place, and attention counts
it that many times. The network then behaves as on the whole window, for a fraction of the work.
"""

import math
import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from voice_agent.asr import Abandonment, Samples, graph, search
from voice_agent.asr.search import Hypothesis, Impression, Vocabulary
from voice_agent.asr.weights import ModelFile

# In the encoder's positions, of 20 ms each: how many are kept whole after the speech, and the stride from there on.
# In base, errors stay level up to a stride of 13 and have doubled by 23. Tiny needs far more of its padding, and
# sizes that have not been measured get as much.
_BASE_WIDTH, _BASE_THINNING, _THINNING = 512, (25, 10), (100, 3)
# The memory that a window takes grows with its square. Above this length it is given back.
_LARGE = 600
_ENGLISH_TOKENS = 51_864  # the vocabulary of a model that knows no other language


@dataclass(frozen=True)
class Sound:
    """As the decoder sees it."""

    keys_and_values: list[Samples]
    bias: Samples


class _LoadedGraph:
    def __init__(self, built: graph.Graph, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.enable_mem_pattern = False  # no two runs have the same shape
        options.log_severity_level = 4
        # Threads spin between the many small steps of a run, but leave the cores to others once it is over.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # Without VNNI, x86 processors overflow on signed eight-bit weights unless this is set.
        options.add_session_config_entry("session.x64quantprecision", "1")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in built.tensors.values()]
        options.add_external_initializers(list(built.tensors), values)
        self._session = onnxruntime.InferenceSession(built.model, options, providers=["CPUExecutionProvider"])
        self._names = [each.name for each in self._session.get_inputs()]

    def run(self, *inputs: NDArray[Any], shrink: bool = False, abandoned: Abandonment | None = None) -> list[Samples]:
        """A run that is `abandoned` on the way raises RuntimeError."""
        options = onnxruntime.RunOptions()
        options.log_severity_level = 4
        if shrink:
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        if abandoned:
            abandoned.stop = partial(setattr, options, "terminate", True)
        feed = dict(zip(self._names, inputs, strict=True))
        try:
            return list(self._session.run(None, feed, options))
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise RuntimeError(str(error)) from error


class CpuNetwork:
    device = "cpu"

    def __init__(self, folder: Path, threads: int) -> None:
        weights = ModelFile(folder / "model.bin")
        self.mels = weights.shape("encoder/conv1/weight")[1]
        self._encoder = _LoadedGraph(graph.encoder(weights), threads)
        self._decoder = _LoadedGraph(graph.decoder(weights), threads)
        self._sound_positions = weights.floats("encoder/position_encodings/encodings")
        self._token_positions = weights.floats("decoder/position_encodings/encodings")
        embeddings, self._embedding_steps = weights.quantized("decoder/embeddings/weight")
        self._embeddings = embeddings.copy()  # so that the file is not held open
        self.multilingual = len(embeddings) > _ENGLISH_TOKENS
        self._large = False  # the last window was

    def encode(self, mel: Samples, abandoned: Abandonment, whole: bool = False) -> Sound:
        """With `whole`, none of the padding is left out."""
        window, width = self._sound_positions.shape
        margin, stride = _BASE_THINNING if width == _BASE_WIDTH else _THINNING
        own = window if whole else min(window, mel.shape[1] // 2 + margin)
        positions = np.concatenate([np.arange(own), np.arange(window - 1, own - 1, -stride)[::-1]])
        bias = np.where(positions < own, 0, math.log(stride)).astype(np.float32)
        mel = np.pad(mel, ((0, 0), (0, 2 * own - mel.shape[1])))
        # Before its position is added, all the padding convolves to the same row.
        rows, shrink, self._large = np.minimum(positions, own - 1), self._large, len(positions) > _LARGE
        inputs = mel[None], self._sound_positions[positions], bias, rows
        return Sound(self._encoder.run(*inputs, shrink=shrink or self._large, abandoned=abandoned), bias)

    def impression(self, sound: Sound, vocabulary: Vocabulary) -> Impression:
        last = len(vocabulary.opening) - 1
        logits = _TokenTree(self, sound).extend(vocabulary.opening, list(range(-1, last)), [0, last])
        beliefs, first_word = map(search.softmax, logits)
        languages = {name: float(beliefs[token]) for name, token in vocabulary.languages.items()}
        return Impression(float(beliefs[vocabulary.no_speech]), languages, float(first_word[vocabulary.symbols].sum()))

    def generate(
        self,
        sound: Sound,
        vocabulary: Vocabulary,
        prompt: list[int],
        limit: int,
        beam: int,
        draft: list[int],
        abandoned: threading.Event,
    ) -> Hypothesis:
        decoder = _TokenTree(self, sound)
        if beam > 1:
            return search.beam(decoder, vocabulary, prompt, limit, beam, abandoned)
        return search.greedy(decoder, vocabulary, prompt, limit, draft, abandoned)

    def step(
        self, sound: Sound, past: list[Samples], tokens: list[int], sees: NDArray[np.bool_], wanted: list[int]
    ) -> list[Samples]:
        """A token's position is the number of others that it `sees`."""
        embedded = self._embeddings[tokens] * self._embedding_steps[tokens, None]
        embedded += self._token_positions[sees.sum(axis=1) - 1]
        bias = np.where(sees, np.float32(0), np.float32(-1e9))
        return self._decoder.run(embedded, bias, sound.bias, np.array(wanted, np.int64), *sound.keys_and_values, *past)


class _TokenTree:
    """A `search.Decoder`."""

    def __init__(self, network: CpuNetwork, sound: Sound) -> None:
        self._network, self._sound = network, sound
        self._past = [each[:, :0] for each in sound.keys_and_values]
        self._paths: list[list[int]] = []  # for each token, its ancestors and itself

    def __len__(self) -> int:
        return len(self._paths)

    def extend(self, tokens: list[int], parents: list[int], wanted: list[int]) -> Samples:
        sees = np.zeros((len(tokens), len(self) + len(tokens)), bool)
        for row, parent in zip(sees, parents, strict=True):
            self._paths.append([*(self._paths[parent] if parent >= 0 else ()), len(self)])
            row[self._paths[-1]] = True
        *self._past, logits = self._network.step(self._sound, self._past, tokens, sees, wanted)
        return logits
