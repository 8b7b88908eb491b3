"""One reply's audio, and how much of it has been played. No I/O."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from tts.audio import RATE, Samples, fade_in, fade_out
from tts.clause import spoken_seconds
from voice_agent.dialogue.speech.clauses import WrittenClause

_FADE = RATE // 200  # 5 ms, enough to avoid a click
_REWIND = RATE // 4  # a reply resumes a little before where it was held, so that the broken word is whole


@dataclass
class Segment:
    clause: WrittenClause
    samples: Samples = field(default_factory=lambda: np.zeros(0, np.float32))
    complete: bool = False
    withdrawn: bool = False
    written: bool = True  # or else `clause` is only its opening words so far

    def extend(self, samples: Samples) -> None:
        self.samples = np.concatenate([self.samples, samples])

    @property
    def seconds(self) -> float:
        """Of speech, without the pause after it. An estimate, until it is complete."""
        if self.complete:
            return len(np.trim_zeros(self.samples, "b")) / RATE
        return max(len(self.samples) / RATE, spoken_seconds(self.clause.text))


class Playout:
    def __init__(self, on_start: Callable[[Segment], None], on_end: Callable[[Segment], None]) -> None:
        self.segments: deque[Segment] = deque()
        self.played = 0  # samples
        self._on_start = on_start
        self._on_end = on_end
        self._position = 0  # in the first segment
        self._started = False
        self._heard = 0
        self._resumed_at = 0
        self._held = False
        self._fading = False  # the next read is the first since `hold` or `resume`

    @property
    def held(self) -> bool:
        return self._held

    @property
    def buffered_seconds(self) -> float:
        return (sum(len(segment.samples) for segment in self.segments) - self._position) / RATE

    @property
    def heard(self) -> int:
        """How many characters of the written reply have been played."""
        if not self._position:
            return self._heard
        segment = self.segments[0]
        return max(
            self._heard, segment.clause.written_end(self._position / max(self._position, segment.seconds * RATE))
        )

    def withdraw(self) -> list[WrittenClause]:
        """Take back the clauses that have not begun to play."""
        clauses: list[WrittenClause] = []
        while len(self.segments) > self._started and self.segments[-1].written:
            segment = self.segments.pop()
            segment.withdrawn = True
            clauses.insert(0, segment.clause)
        return clauses

    def hold(self) -> None:
        self._held, self._fading = True, self._position > 0

    def resume(self) -> None:
        self._heard = self.heard
        # Less after a short run, so that a sound that keeps holding it cannot keep it in one place.
        self._position = max(0, self._position - min(_REWIND, (self.played - self._resumed_at) // 2))
        self._resumed_at = self.played
        self._held, self._fading = False, True

    def read(self, count: int) -> Samples:
        """Up to `count` samples: fewer when synthesis is behind, and none while held."""
        fading, self._fading = self._fading, False
        if self._held:
            tail = self.segments[0].samples[self._position :][:_FADE] if fading else np.zeros(0, np.float32)
            return fade_out(tail, _FADE)
        out = np.zeros(0, np.float32)
        while self.segments and len(out) < count:
            segment = self.segments[0]
            piece = segment.samples[self._position : self._position + count - len(out)]
            if not len(piece) and not segment.complete:
                break
            if not self._started:
                self._started = True
                self._on_start(segment)
            out = np.concatenate([out, piece])
            self._position += len(piece)
            self.played += len(piece)
            if segment.complete and self._position == len(segment.samples):
                self.segments.popleft()
                self._position, self._started, self._heard = 0, False, segment.clause.written_end(1)
                self._on_end(segment)
        return fade_in(out, _FADE) if fading else out
