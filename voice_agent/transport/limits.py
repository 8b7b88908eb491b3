"""How fast a member may ask, and what they are told when something fails. Neither applies to the owner."""

import re
import time
from collections.abc import Callable

# Of HTTP requests, and apart from those, of a call's messages. Opening the page with 48 portraits takes about 70.
BURST = 150
PER_SECOND = 5

# Failures that are the caller's own doing. Any other is an engine's or a file's, and its text says where that is.
_THEIR_OWN = {"bad_request", "conflict", "declined", "invalid", "name_taken", "not_found", "not_ready", "owner_only"}
_THEIR_OWN |= {"backlog", "duplicate", "too_large", "too_many_calls", "rate_limited", "unauthorized"}
_PLACE = re.compile(r"""://|(^|[\s'"(`])(~?/(?!healthz\b)|\\\\|[A-Za-z]:[\\/])\S""")
ASK_THE_OWNER = "If this goes on, tell the owner of this server, who can see why."


class TokenBucket:
    def __init__(self, burst: float, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._burst, self._per_second, self._clock = burst, per_second, clock
        self._left, self._as_of = burst, clock()

    def take(self, amount: float = 1) -> float:
        """Zero if it was granted, or else the seconds until it would be."""
        now = self._clock()
        self._left = min(self._burst, self._left + (now - self._as_of) * self._per_second)
        self._as_of = now
        if self._left < amount:
            return (amount - self._left) / self._per_second
        self._left -= amount
        return 0


def member_rate_limit() -> TokenBucket:
    return TokenBucket(BURST, PER_SECOND)


def redacted(code: str, text: str) -> str:
    """A failure's text as a member may see it: with no URL or path."""
    return text if code in _THEIR_OWN and not _PLACE.search(text) else ASK_THE_OWNER
