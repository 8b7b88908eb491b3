"""The background work: summaries, a model's facts and the diary. What is still to do is read from the database."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Collection, Sequence
from datetime import date, datetime, timedelta
from functools import partial

from voice_agent.errors import VoiceAgentError
from voice_agent.memory.learning import digest
from voice_agent.memory.learning.chain import ModelChain
from voice_agent.memory.learning.memory import LearningMemory
from voice_agent.memory.subjects import SINGULAR
from voice_agent.storage.items import Item, Progress, Selection
from voice_agent.storage.jobs import JobLock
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

Owner = tuple[str, str]  # a user and a persona
# The least time between two questions to a model for one of them, so that a backlog is no burst of paid calls.
PACE_S = 30.0
PATIENCE_S = 45.0  # for a lull, after which the work is done while people talk
MOST_RELATED = 6  # earlier facts that a model is shown
LOOK_AGAIN_S = 10.0
_SUMMARIES_READ = _FACTS_READ = 500


class Learner:
    def __init__(
        self,
        memory: LearningMemory,
        chain: ModelChain,
        lock: JobLock,
        now: Callable[[], datetime],
        restore_cache: Callable[[bool], Awaitable[None]],
    ) -> None:
        """`restore_cache` has the chat model read the live conversation again; with True, from an empty cache."""
        self.chain = chain
        self.pace, self.patience = PACE_S, PATIENCE_S
        self.notice: str | None = None  # why the work is failing, for as long as it is
        self._memory = memory
        self._lock = lock
        self._now = now
        self._restore_cache = restore_cache
        self._task: asyncio.Task[None] | None = None
        self._answered: dict[Owner, float] = {}
        self._round: deque[Callable[[], Awaitable[bool]]] = deque()
        self._overdue = self._paced = False
        self._erasures = 0
        self._diaries: set[Owner] = set()  # who may lack an entry
        self._diaries_for: date | None = None

    def start(self) -> None:
        self._task = self._task or asyncio.create_task(self._run())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        await self.chain.close()

    async def step(self, overdue: bool = False) -> bool:
        """Do one piece of work, and say whether there was one. It may be cancelled at any point."""
        self._overdue = overdue
        if (erasures := self._memory.erasures) != self._erasures:
            await self.chain.close()
            await self._restore_cache(True)
            self._erasures, self.chain.used_chat_server = erasures, False
            self._diaries_for = None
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
        behind = False
        while True:
            worked = False
            try:
                overdue = partial(self.step, overdue=True)
                worked = await self._memory.idle.run(self.step, overdue, 0 if behind else self.patience)
                self.notice = None
            except Exception as error:
                known = isinstance(error, VoiceAgentError | OSError)
                if (notice := f"Summaries are not being made. {error if known else 'See the log.'}") != self.notice:
                    log.warning(notice, exc_info=not known)
                    self.notice = notice
            behind = self._overdue and (worked or self._paced)
            if not worked:
                await asyncio.sleep(LOOK_AGAIN_S)

    async def _alone(self) -> bool:
        """The lock keeps a second process off the same work."""
        async with self._lock.taken() as ours:
            if not ours:
                return False
            await self._memory.examine()
            if await self._go_on_with_round():
                return True
            self._round = await self._next_round()
            return await self._go_on_with_round()

    async def _go_on_with_round(self) -> bool:
        while self._round:
            if await self._round.popleft()():
                return True
        return False

    async def _next_round(self) -> deque[Callable[[], Awaitable[bool]]]:
        """One piece of work of each sort for everyone who has any, so that nobody waits behind another's backlog."""
        self._paced, today = False, self._now().date()
        self._answered = {owner: at for owner, at in self._answered.items() if time.monotonic() - at < self.pace}
        if self._diaries_for != today:
            self._diaries, self._diaries_for = set(await self._memory.without_diary(today)), today
        return deque(
            [
                *(partial(self._digest, owner, "pending") for owner in await self._memory.waiting("pending")),
                *(partial(self._write_diary, owner) for owner in self._diaries),
                *(partial(self._digest, owner, "review") for owner in await self._memory.waiting("review")),
            ]
        )

    async def _digest(self, owner: Owner, progress: Progress) -> bool:
        if progress == "review" and self._hurried:
            return False
        stretch = next_stretch(await self._memory.pending(*owner, MOST_MESSAGES + 1, progress), self._now())
        if not stretch or not digest.worth_keeping(stretch):
            return bool(stretch) and await self._memory.add_notes(*owner, [], digested=stretch)
        if self._hurried:
            found = digest.Digest(digest.excerpt(stretch))
        elif self._may_ask(owner):
            known = await self._related_facts(owner, stretch)
            answer = await self._ask(owner, digest.digest_question(stretch, known))
            found = digest.read_digest(answer or "", stretch, known)
        else:
            return False
        notes = list(found.facts)
        if found.summary and progress == "pending":
            # Dated by the user's words, since the last reply may have crossed midnight.
            said = next(each.time for each in reversed(stretch) if each.role == "user")
            notes.append(Note("summary", found.summary, said, stretch))
            self._diaries.add(owner)
        done: Progress = "review" if self._hurried else "done"
        return await self._memory.add_notes(*owner, notes, digested=stretch, progress=done)

    async def _related_facts(self, owner: Owner, stretch: Sequence[Message]) -> list[Item]:
        """Oldest first: those from the stretch itself, and the earlier ones that are nearest to what it says."""
        own = await self._memory.derived_from(*owner, [each.id for each in stretch])
        own = [each for each in own if each.kind == "fact" and not each.superseded]
        said = [each.heard_text for each in stretch if each.role == "user" and digest.worth_keeping([each])]
        searches = [await self._memory.search(*owner, text, MOST_RELATED + len(own), ["fact"]) for text in said]
        nearest = [hit.item for hits in zip(*searches, strict=False) for hit in hits]
        subjects = {subject for each in own for subject in each.subjects} & SINGULAR
        latest = await self._memory.browse(*owner, Selection(["fact"]), _FACTS_READ) if subjects else []
        alike = [each for each in latest if subjects.intersection(each.subjects)][: MOST_RELATED // 2 + len(own)]
        earlier = [each for each in dict.fromkeys([*alike, *nearest]) if each not in own][:MOST_RELATED]
        return sorted([*earlier, *own], key=lambda each: each.time.timestamp())

    async def _write_diary(self, owner: Owner) -> bool:
        pending, today = await self._memory.pending(*owner, 1), self._now().date()
        before = min([today, *(message.time.date() for message in pending)])
        summaries = await self._memory.browse(*owner, Selection(["summary"]), _SUMMARIES_READ)
        if not (day := next_diary(summaries, await self._memory.diary_days(*owner), before)):
            if before == today:
                self._diaries.discard(owner)
            return False
        ask = len(day) > 1 and not self._hurried
        if ask and not self._may_ask(owner):
            return False
        texts = [summary.text for summary in day]
        sources = await self._memory.messages(*owner, [id for summary in day for id in summary.sources])
        answer = await self._ask(owner, digest.diary_question(texts)) if ask else None
        # Another process may have corrected or forgotten one meanwhile.
        if [each.text for each in await self._memory.get(*owner, [summary.id for summary in day])] != texts:
            return False
        entry = Note("diary", digest.read_diary(answer or "", texts), day[-1].time, sources)
        return await self._memory.add_notes(*owner, [entry])

    @property
    def _hurried(self) -> bool:
        """An embedded model would hold up the talk that is going on, so excerpts stand in."""
        return self._overdue and self.chain.embedded

    def _may_ask(self, owner: Owner) -> bool:
        may = time.monotonic() - self._answered.get(owner, float("-inf")) >= self.pace
        self._paced |= not may
        return may

    async def _ask(self, owner: Owner, question: digest.Question) -> str | None:
        answer = await self.chain.ask(question)
        self._answered[owner] = time.monotonic()
        return answer
