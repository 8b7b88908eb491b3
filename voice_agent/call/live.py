"""The calls that are under way, whatever carries their sound."""

from collections.abc import Callable, Coroutine, Iterator
from typing import Any

from voice_agent.call.session import Session

# Runs beside a call from the moment that its client is ready, and is cancelled when it ends.
Attendant = Callable[[Session], Coroutine[Any, Any, None]]


class LiveCalls:
    def __init__(self) -> None:
        self.attendants: list[Attendant] = []
        self.on_add: list[Callable[[Session], None]] = []
        self._calls: list[Session] = []  # oldest first

    def __iter__(self) -> Iterator[Session]:
        return iter([call for call in self._calls if call.live])

    def of(self, user: str) -> Session | None:
        """The newest, since an older one is about to give way to it."""
        return next((call for call in reversed(list(self)) if call.conversation.user == user), None)

    def add(self, call: Session) -> None:
        self._calls.append(call)
        call.on_close.append(lambda: self._calls.remove(call))
        for tell in self.on_add:
            tell(call)
        for attend in self.attendants:
            call.spawn(attend(call))
