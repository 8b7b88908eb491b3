"""The calls that are under way, whatever carries their sound."""

from collections.abc import Callable, Coroutine, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voice_agent.call.session import Session

# Runs beside a call from the moment that its client is ready, and is cancelled when it ends.
Attendant = Callable[["Session"], Coroutine[Any, Any, None]]


class LiveCalls:
    def __init__(self) -> None:
        self.attendants: list[Attendant] = []
        self._calls: list[Session] = []  # oldest first

    def __iter__(self) -> Iterator["Session"]:
        return iter(tuple(self._calls))

    def of(self, user: str) -> "Session | None":
        """The newest, since an older one is about to give way to it."""
        return next((call for call in reversed(self._calls) if call.conversation.user == user), None)

    def add(self, call: "Session") -> None:
        self._calls.append(call)

    def discard(self, call: "Session") -> None:
        self._calls = [each for each in self._calls if each is not call]
