"""How long a voice's clauses should be."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pacing:
    """Lengths are in seconds of speech.

    The first clause is cut at a comma, or at a word once it is `first_seconds` long. Clauses under `min_seconds`
    are joined to the next, and sentences over `max_seconds` are split at commas. `speculate` allows synthesis
    before the turn is committed.
    """

    first_seconds: float
    min_seconds: float
    max_seconds: float
    speculate: bool
