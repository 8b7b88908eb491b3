"""Choosing Whisper's tokens: greedily, with the help of a draft, or by a beam search."""

import threading
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from voice_agent.asr import Samples

# After a draft has gone wrong, so many of its tokens are tried at once. Each costs a tenth of a step.
_RETRIED = 6
# A beam that is this far behind the best, in log probability, is dropped.
_HOPELESS = 5.0


class Decoder(Protocol):
    """The tokens read so far, numbered in order. They form a tree, and each sees only its ancestors."""

    def __len__(self) -> int: ...

    def extend(self, tokens: list[int], parents: list[int], wanted: list[int]) -> Samples:
        """The logits after each `wanted` one of these tokens. The first token of all has the parent -1."""


@dataclass(frozen=True)
class Vocabulary:
    opening: list[int]  # of an English transcript with no prompt
    end: int  # every token above it is a special one
    no_speech: int
    blank: int
    languages: dict[str, int]
    symbols: NDArray[np.int64]  # brackets and notes, with which Whisper describes a sound that is not speech
    stops: NDArray[np.int64]  # those that end a sentence


@dataclass(frozen=True)
class Impression:
    """What Whisper makes of a sound before any word. It is taken with no prompt, which would talk it into speech."""

    no_speech: float
    languages: dict[str, float]  # the probability of each
    noise: float  # its wish to describe the sound, as in "(coughs)"


@dataclass
class Hypothesis:
    tokens: list[int] = field(default_factory=list)
    log_probability: float = 0.0  # the mean for a token
    # From a greedy search, for each token and then the end: its probability, and that of a stop in its place.
    chosen: list[float] = field(default_factory=list)
    stops: list[float] = field(default_factory=list)


def softmax(logits: Samples) -> Samples:
    weights: Samples = np.exp(np.maximum(logits - logits.max(), -30))
    weights /= weights.sum()
    return weights


def greedy(
    decoder: Decoder,
    vocabulary: Vocabulary,
    prompt: list[int],
    limit: int,
    draft: list[int],
    abandoned: threading.Event,
) -> Hypothesis:
    """The likeliest token at each step. A `draft` changes nothing but the time: what is right of it takes one step."""
    guesses = draft[:limit]
    result, rows = Hypothesis(), _begin(decoder, prompt, guesses)
    parent, tokens = len(prompt) - 1, result.tokens
    while True:
        for index, logits in enumerate(rows):
            probabilities = _allowed(logits, vocabulary, first=not tokens)
            token = int(probabilities.argmax())
            result.chosen.append(float(probabilities[token]))
            result.stops.append(float(probabilities[vocabulary.stops].sum()))
            if token == vocabulary.end or len(tokens) == limit or abandoned.is_set():
                result.log_probability = float(np.log(result.chosen).mean())
                return result
            tokens.append(token)
            if guesses[index : index + 1] != [token]:
                break
            parent += 1
        guesses = _resumed(draft, tokens)[: limit - len(tokens)]
        first, count = len(decoder), 1 + len(guesses)
        rows = decoder.extend([token, *guesses], [parent, *range(first, first + count - 1)], list(range(count)))
        parent = first


def beam(
    decoder: Decoder, vocabulary: Vocabulary, prompt: list[int], limit: int, width: int, abandoned: threading.Event
) -> Hypothesis:
    """The tokens with the best mean log probability, of those found by following `width` at a time."""
    rows = _begin(decoder, prompt, [])
    live: list[tuple[float, list[int], int]] = [(0.0, [], len(prompt) - 1)]  # score, tokens, and the last one's number
    ended: list[tuple[float, list[int]]] = []
    while True:
        options = []
        for (score, tokens, parent), logits in zip(live, rows, strict=True):
            probabilities = _allowed(logits, vocabulary, first=not tokens)
            for token in np.flatnonzero(probabilities > probabilities.max() * np.exp(-_HOPELESS)):
                options.append((score + float(np.log(probabilities[token])), [*tokens, int(token)], parent))
        options = sorted(options, reverse=True)[:width]
        best, live = max([options[0][0], *(score for score, _ in ended)]), []
        for score, tokens, parent in options:
            if tokens[-1] == vocabulary.end or len(tokens) > limit or abandoned.is_set():
                ended.append((score, tokens))
            elif score > best - _HOPELESS:
                live.append((score, tokens, parent))
        if not live or len(ended) >= width:
            mean, tokens = max((score / len(each), each[:-1]) for score, each in ended)
            return Hypothesis(tokens, mean)
        first = len(decoder)
        rows = decoder.extend([each[1][-1] for each in live], [each[2] for each in live], list(range(len(live))))
        live = [(score, tokens, first + index) for index, (score, tokens, _) in enumerate(live)]


def _begin(decoder: Decoder, prompt: list[int], guesses: list[int]) -> Samples:
    """The logits after the prompt, and after each guess."""
    tokens = [*prompt, *guesses]
    return decoder.extend(tokens, list(range(-1, len(tokens) - 1)), list(range(len(prompt) - 1, len(tokens))))


def _allowed(logits: Samples, vocabulary: Vocabulary, first: bool) -> Samples:
    """The probabilities of words and of the end, which may not come first."""
    logits = logits[: vocabulary.end + 1]
    logits[vocabulary.symbols] = -np.inf
    if first:
        logits[[vocabulary.blank, vocabulary.end]] = -np.inf
    return softmax(logits)


def _resumed(draft: list[int], tokens: list[int]) -> list[int]:
    """What the draft has after the last of these tokens, if it has that near the same place."""
    places = [place for place, token in enumerate(draft, 1) if token == tokens[-1] and abs(place - len(tokens)) < 5]
    return draft[min(places, key=lambda place: abs(place - len(tokens))) :][:_RETRIED] if places else []
