"""What group calls need from the rest of the program, and each user's guests between one connection and the next."""

import logging
import time
from collections.abc import Awaitable, Callable, Sequence

from voice_agent.call.group.floor import EVENT_WORDS, topics
from voice_agent.dialogue.conversation import Conversation
from voice_agent.errors import VoiceAgentError
from voice_agent.features.town import Town, record
from voice_agent.features.town.state import NOTABLE

log = logging.getLogger(__name__)

MAX_GUESTS = 3
# Guests wait this long for a call that has dropped.
WAIT_S = 600.0


class GuestRegistry:
    def __init__(
        self,
        conversation: Callable[[str, str], Awaitable[Conversation]],
        town: Town,
        keep_voices: Callable[[int], None],
    ) -> None:
        """`conversation` takes a user and a persona's name. `keep_voices` is told how many guests need a voice."""
        self.conversation = conversation
        self._town = town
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
        """Its own account of a late event in town that it took part in, if the words are about one."""
        try:
            state = await self._town.read(record.load) if self._town.on else None
        except VoiceAgentError as error:
            log.warning("The town's record was left out of a group call: %s", error)
            return None
        mind, said = state.residents.get(persona_id) if state else None, topics(text)
        for entry in reversed(mind.fresh if mind else []):
            own = entry.own.get(persona_id) if entry.importance >= NOTABLE and not entry.confided else None
            if own and any(len(said & topics(own[each])) >= EVENT_WORDS for each in ("en", "zh")):
                return own[language]
        return None

    def _count(self) -> None:
        self._keep_voices(len({each.profile().persona.id for _, guests in self._present.values() for each in guests}))
