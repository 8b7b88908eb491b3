"""Which skill a sentence asks for, if any, by the examples in `locales` and those that skills give."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle
from pathlib import Path
from typing import Protocol

import numpy as np

from voice_agent import locales
from voice_agent.errors import VoiceAgentError
from voice_agent.language import has_han
from voice_agent.nlu.classifier import Classifier, Floats, Wording
from voice_agent.nlu.glossary import in_english, is_parsed
from voice_agent.nlu.tidying import bare
from voice_agent.nlu.words import tokens

log = logging.getLogger(__name__)

CHAT = "chat"  # the examples of a topic whose name starts so are plain talk
LEAST_BY_MEANING, LEAST_BY_WORDING = 0.3, 0.47  # scores
_LEANING = 0.2
_ACROSS = "across"  # in place of a language: the English examples, by their meaning alone
# Of a message's clauses, only the likeliest by wording are embedded, since each takes 3 to 12 ms.
MOST_EMBEDDED, _WORTH_EMBEDDING = 2, 0.25
_SURE = 0.9  # wording that is this near needs no second opinion
QUERY_SECONDS = 0.2  # for an embeddings server, after which the wording alone is used
REST_SECONDS = 30  # before a server that failed may delay a turn again
_BATCH, _BATCH_SECONDS = 32, 30

Example = tuple[str, str, str]  # topic, intent, sentence


class SentenceEncoder(Protocol):
    """What the router needs of memory's embedder."""

    name: str
    reads_chinese: bool

    def embed(self, texts: Sequence[str], seconds: float) -> Floats: ...


@dataclass(frozen=True)
class Route:
    skill: str  # or another topic in `locales`
    intent: str
    confidence: float  # up to 1


@dataclass(frozen=True)
class Routing:
    routes: Sequence[Route]  # best first, and none for plain talk
    leanings: frozenset[str]  # the topics that it could be a request for, even if it is likelier to be talk


class Examples:
    """Those of one language, ready to be compared by wording."""

    def __init__(self, examples: Sequence[Example], wording: type[Wording] = Wording) -> None:
        self.sentences = [bare(sentence) for _, _, sentence in examples]
        self.intents = list(dict.fromkeys((topic, intent) for topic, intent, _ in examples))
        self.labels = [self.intents.index((topic, intent)) for topic, intent, _ in examples]
        self.wording = wording(self.sentences)
        self.by_wording = Classifier(self.wording, self.labels)

    def totals(self, scores: Floats) -> dict[str, float]:
        """A topic has the sum of its intents' scores."""
        totals: dict[str, float] = {}
        for (topic, _), score in zip(self.intents, scores.tolist(), strict=True):
            totals[topic] = totals.get(topic, 0) + score
        return totals

    def promise(self, scores: Floats) -> float:
        """The highest score of anything but plain talk."""
        return max(total for topic, total in self.totals(scores).items() if topic != CHAT)

    def routing(self, scores: Floats, least: float) -> Routing:
        """The routes are the topics that beat both `least` and plain talk, each with its best intent."""
        totals = self.totals(scores)
        talk = totals.pop(CHAT)
        least, leaning = max(least, talk), max(_LEANING, talk / 2)
        best = dict(self.intents[index] for index in np.argsort(scores))
        ranked = sorted(totals, key=lambda topic: -totals[topic])
        routes = [Route(topic, best[topic], min(totals[topic], 1)) for topic in ranked if totals[topic] > least]
        return Routing(routes, frozenset(topic for topic in totals if totals[topic] > leaning))


@lru_cache(maxsize=4)
def examples_for(language: str, given: tuple[Example, ...] = ()) -> Examples:
    built_in = [
        (CHAT, CHAT, sentence) if topic.startswith(CHAT) else (topic, intent, sentence)
        for topic in locales.topics()
        for intent, sentences in locales.section(language, topic, "examples").items()
        for sentence in sentences
    ]
    own = [(CHAT, CHAT, each[2]) if each[1] == CHAT else each for each in given if _language(each[2]) == language]
    return Examples([*built_in, *own, *_near_misses(own, language)])


def _near_misses(examples: Sequence[Example], language: str) -> Iterator[Example]:
    """Talk about the same things, without which a skill would take any sentence with one of its words."""
    frames = cycle(locales.words("chat.frames", language))
    for topic, _, sentence in examples:
        words = tokens(request := bare(sentence))
        if topic != CHAT and len(words) > 2:
            thing = request[words[1].start() :]  # without the verb
            yield from ((CHAT, CHAT, next(frames).format(thing)) for _ in range(2))


