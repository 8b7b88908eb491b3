"""One user's and persona's memories as arrays, without their text. A memory's index in them is its place."""

import json
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row

from voice_agent.memory.embedders import Floats
from voice_agent.memory.subjects import CHANGE, SAFETY, SUBJECTS
from voice_agent.storage import changes, words
from voice_agent.storage.items import Kind
from voice_agent.storage.terms import Trait, terms

Places = NDArray[np.intp]
Mask = NDArray[np.bool_]

KINDS: tuple[Kind, ...] = get_args(Kind)
_STORED = {
    "seq": np.int64,
    "order": np.int64,
    "epoch": np.float64,
    "touched": np.float64,  # when it was last recalled, or else made
    "importance": np.float32,
    "length": np.float32,
    "uses": np.int32,
    "traits": np.uint8,
    "pinned": np.bool_,
    "superseded": np.bool_,
    "expires": np.float64,
    "source": np.int64,  # the `seq` of a fact's message, or 0
}
_DERIVED = {
    "kind": np.uint8,
    "general": np.bool_,
    "by_user": np.bool_,
    "quoted": np.bool_,
    "withheld": np.bool_,
    "pretence": np.uint8,  # see _PRETENCE
    "subjects": np.uint16,  # a bit for each
    "corrected": np.float64,  # when, or 0
    "speaker": np.int32,
    "conversation": np.int32,
    "scale": np.float32,  # one over the vector's length, or 0 without a vector
}
_PRETENCE = {"story": 1, "roleplay": 2}
_BITS = {subject: 1 << bit for bit, subject in enumerate((SAFETY, CHANGE, *SUBJECTS))}
_MOST_TERMS, _FEW_ROWS = 1000, 20  # whose places are kept, while memories come a few at a time
_CHUNK = 512  # vectors widened at a time, which then stay in the processor's cache


