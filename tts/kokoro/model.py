"""Kokoro's two halves at work: see `graph.py`. Everything here blocks."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tts.audio import Audio, Samples
from tts.errors import VoiceError, brief
from tts.runtime import Inference, open_session

RATE = 24_000
# A voice file has a row for each length of sentence: its timbre, and then its prosody.
_ROWS, _TIMBRE = 510, 128
VOICE_BYTES = _ROWS * 2 * _TIMBRE * 4
# About 10 s of speech. Kokoro rushes a longer run.
_MAX_SYMBOLS = 180
# A frame is 12.5 ms. Durations are counted in pairs of frames.
_HOP, _HARMONICS_A_FRAME = 300, 60
# In frames. The vocoder reaches less far than the margin, so the joins are exact.
_FIRST_PIECE, _LARGEST_PIECE, _MARGIN = 28, 160, 8
# Every run begins and ends with up to a second of silence, which is not worth making. In frames, this much is kept
# before the first symbol, whose sound starts early, and after the last.
_LEAD, _TAIL = 14, 4
# The vocoder's statistics change with a sentence's length. So a sentence borrows those of the last of these that it is
# long enough for. Each has many kinds of sound, since a kind that it lacked would come out too loud. A shorter
# sentence is made in one piece, with statistics of its own.
_SPECIMENS = {
    12: "ʃi sˈɛd jˈu ʧˈOz fˈIv mˈɔɹ.",
    32: "ʃi sˈɛd ðə jˈɛlO bˈOt wʊd ɹˈiʧ ˌWəɹ hˈɑɹbəɹ, ænd kˈɪŋz fˈɛl.",
}
# The share of the time in hand that making the next piece may take, since other work comes and goes.
_CAUTION = 0.7


@dataclass(frozen=True)
class Style:
    """A voice, or a blend of voices, with the statistics of each specimen that it has said."""

    rows: Samples
    statistics: dict[str, Samples] = field(default_factory=dict)


def read_style(shares: Mapping[Path, float]) -> Style:
    rows = np.zeros((_ROWS, 2 * _TIMBRE), np.float32)
    for path, share in shares.items():
        try:
            values = np.fromfile(path, "<f4") if path.stat().st_size == VOICE_BYTES else None
        except OSError as error:
            raise VoiceError(f"Cannot read the Kokoro voice {path}: {error.strerror}.", "kokoro_failed") from error
        if values is None or not np.isfinite(values).all():
            raise VoiceError(f"{path} is not a voice file of Kokoro 1.0.", "kokoro_failed")
        rows += np.float32(share) * values.reshape(rows.shape)
    return Style(rows)


def piece_sizes(frames: int, cost: float) -> Iterator[int]:
    """Pieces that each arrive before those made earlier have played. `cost` is time taken over time spoken."""
    cost /= _CAUTION
    # A computer that cannot keep up has to start with what it will fall behind by.
    size = _FIRST_PIECE + max(0, round(frames * (1 - 1 / cost)))
    in_hand = float(size)
    while frames > 0:
        yield min(size, frames)
        frames -= size
        size = int(min(max(in_hand / cost - 2 * _MARGIN, _FIRST_PIECE), _LARGEST_PIECE))
        in_hand += size - (size + 2 * _MARGIN) * cost


class KokoroModel:
    def __init__(self, folder: Path) -> None:
        try:
            self._symbols = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
            self._front, self._vocoder = open_session(folder / "front.onnx"), open_session(folder / "vocoder.onnx")
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise VoiceError(f"Kokoro does not load from {folder}: {brief(error)}", "kokoro_failed") from error
        self._no_statistics = np.zeros(self._vocoder.get_inputs()[3].shape, np.float32)
        self._cost = 0.0  # the vocoder's, of late

    def sentences(self, phonemes: str) -> list[str]:
        """The symbols for each run of the model. Each ends in one punctuation mark."""
        rest = "".join(symbol for symbol in phonemes if symbol in self._symbols and symbol != "$")
        found = []
        while rest := rest.lstrip(" ,.!?;:…—"):
            head = rest[:_MAX_SYMBOLS]
            cuts = (re.match(f"^.{{20,}}{ending}", head) for ending in ("[.!?…] ", "[,;:—] ", " "))
            if len(rest) > len(head) and (cut := next(filter(None, cuts), None)):
                head = cut[0]
            rest = rest[len(head) :]
            if words := head.rstrip(' ,.!?;:…—"“”()'):
                found.append(words + next((mark for mark in head[len(words) :] if mark in ",.!?;:…"), ","))
        return found

    def prepare(self, style: Style, run: Inference) -> Iterator[None]:
        """Spares the voice's first sentences the wait for its statistics. Each step takes a while."""
        for specimen in _SPECIMENS.values():
            self._statistics(style, specimen, run)
            yield

    def synthesize(self, sentence: str, style: Style, speed: float, run: Inference) -> Iterator[Audio]:
        """Each piece is made when it is asked for."""
        specimen = next((text for least, text in reversed(_SPECIMENS.items()) if len(sentence) >= least), None)
        if specimen is None:
            *seam, _ = self._frames(sentence, sentence, style, speed, run)
            yield Audio(self._vocode(seam, None, run)[0], RATE)
            return
        statistics = self._statistics(style, specimen, run)
        frames, harmonics, timbre, durations = self._frames(sentence, specimen, style, speed, run)
        lengths = 2 * np.maximum(1, durations.reshape(-1)).astype(int)
        start, end = max(0, lengths[0] - _LEAD), lengths[:-2].sum() + _TAIL
        for size in piece_sizes(end - start, self._cost):
            low, high = max(0, start - _MARGIN), start + size + _MARGIN
            window = frames[..., low:high], harmonics[..., low * _HARMONICS_A_FRAME : high * _HARMONICS_A_FRAME + 1]
            samples, _ = self._vocode([*window, timbre], statistics, run)
            yield Audio(samples[(start - low) * _HOP :][: size * _HOP], RATE)
            start += size

    def _statistics(self, style: Style, specimen: str, run: Inference) -> Samples:
        if specimen not in style.statistics:
            *seam, _ = self._frames(specimen, specimen, style, 1.0, run)
            style.statistics[specimen] = self._vocode(seam, None, run)[1]
        return style.statistics[specimen]

    def _frames(self, sentence: str, specimen: str, style: Style, speed: float, run: Inference) -> list[Any]:
        """The timbre is the specimen's, since statistics hold only for the timbre that they were measured with."""
        row = np.concatenate([style.rows[len(specimen) - 1, :_TIMBRE], style.rows[len(sentence) - 1, _TIMBRE:]])
        ids = np.array([[0, *(self._symbols[symbol] for symbol in sentence), 0]], np.int64)
        return run.infer(self._front, {"input_ids": ids, "style": row[None], "speed": np.array([speed], np.float32)})

    def _vocode(self, seam: list[Any], statistics: Samples | None, run: Inference) -> tuple[Samples, Samples]:
        """With no statistics, it measures them."""
        inputs = dict(zip(("frames", "harmonics", "timbre"), seam, strict=True))
        inputs["given"] = self._no_statistics if statistics is None else statistics
        inputs["measure"] = np.array([statistics is None])
        began = time.monotonic()
        samples, used = run.infer(self._vocoder, inputs)
        cost = max(0.01, (time.monotonic() - began) * RATE / samples.size)
        self._cost = (3 * self._cost + cost) / 4 if self._cost else cost
        return samples.reshape(-1), used
