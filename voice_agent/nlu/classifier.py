"""Which labelled examples a sentence is nearest to, in wording and, given vectors, in meaning. It blocks.

This is kernel ridge regression: a sentence's score for a label is the sum of its likeness to each example, times a
weight. The weights are solved so that every example scores 1 for its own label and 0 for the others. Examples that are
alike but differently labelled thus sharpen the border between them, and a sentence far from all scores 0 for all.
"""

import mmap
import re
import zlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from voice_agent.nlu.numbers import numbers_in
from voice_agent.nlu.words import tokens

Floats = NDArray[np.float32]

RIDGE = 0.1  # how far an example may miss its own label, so that one odd example does little harm
MEANING = 0.7  # the share of likeness that comes from vectors, where there are any
SHARPNESS = 1.5  # how fast likeness of meaning falls away
UNKNOWN = 0.3  # of the rarest word's weight, for one that no example has: it is mostly a name or a subject
_MOST_STEPS, _NEAR_ENOUGH = 200, 1e-3  # of solving; the second is a sum of squared errors in scores


class Wording:
    """The cosine between a sentence and each example, over TF-IDF of words, pairs of words and parts of words."""

    def __init__(self, examples: Sequence[str]) -> None:
        rows = [_features(text) for text in examples]
        features, self._count = np.concatenate(rows), len(rows)
        owners = np.repeat(np.arange(len(rows), dtype=np.int32), [len(row) for row in rows])
        order = np.argsort(features, kind="stable")
        self._features, self._starts, counts = np.unique(features[order], return_index=True, return_counts=True)
        self._ends, self._owners = self._starts + counts, owners[order]
        self._rarity = np.log1p(len(rows) / counts) ** 2
        self._norms = np.sqrt(np.bincount(self._owners, np.repeat(self._rarity, counts)))
        self._rows = rows

    def likeness(self, text: str) -> Floats:
        return self._likeness(_features(text))

    def of_example(self, index: int) -> Floats:
        return self._likeness(self._rows[index])

    def _likeness(self, features: NDArray[np.uint32]) -> Floats:
        places = np.minimum(np.searchsorted(self._features, features), len(self._features) - 1)
        known = places[self._features[places] == features]
        sums = np.zeros(self._count)
        for place in known:
            sums[self._owners[self._starts[place] : self._ends[place]]] += self._rarity[place]
        unknown = (len(features) - len(known)) * UNKNOWN * np.log1p(self._count) ** 2
        return np.asarray(sums / self._norms / np.sqrt(self._rarity[known].sum() + unknown), np.float32)


class Classifier:
    def __init__(self, wording: Wording | None, labels: Sequence[int], vectors: Floats | None = None) -> None:
        """Without `wording` it goes by meaning alone, as it must for a sentence in another language."""
        self._wording = wording
        self._centre: Floats | None = None
        self._vectors: Floats | None = None
        if vectors is not None:
            # Centred, the cosines of any embedder spread over much the same range.
            self._centre = _unit(vectors).mean(axis=0)
            self._vectors = _unit(_unit(vectors) - self._centre)
        # Memory that is mapped goes back to the system afterwards, where malloc would keep these megabytes.
        likeness = np.frombuffer(mmap.mmap(-1, 4 * len(labels) ** 2), np.float32).reshape(len(labels), -1)
        for index, row in enumerate(likeness):
            row[:] = wording.of_example(index) if wording else 0
            if self._vectors is not None:
                row[:] = self._mixed(row, self._vectors @ self._vectors[index])
            row[index] += RIDGE
        self._weights = _solve(likeness, np.eye(max(labels) + 1, dtype=np.float32)[list(labels)])

    def scores(self, text: str, vector: Floats | None = None) -> Floats:
        """For each label, from about 0 to about 1. It takes a vector if it was made with vectors."""
        likeness = self._wording.likeness(text) if self._wording else np.zeros(len(self._weights), np.float32)
        if self._vectors is not None and self._centre is not None and vector is not None:
            likeness = self._mixed(likeness, self._vectors @ _unit(_unit(vector) - self._centre))
        return np.asarray(likeness @ self._weights, np.float32)

    def _mixed(self, wording: Floats, cosines: Floats) -> Floats:
        meaning = (np.exp(SHARPNESS * cosines) - 1) / np.float32(np.expm1(SHARPNESS))
        share = MEANING if self._wording else 1
        return np.asarray((1 - share) * wording + share * meaning, np.float32)


def _solve(matrix: Floats, targets: Floats) -> Floats:
    """By conjugate gradients, for each column. `numpy.linalg.solve` would copy the matrix at twice its size."""
    weights, residual, direction = np.zeros_like(targets), targets.copy(), targets.copy()
    error = np.square(residual).sum(axis=0)
    for _ in range(_MOST_STEPS):
        pushed = matrix @ direction
        step = error / np.maximum((direction * pushed).sum(axis=0), 1e-20)
        weights += step * direction
        residual -= step * pushed
        before, error = error, np.square(residual).sum(axis=0)
        if error.max() < _NEAR_ENOUGH:
            break
        direction = residual + error / np.maximum(before, 1e-20) * direction
    return weights


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), np.float32)


def _features(text: str) -> NDArray[np.uint32]:
    for number in reversed(numbers_in(text)):
        text = f"{text[: number.start]} 0 {text[number.end :]}"
    words = [re.sub("['’.]", "", token[0].casefold()) for token in tokens(text)]
    pairs = [f"{one} {other}" for one, other in pairwise(["^", *words, "$"])]
    # The start of a word stands for its other forms, and survives most slips.
    stems = [f"{word[:4]}-" for word in words if len(word) > 3]
    return np.unique(np.array([zlib.crc32(each.encode()) for each in (*words, *pairs, *stems)], np.uint32))