class SearchIndex:
    """Use it from one thread."""

    def __init__(self, embedder: str) -> None:
        self.embedder = embedder
        self.version = changes.Version(0, 0, 0)
        self.speakers: dict[str | None, int] = {None: 0}
        self.situations: dict[int, list[set[str]]] = {}  # by `seq`, the terms of each phrase
        self._occurrences: dict[str, tuple[Places, NDArray[np.intp]]] = {}
        self._conversations: dict[str | None, int] = {None: 0}
        self._columns: dict[str, NDArray[Any]] = {
            name: np.empty(0, kind) for name, kind in (_STORED | _DERIVED).items()
        }
        self._vectors: NDArray[np.int8] = np.zeros((0, 0), np.int8)  # with spare rows, so that adding seldom copies
        self._arrange()

    def __len__(self) -> int:
        return len(self["seq"])

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column]

    def of_kind(self, *kinds: Kind) -> Mask:
        return np.isin(self["kind"], [KINDS.index(kind) for kind in kinds], kind="sort")

    def having(self, trait: Trait) -> Mask:
        return np.asarray(self["traits"] & int(trait) > 0)

    def about(self, *subjects: str, among: Places | slice = slice(None)) -> Mask:
        return np.asarray(self["subjects"][among] & sum(_BITS[each] for each in subjects) > 0)

    def rank_at(self, epoch: float) -> float:
        """The rank of the last memory before that time."""
        return float(self.rank[self["epoch"] <= epoch].max(initial=-1))

    def places(self, seqs: NDArray[np.int64]) -> Places:
        """Of those that are in this index."""
        ours = self["seq"]
        if not len(ours):
            return np.empty(0, np.intp)
        places = np.searchsorted(ours, seqs).clip(max=len(ours) - 1)
        return np.asarray(places[ours[places] == seqs])

    def occurrences(self, connection: Connection, term: str) -> tuple[Places, NDArray[np.intp]]:
        """Where the term is, and how often in each."""
        if term not in self._occurrences:
            if len(self._occurrences) >= _MOST_TERMS:
                self._occurrences.clear()
            places = self.places(_numbers(words.occurrences(connection, self.version.partition, term)))
            self._occurrences[term] = np.unique(places, return_counts=True)
        return self._occurrences[term]

    def cosines_between(self, place: int, others: Places) -> Floats:
        products = self._vectors[others].astype(np.float32) @ self._vectors[place].astype(np.float32)
        return np.asarray(products * self["scale"][others] * self["scale"][place], np.float32)

    def cosines(self, vector: Floats) -> Floats:
        """0 where there is no vector."""
        products = np.zeros(len(self), np.float32)
        if self._vectors.shape[1] == len(vector):
            for start in range(0, len(self), _CHUNK):
                rows = self._vectors[start : min(start + _CHUNK, len(self))]
                products[start : start + _CHUNK] = rows.astype(np.float32) @ vector
        return np.asarray(products * self["scale"] / max(np.linalg.norm(vector), 1e-9), np.float32)

    def refresh(self, connection: Connection, version: changes.Version) -> None:
        if version == self.version:
            return
        if version.removals != self.version.removals and len(self):
            self._keep(self.places(np.sort(_numbers(words.seqs_in(connection, version.partition)))))
        settled = len(self)
        for rows in changes.since(connection, version.partition, self.version.revision, self.embedder):
            self._take(rows, settled)
        if (np.diff(self["seq"][settled:]) < 0).any():
            self._keep(np.argsort(self["seq"], kind="stable"))
        new = self["seq"][settled:].tolist()
        if version.removals != self.version.removals or len(new) > _FEW_ROWS:
            self._occurrences.clear()
        for seq in new if self._occurrences else ():
            for term in words.terms_of(connection, seq):
                self._occurrences.pop(term, None)
        self._arrange()
        self.version = version

    def _keep(self, places: Places) -> None:
        """Only these stay, in this order."""
        moved = np.flatnonzero(places != np.arange(len(places)))
        self._vectors[moved] = self._vectors[places[moved]]
        self._vectors[len(places) : len(self)] = 0
        self._columns = {name: column[places] for name, column in self._columns.items()}
        alive = set(self["seq"][self.of_kind("fact")].tolist())
        self.situations = {seq: phrases for seq, phrases in self.situations.items() if seq in alive}

    def _take(self, rows: Sequence[Row[Any]], settled: int) -> None:
        """A row is one of the first `settled`, or new. A new one has a higher `seq` than they all have."""
        values: dict[str, Any] = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))
        speakers, conversations = self.speakers, self._conversations
        values |= {
            "kind": [KINDS.index(kind) for kind in values["kind"]],
            "general": [scope == "general" for scope in values["scope"]],
            "by_user": [role == "user" for role in values["role"]],
            "speaker": [speakers.setdefault(name, len(speakers)) for name in values["speaker"]],
            "conversation": [conversations.setdefault(id, len(conversations)) for id in values["conversation_id"]],
            "quoted": [origin == "quote" for origin in values["origin"]],
            "withheld": [progress == "withheld" for progress in values["digest"]],
            "pretence": [_PRETENCE.get(progress, 0) for progress in values["digest"]],
            "subjects": [
                sum(_BITS.get(each, 0) for each in {*some.split()}) if some else 0 for some in values["subjects"]
            ],
            "corrected": [when or 0 for when in values["corrected"]],
            "scale": 0,
        }
        places = np.searchsorted(self["seq"][:settled], values["seq"])
        if new := int((places == settled).sum()):
            places[places == settled] = len(self) + np.arange(new)
            self._columns = {
                name: np.concatenate([old, np.zeros(new, old.dtype)]) for name, old in self._columns.items()
            }
        for name, column in self._columns.items():
            column[places] = values[name]
        for seq, situation in zip(values["seq"], values["situation"], strict=True):
            if situation:
                self.situations[seq] = [set(found) for phrase in json.loads(situation) if (found := terms(phrase))]
        blobs = [blob for blob in values["vector"] if blob]
        self._make_room(len(blobs[0]) if blobs else self._vectors.shape[1])
        if blobs:
            places = places[[blob is not None for blob in values["vector"]]]
            self._vectors[places] = vectors = np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1)
            self["scale"][places] = 1 / np.maximum(np.linalg.norm(vectors.astype(np.float32), axis=1), 1)

    def _make_room(self, width: int) -> None:
        old = self._vectors
        if len(old) < len(self) or old.shape[1] != width:
            self._vectors = np.zeros((len(self) * 5 // 4 + 64, width), np.int8)
            if old.shape[1] == width:
                self._vectors[: len(old)] = old[: len(self._vectors)]

    def _arrange(self) -> None:
        """`before` and `after` give a message's neighbours in its conversation. One past the last place means none."""
        said = np.flatnonzero(self["kind"] == KINDS.index("message"))
        self.said = said = said[np.argsort(self["order"][said], kind="stable")]
        together = self["conversation"][said[1:]] == self["conversation"][said[:-1]]
        self.before, self.after = np.full((2, len(self) + 1), len(self), np.intp)
        self.before[said[1:][together]] = said[:-1][together]
        self.after[said[:-1][together]] = said[1:][together]
        self.source = np.where(self["source"] > 0, np.searchsorted(self["seq"], self["source"]), len(self))
        pretence = np.append(self["pretence"], 0)
        self.fiction = (pretence[:-1] > 0) | ((pretence[self.before[:-1]] > 0) & ~self["by_user"])
        self.playing = bool((pretence[said[-2:]] == _PRETENCE["roleplay"]).any())
        self.__dict__.pop("rank", None)

    @cached_property
    def rank(self) -> Places:
        """Each memory's position in time. One dated in the future is older than any that was stored after it."""
        epochs = np.maximum(self["epoch"], self["corrected"])
        future = epochs > time.time()
        if future.any() and not future.all():
            earliest_since = np.minimum.accumulate(np.where(future, np.inf, epochs)[::-1])[::-1]
            epochs = np.where(future, np.minimum(epochs, earliest_since), epochs)
        rank = np.empty(len(self), np.intp)
        rank[np.argsort(epochs, kind="stable")] = np.arange(len(self))
        return rank


def _numbers(listed: str) -> NDArray[np.int64]:
    return np.fromstring(listed, np.int64, sep=",")
