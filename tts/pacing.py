"""Sizes clauses, buffering and deadlines to how fast a server has been. No I/O; all times are in seconds."""

import math
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import astuple, dataclass
from itertools import pairwise

from tts.audio import Audio

# Under three words or four characters, GPT-SoVITS may answer with silence or with the reference's words.
SHORTEST_CLAUSE = 0.85
# For commands, checks and warming up, where a cold model on a CPU is worth waiting for.
PATIENT_SECONDS = 90.0
# Real-time factors. Below the first, a wasted clause costs a fraction of a second; above the second, speech is made
# about as slowly as it is heard.
FAST_FACTOR = 0.3
_SLOW_FACTOR = 0.85
_MARGIN = 1.2
# Reads this close together are one chunk.
_SAME_CHUNK = 0.02


@dataclass(frozen=True)
class Pacing:
    """Lengths are in seconds of speech.

    The first clause is cut at a comma, or at a word once it is `first_seconds` long. Clauses under `min_seconds`
    are joined to the next, and sentences over `max_seconds` are split at commas. `speculate` allows synthesis
    before the turn is committed. A voice that `opens` can begin on a clause's first words: see `Clause.whole`.
    """

    first_seconds: float
    min_seconds: float
    max_seconds: float
    speculate: bool
    opens: bool = False


@dataclass(frozen=True)
class Speed:
    """`factor` is time taken over audio made, and `stretch` audio made over the estimate from its text.

    `first` is the wait for the first audio, and `gap` the longest wait after it.
    """

    factor: float
    stretch: float
    first: float
    gap: float


def learn(known: Speed | None, arrivals: Sequence[float], seconds: float, estimate: float) -> Speed:
    """Takes in one finished request: when its pieces came, counted from its start, and how much audio they held."""
    gap = max((later - earlier for earlier, later in pairwise(arrivals)), default=0.0)
    seen = Speed(arrivals[-1] / seconds, min(3.0, max(0.5, seconds / max(estimate, 0.3))), arrivals[0], gap)
    if known is None:
        return seen
    # An answer that came in one chunk says nothing about the wait between chunks.
    if gap < _SAME_CHUNK:
        seen = Speed(seen.factor, seen.stretch, seen.first, known.gap * 0.8)
    return Speed(*((old + new) / 2 for old, new in zip(astuple(known), astuple(seen), strict=True)))


def pacing_for(speed: Speed | None, *, streams: bool, spare_server: bool = False) -> Pacing:
    """`streams` says that audio starts before a phrase is finished, so that a long first clause is no later."""
    if speed is None:
        return Pacing(math.inf, SHORTEST_CLAUSE, 6.0, speculate=False)
    if speed.factor < FAST_FACTOR:
        # These models end every request like a sentence, so a cut between words is heard.
        return Pacing(math.inf, SHORTEST_CLAUSE, 12.0, speculate=True)
    if speed.factor < _SLOW_FACTOR:
        return Pacing(math.inf if streams else 2.5, SHORTEST_CLAUSE, 8.0 if streams else 5.0, spare_server)
    return Pacing(2.0, SHORTEST_CLAUSE, 4.0, spare_server)


def patience(speed: Speed | None, estimate: float) -> float:
    """How long to wait for the next audio of a clause that should last `estimate` seconds."""
    if speed is None:
        return 8.0 + 2.0 * estimate
    return 2.5 + 2.5 * max(speed.first, speed.factor * speed.stretch * estimate)


def head_start(speed: Speed | None, estimate: float) -> float:
    """How much of a clause must be in hand before it starts, if the rest is to arrive before it is needed."""
    if speed is None or speed.factor < FAST_FACTOR:
        return 0.0
    factor = speed.factor * _MARGIN
    length = estimate * speed.stretch * _MARGIN
    chunk = speed.gap / speed.factor
    # The next chunk is due when the head start has played, and the last when all but it has.
    return max(speed.gap * _MARGIN, length - (length - chunk) / factor if factor > 1 else 0.0)


async def held_back(stream: AsyncGenerator[Audio, None], seconds: float) -> AsyncGenerator[Audio, None]:
    """Lets nothing through until `seconds` of audio, or all of it, has come. A failure before that is never heard."""
    held: list[Audio] = []
    async with aclosing(stream):
        async for audio in stream:
            held.append(audio)
            seconds -= audio.seconds
            while held and seconds <= 0:
                yield held.pop(0)
    for audio in held:
        yield audio