class Router:
    """It goes by wording alone while there is no embedder for the language, or its examples are being embedded."""

    least_by_meaning, least_by_wording = LEAST_BY_MEANING, LEAST_BY_WORDING

    def __init__(self, encoder: Callable[[], SentenceEncoder | None] = lambda: None, cache: Path | None = None) -> None:
        """`cache` is a folder for the examples' vectors."""
        self._encoder, self._cache = encoder, cache
        self._given: tuple[Example, ...] = ()
        # Threads of its own, so that a turn waits behind neither indexing nor the embedding of examples.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="routing")
        self._background = ThreadPoolExecutor(1, thread_name_prefix="examples")
        self._by_meaning: dict[str, tuple[str, Examples, Future[Classifier | None]]] = {}
        self._resting_until = 0.0
        self._closed = False

    def examples(self, language: str) -> Examples:
        return examples_for(language, self._given)

    def teach(self, examples: Mapping[str, Mapping[str, Sequence[str]]]) -> None:
        """Examples besides those in `locales`, by skill and intent, in place of any given before."""
        self._given = tuple(
            (skill, intent, sentence)
            for skill, intents in examples.items()
            for intent, sentences in intents.items()
            for sentence in sentences
        )

    async def route(self, texts: Sequence[str]) -> list[Routing]:
        """For each of a message's tidied clauses."""
        return await asyncio.wrap_future(self._thread.submit(self._route, texts))

    async def route_across(self, text: str) -> Routing | None:
        """For a language that has no examples. None while there is no multilingual embedder at hand."""
        scores = await asyncio.wrap_future(self._thread.submit(self._scores_by_meaning, text, _ACROSS))
        return None if scores is None else self.examples(locales.FALLBACK).routing(scores, self.least_by_meaning)

    async def warm(self, language: str) -> None:
        """Wait until this language is routed as well as it can be."""
        language = "zh" if language == "yue" else language
        if not is_parsed(language):
            await asyncio.to_thread(in_english, "a", language)  # which compiles its glossary
        for each in [language] if is_parsed(language) else [locales.FALLBACK, _ACROSS]:
            _, _, learning = await asyncio.wrap_future(self._thread.submit(self._prepare, each))
            if learning:
                await asyncio.shield(asyncio.wrap_future(learning))

    async def close(self) -> None:
        self._closed = True
        for thread in (self._thread, self._background):
            await asyncio.to_thread(thread.shutdown, cancel_futures=True)

    def _route(self, texts: Sequence[str]) -> list[Routing]:
        sets = [self.examples(_language(text)) for text in texts]
        scores = [examples.by_wording.scores(text) for examples, text in zip(sets, texts, strict=True)]
        routings = [examples.routing(each, self.least_by_wording) for examples, each in zip(sets, scores, strict=True)]
        promises = [examples.promise(each) for examples, each in zip(sets, scores, strict=True)]
        unsure = [index for index, promise in enumerate(promises) if promise < _SURE]
        for index in sorted(unsure, key=lambda index: -promises[index])[:MOST_EMBEDDED]:
            worth_it = len(texts) == 1 or promises[index] > _WORTH_EMBEDDING
            if worth_it and (found := self._scores_by_meaning(texts[index], _language(texts[index]))) is not None:
                routings[index] = sets[index].routing(found, self.least_by_meaning)
        return routings

    def _scores_by_meaning(self, text: str, language: str) -> Floats | None:
        _, encoder, learning = self._prepare(language)
        classifier = learning.result() if learning and learning.done() else None
        if not encoder or not classifier or time.monotonic() < self._resting_until:
            return None
        try:
            vector = encoder.embed([text], QUERY_SECONDS)[0]
        except VoiceAgentError:
            self._resting_until = time.monotonic() + REST_SECONDS
            return None
        return classifier.scores(text, vector)

    def _prepare(self, language: str) -> tuple[Examples, SentenceEncoder | None, Future[Classifier | None] | None]:
        examples, encoder = self.examples(_written_in(language)), self._encoder()
        if encoder is None or (language != "en" and not encoder.reads_chinese):
            return examples, None, None
        name, known, learning = self._by_meaning.get(language, (None, None, None))
        failed = learning and learning.done() and not learning.result() and time.monotonic() >= self._resting_until
        if learning is None or name != encoder.name or known is not examples or failed:
            learning = self._background.submit(self._learn, language, examples, encoder)
            self._by_meaning[language] = encoder.name, examples, learning
        return examples, encoder, learning

    def _learn(self, language: str, examples: Examples, encoder: SentenceEncoder) -> Classifier | None:
        name = hashlib.sha256(encoder.name.encode()).hexdigest()[:16]
        path = self._cache / f"{_written_in(language)}-{name}.npz" if self._cache else None
        known = _read_vectors(path) if path else {}
        keys = [hashlib.sha256(sentence.encode()).hexdigest()[:16] for sentence in examples.sentences]
        missing = [(key, text) for key, text in zip(keys, examples.sentences, strict=True) if key not in known]
        try:
            for start in range(0, len(missing), _BATCH):
                if self._closed:
                    return None
                batch = dict(missing[start : start + _BATCH])
                known |= zip(batch, encoder.embed(list(batch.values()), _BATCH_SECONDS), strict=True)
        except VoiceAgentError as error:
            log.warning("Requests are recognized by their wording only. %s", error)
            self._resting_until = time.monotonic() + REST_SECONDS
            return None
        vectors = np.stack([known[key] for key in keys]).astype(np.float16)
        if path and missing:
            _write_vectors(path, keys, vectors)
        wording = None if language == _ACROSS else examples.wording
        return Classifier(wording, examples.labels, vectors.astype(np.float32))


def _written_in(language: str) -> str:
    return locales.FALLBACK if language == _ACROSS else language


def _language(text: str) -> str:
    """Mixed speech goes with the Mandarin examples, some of which are mixed."""
    return "zh" if has_han(text) else "en"


def _read_vectors(path: Path) -> dict[str, Floats]:
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))
    except Exception:  # absent or damaged, which numpy reports in half a dozen ways
        return {}


def _write_vectors(path: Path, keys: Sequence[str], vectors: np.ndarray) -> None:
    with suppress(OSError):  # they are embedded again at the next start
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, keys=np.array(keys), vectors=vectors)
