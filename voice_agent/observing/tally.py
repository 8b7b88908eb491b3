"""Totals since the start. They are plain numbers, so that a turn never waits for the Prometheus client to load."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from voice_agent.observing.trace import Record

BOUNDS_S = (0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 30.0, 60.0)
# A user's own guard or skill may make up codes, and each would be a time series for ever.
MOST_CODES = 100


@dataclass
class Spread:
    counts: list[int] = field(default_factory=lambda: [0] * (len(BOUNDS_S) + 1))  # the last is past every bound
    seconds: float = 0


class Tally:
    def __init__(self) -> None:
        self.turns: Counter[tuple[str, str]] = Counter()  # by source and outcome
        self.tokens: Counter[tuple[str, str]] = Counter()  # by kind, and by who counted them
        self.failures: Counter[str] = Counter()
        self.stages: defaultdict[str, Spread] = defaultdict(Spread)

    def add(self, record: Record) -> None:
        self.turns[record["source"], record["outcome"]] += 1
        for kind in ("prompt", "reply"):
            self.tokens[kind, "estimate" if record["tokens"]["estimated"] else "server"] += record["tokens"][kind]
        for code in record["failures"]:
            self.failed(code)
        for stage, ms in record["stages_ms"].items():
            self.stages[stage].counts[bisect_left(BOUNDS_S, ms / 1000)] += 1
            self.stages[stage].seconds += ms / 1000

    def failed(self, code: str) -> None:
        self.failures[code if code in self.failures or len(self.failures) < MOST_CODES else "other"] += 1
