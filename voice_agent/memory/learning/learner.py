"""The background work: summaries, a model's facts and the diary. What is still to do is read from the database."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path

from voice_agent.errors import VoiceAgentError
from voice_agent.memory.learning import digest
from voice_agent.memory.learning.chain import ModelChain
from voice_agent.memory.learning.memory import LearningMemory
from voice_agent.storage.items import Item, Selection
from voice_agent.storage.messages import Message
from voice_agent.storage.notes import Note

EXCHANGES = 5
MOST_MESSAGES = 30  # in a stretch, which unanswered greetings can lengthen
# Fewer exchanges are digested once the talk has stopped for this long.
STOPPED = timedelta(minutes=10)
DIARY_DAYS = 7  # the latest days that have summaries; older ones are not caught up


def next_stretch(pending: Sequence[Message], now: datetime) -> Sequence[Message]:
    """The oldest few exchanges of one conversation and one day, or nothing if more of them may follow."""
    asked = 0
    for index, message in enumerate(pending):
        asked += message.role == "user"
        moved_on = (message.conversation_id, message.time.date()) != (
            pending[0].conversation_id,
            pending[0].time.date(),
        )
        if asked > EXCHANGES or index == MOST_MESSAGES or (moved_on and message.role == "user"):
            return pending[:index]
    whole = asked == EXCHANGES and pending[-1].role == "assistant"
    # A clock that was set back must not hold the work up until it gets there again.
    return pending if pending and (whole or abs(now - pending[-1].time) >= STOPPED) else ()


def next_diary(summaries: Sequence[Item], written: Collection[date], before: date) -> list[Item]:
    """The summaries of the earliest day that is over and has no entry, oldest first."""
    days: dict[date, list[Item]] = defaultdict(list)
    for summary in sorted(summaries, key=lambda each: each.time):
        if summary.sources and summary.time.date() < before:
            days[summary.time.date()].append(summary)
    return next((days[day] for day in sorted(days)[-DIARY_DAYS:] if day not in written), [])


log = logging.getLogger(__name__)

# The least time between two questions to a model, so that a backlog is no burst of paid calls.
PACE_S = 60.0
LOOK_AGAIN_S = 10.0
_SUMMARIES_READ = 500


class Learner:
    def __init__(
        self,
        memory: LearningMemory,
        chain: ModelChain,
        lock: Path,
        now: Callable[[], datetime],
        restore_cache: Callable[[bool], Awaitable[None]],
    ) -> None:
        """`restore_cache` has the chat model read the live conversation again; with True, from an empty cache."""
        self.chain = chain
        self.pace = PACE_S
        self.notice: str | None = None  # why the work is failing, for as long as it is
        self._memory = memory
        self._lock = lock
        self._now = now
        self._restore_cache = restore_cache
        self._task: asyncio.Task[None] | None = None
        self._answered = float("-inf")
        self._erasures = 0
        self._diary_done: dict[tuple[str, str], date] = {}

    def start(self) -> None:
        self._task = self._task or asyncio.create_task(self._run())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        await self.chain.close()

    async def step(self) -> bool:
        """Do one piece of work, and say whether there was one. It may be cancelled at any point."""
        if (erasures := self._memory.erasures) != self._erasures:
            await self.chain.close()
            await self._restore_cache(True)
            self._erasures, self.chain.used_chat_server = erasures, False
            self._diary_done.clear()
            return True
        worked = await self._alone()
        await self._give_cache_back()
        return worked

    async def consult(self, question: digest.Question) -> str | None:
        """For other background work, in an idle period: ask, and leave the conversation's prompt in the cache."""
        answer = await self.chain.ask(question)
        await self._give_cache_back()
        return answer

    async def _give_cache_back(self) -> None:
        if self.chain.used_chat_server:
            await self._restore_cache(False)
            self.chain.used_chat_server = False

    async def _run(self) -> None:
        while True:
            worked = False
            try:
                worked = await self._memory.idle.run(self.step)
                self.notice = None
            except Exception as error:
                known = isinstance(error, VoiceAgentError | OSError)
                if (notice := f"Summaries are not being made. {error if known else 'See the log.'}") != self.notice:
                    log.warning(notice, exc_info=not known)
                    self.notice = notice
            if not worked:
                await asyncio.sleep(LOOK_AGAIN_S)

    async def _alone(self) -> bool:
        """The lock keeps a second process off the same work, and the system frees it if this one dies."""
        from filelock import FileLock, Timeout

        owners = await self._memory.owners()
        with suppress(Timeout), FileLock(self._lock, blocking=False):
            for owner in owners:
                pending = await self._memory.pending(*owner, MOST_MESSAGES + 1)
                if stretch := next_stretch(pending, self._now()):
                    if await self._digest(owner, stretch):
                        return True
                elif await self._write_diary(owner, pending):
                    return True
        return False

    async def _digest(self, owner: tuple[str, str], stretch: Sequence[Message]) -> bool:
        notes: list[Note] = []
        if digest.worth_keeping(stretch):
            if not self._may_ask:
                return False
            answer = await self._ask(digest.digest_question(stretch))
            found = digest.read_digest(answer or "", stretch)
            notes = [fact.note(source) for fact, source in found.facts]
            if found.summary:
                # Dated by the user's words, since the last reply may have crossed midnight.
                said = next(each.time for each in reversed(stretch) if each.role == "user")
                notes.append(Note("summary", found.summary, said, stretch))
            self._diary_done.pop(owner, None)
        return await self._memory.add_notes(*owner, notes, digested=stretch)

    async def _write_diary(self, owner: tuple[str, str], pending: Sequence[Message]) -> bool:
        before = min([self._now().date(), *(message.time.date() for message in pending)])
        if self._diary_done.get(owner) == before:
            return False
        summaries = await self._memory.browse(*owner, Selection(["summary"]), _SUMMARIES_READ)
        day = next_diary(summaries, await self._memory.diary_days(*owner), before)
        if not day:
            self._diary_done[owner] = before
            return False
        if day[1:] and not self._may_ask:
            return False
        texts = [summary.text for summary in day]
        sources = await self._memory.messages(*owner, [id for summary in day for id in summary.sources])
        answer = await self._ask(digest.diary_question(texts)) if day[1:] else None
        # Another process may have corrected or forgotten one meanwhile.
        if [each.text for each in await self._memory.get(*owner, [summary.id for summary in day])] != texts:
            return False
        entry = Note("diary", digest.read_diary(answer or "", texts), day[-1].time, sources)
        return await self._memory.add_notes(*owner, [entry])

    @property
    def _may_ask(self) -> bool:
        return time.monotonic() - self._answered >= self.pace

    async def _ask(self, question: digest.Question) -> str | None:
        answer = await self.chain.ask(question)
        self._answered = time.monotonic()
        return answer
