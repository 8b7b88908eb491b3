"""How long a silence must be before it is taken for the end of a turn. No I/O."""

from collections import deque

import numpy as np

from voice_agent.conversation.turns import timing


class Patience:
    """One speaker's. It grows for somebody who halts in mid-turn, and shrinks again when they stop doing so."""

    def __init__(self) -> None:
        self.factor = 1.0  # the user's own setting
        self._longest: deque[int] = deque([0], timing.HABIT_TURNS)  # pause inside each recent turn, and this one

    def end_turn(self) -> None:
        self._longest.append(0)

    def paused(self, length: int) -> None:
        """The speaker went on after a silence of this many samples."""
        self._longest[-1] = max(self._longest[-1], length)

    def wait(self, completeness: float) -> int:
        """In samples, given the log odds that the words are complete."""
        halts = [length for length in self._longest if length >= timing.HALT]
        completeness -= timing.DOUBT_PER_HALT * min(len(halts), 3)
        odds, waits = zip(*timing.PATIENCE, strict=True)
        longest = max([waits[0], *(min(halt + timing.HALT_MARGIN, timing.LONGEST_HALT) for halt in halts)])
        return round(self.factor * float(np.interp(completeness, odds, [longest, *waits[1:]])))
