"""Speaking first in a call: lines that scripts hand in, and small talk when the time is right."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, time, timedelta
from functools import partial
from weakref import WeakKeyDictionary

from voice_agent.call.live import LiveCalls
from voice_agent.call.session import Session
from voice_agent.dialogue import pipeline
from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.greeting import language_now
from voice_agent.dialogue.topics import Topic
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.model import Persona
from voice_agent.settings import Settings
from voice_agent.storage import remarks
from voice_agent.storage.database import Database

MOST_WAITING = 20


class Announcer:
    """Each is said once, in order, when the floor is free. Those still waiting end with their call.

    In a quiet spell they are only shown.
    """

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
            text = await queue.get()
            await call.until_quiet()
            await call.speak_up(partial(_line, call, text), aloud=not call.hushed)

    def _queue(self, call: Session) -> asyncio.Queue[str]:
        return self._waiting.setdefault(call, asyncio.Queue(MOST_WAITING))


def _line(call: Session, text: str) -> Exchange:
    return pipeline.say(call.conversation, text)


log = logging.getLogger(__name__)

# Given the user, the persona and "en" or "zh". It is asked often, and must leave no trace until its line is heard.
Source = Callable[[str, Persona, str], Awaitable[Topic | None]]

IDLE = timedelta(minutes=5)
# The least time between two remarks. It doubles for each one in a row that had no answer.
GAPS = {"often": timedelta(minutes=15), "sometimes": timedelta(hours=1), "rarely": timedelta(hours=4)}
LONGEST_GAP = timedelta(hours=24)
ANSWER_WITHIN = timedelta(minutes=3)
LOOK_EVERY_S = 20.0
_MOST_DOUBLINGS = 7


def in_quiet_hours(hours: str, now: datetime) -> bool:
    """`hours` is the setting, "22:00-08:00" or "off"."""
    if hours == "off":
        return False
    start, end = map(time.fromisoformat, hours.split("-"))
    return start <= now.time() < end if start < end else not end <= now.time() < start


def share_heard(exchange: Exchange | None) -> float:
    answer = exchange.answer if exchange else None
    return answer.heard / len(answer.text) if answer else 0


class SmallTalk:
    """`now` gives an aware time in the user's zone."""

    def __init__(self, database: Database, now: Callable[[], datetime], settings: Callable[[], Settings]) -> None:
        self.sources: list[Source] = []  # the first that has something to say is heard
        self._database = database
        self._now = now
        self._settings = settings

    async def attend(self, call: Session) -> None:
        while True:
            await asyncio.sleep(LOOK_EVERY_S)
            try:
                await self.consider(call)
            except VoiceAgentError as error:
                log.warning("No remark was made: %s", error)

    async def consider(self, call: Session) -> None:
        """Make one remark, if now is a good time and there is something to say."""
        if not self._welcome(call):
            return
        conversation, user = call.conversation, call.conversation.user
        last = await self._database.read(partial(remarks.last_remark, user=user))
        ignored = _ignored(last)
        gap = GAPS.get(self._settings().initiative, LONGEST_GAP) * 2 ** min(ignored, _MOST_DOUBLINGS)
        # Either way round, or a clock that was set back by a year would keep it silent for one.
        if last and abs(self._now() - last.time) < min(gap, LONGEST_GAP):
            return
        erasures = conversation.memory.erasures
        if not (remark := await self._find(user, conversation.profile().persona, language_now(conversation))):
            return
        line, heard = remark
        status = await conversation.life.status(user, conversation.profile().persona)
        # Counted before it is said, so that a full disk cannot make it repeat itself.
        await self._database.write(partial(remarks.note_remark, user=user, time=self._now(), ignored=ignored))
        exchange = pipeline.say(conversation, line, status.emotion)

        def still_fitting() -> Exchange | None:
            unchanged = call.conversation is conversation and conversation.memory.erasures == erasures
            return exchange if unchanged and self._welcome(call) else None

        try:
            await call.speak_up(still_fitting)
        finally:
            if share_heard(exchange) >= 0.5:
                await heard()

    def _welcome(self, call: Session) -> bool:
        settings, now, latest = self._settings(), self._now(), call.conversation.latest
        return (
            settings.initiative != "never"
            and not in_quiet_hours(settings.quiet_hours, now)
            and not (call.muted or call.hushed or call.wake_gate.dozing)
            and call.quiet_seconds >= IDLE.total_seconds()
            # Typing elsewhere is not being idle.
            and not (latest and abs(now.astimezone(UTC) - latest.time) < IDLE)
        )

    async def _find(self, user: str, persona: Persona, language: str) -> Topic | None:
        for source in self.sources:
            try:
                if remark := await source(user, persona, language):
                    return remark
            except Exception:
                log.exception("A source of remarks failed")
        return None


def _ignored(last: remarks.LastRemark | None) -> int:
    if last is None or (last.answered and last.answered - last.time <= ANSWER_WITHIN):
        return 0
    return last.ignored + 1
