"""What group calls need from the rest of the program, and each user's guests between one connection and the next."""

import time
from collections.abc import Awaitable, Callable, Sequence

from voice_agent.dialogue.conversation import Conversation

# Given a persona's id, what was said, and "en" or "zh".
Witness = Callable[[str, str, str], Awaitable[str | None]]

MAX_GUESTS = 3
# Guests wait this long for a call that has dropped.
WAIT_S = 600.0


class GuestRegistry:
    def __init__(
        self,
        conversation: Callable[[str, str], Awaitable[Conversation]],
        witnesses: Sequence[Witness],
        keep_voices: Callable[[int], None],
    ) -> None:
        """`conversation` takes a user and a persona's name. `keep_voices` is told how many guests need a voice."""
        self.conversation = conversation
        self._witnesses = witnesses
        self._keep_voices = keep_voices
        self._present: dict[object, tuple[str, Sequence[Conversation]]] = {}  # by call: its user and its guests
        self._waiting: dict[str, tuple[float, Sequence[Conversation]]] = {}  # by user: since when, and who

    def note(self, call: object, user: str, guests: Sequence[Conversation]) -> None:
        self._present[call] = (user, guests)
        self._waiting.pop(user, None)
        self._count()

    def hang_up(self, call: object) -> None:
        user, guests = self._present.pop(call, ("", ()))
        if guests and all(other != user for other, _ in self._present.values()):
            self._waiting[user] = (time.monotonic(), guests)
        self._count()

    def left_behind(self, user: str) -> Sequence[Conversation]:
        """The guests of the user's last call, which may not yet know that it has dropped."""
        since, waiting = self._waiting.get(user, (0, ()))
        still_there = [guests for other, guests in self._present.values() if other == user]
        return still_there[-1] if still_there else waiting if time.monotonic() - since < WAIT_S else ()

    async def witnessed(self, persona_id: str, text: str, language: str) -> str | None:
        """The persona's own account of an event that it took part in, if the words are about one."""
        for witness in self._witnesses:
            if account := await witness(persona_id, text, language):
                return account
        return None

    def _count(self) -> None:
        self._keep_voices(len({each.profile().persona.id for _, guests in self._present.values() for each in guests}))
