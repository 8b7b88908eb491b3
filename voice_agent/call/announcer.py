"""Lines that scripts hand in, to be said in a user's call."""

import asyncio
from functools import partial
from weakref import WeakKeyDictionary

from voice_agent.call.live import LiveCalls
from voice_agent.call.session import Session
from voice_agent.dialogue.pipeline import Exchange
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.life import Moment

MOST_WAITING = 20


class Announcer:
    """Each is said once, in order, when the floor is free. Those still waiting end with their call."""

    def __init__(self, calls: LiveCalls) -> None:
        self._calls = calls
        self._waiting: WeakKeyDictionary[Session, asyncio.Queue[str]] = WeakKeyDictionary()

    def say(self, user: str, text: str) -> int:
        """Returns how many lines are waiting ahead of this one."""
        if (call := self._calls.of(user)) is None:
            raise VoiceAgentError(f"The user {user!r} is not in a call, so there is nowhere to say it.", "conflict")
        queue = self._queue(call)
        if queue.full():
            raise VoiceAgentError(f"{MOST_WAITING} lines are already waiting to be said.", "backlog")
        queue.put_nowait(text)
        return queue.qsize() - 1

    async def attend(self, call: Session) -> None:
        queue = self._queue(call)
        while True:
            await call.speak_up(partial(_line, call, await queue.get()))

    def _queue(self, call: Session) -> asyncio.Queue[str]:
        return self._waiting.setdefault(call, asyncio.Queue(MOST_WAITING))


def _line(call: Session, text: str) -> Exchange:
    return Exchange(call.conversation, None, Moment(script=text))
