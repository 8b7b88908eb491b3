"""Memory that keeps the user's statements as it is told them, and that knows what its persona was given to know."""

import asyncio
import logging
import os
from collections import deque
from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from voice_agent.errors import VoiceAgentError
from voice_agent.files import Stamp, read_text, stamp
from voice_agent.memory.embedders import MemoryConfig
from voice_agent.memory.learning import facts, sorting
from voice_agent.memory.learning.examining import examine
from voice_agent.memory.learning.idle import IdleGate
from voice_agent.memory.memory import Memory
from voice_agent.memory.subjects import SAFETY
from voice_agent.model_store import ModelStore
from voice_agent.persona.macros import expand_for_speech, names_for
from voice_agent.persona.model import Memories, Persona
from voice_agent.storage import items, learning, memory_writer, notes
from voice_agent.storage.database import Database
from voice_agent.storage.items import Item, Progress, Selection
from voice_agent.storage.learning import TranscriptLine
from voice_agent.storage.memory_writer import Values
from voice_agent.storage.messages import Message
from voice_agent.storage.notes import GivenKind
from voice_agent.storage.peers import BACK
from voice_agent.tomlfile import Table, checked, parse_toml

log = logging.getLogger(__name__)

_SORTING_PATIENCE_S = 1.0  # for which it gives way to live turns
_CLOSING_S = 2.0
_DIARIES_READ = 10_000
WORLD_VERSION = 1


class _WorldFacts(Table):
    knowledge: Memories = ()


class WorldFile:
    """world.toml: what every persona knows."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp: Stamp | None = None
        self._knowledge: tuple[str, ...] = ()

    def read(self) -> tuple[str, ...]:
        """It is parsed again only when it has changed. No file means no knowledge."""
        if not os.path.lexists(self._path):
            return ()
        if (now := stamp(self._path)) is None or now != self._stamp:
            text = read_text(self._path)
            self._knowledge = checked(
                _WorldFacts, parse_toml(text, self._path, WORLD_VERSION), text, self._path
            ).knowledge
            self._stamp = now
        return self._knowledge


class LearningMemory(Memory):
    """It calls no model. `Learner` does that, in the background."""

    def __init__(
        self, database: Database, store: ModelStore, config: MemoryConfig, now: Callable[[], datetime]
    ) -> None:
        super().__init__(database, store, config, now)
        self.idle = IdleGate(self.live_turn)
        self.erasures = 0  # how often words that a model may have read have been removed
        self.on_erased: Callable[[], None] = lambda: None
        self.in_story: Callable[[str], bool] = lambda _: False  # whether a persona, by its id, is in story mode
        self.world = WorldFile(database.path.with_name("world.toml"))
        self._given: dict[tuple[str, str, GivenKind], object] = {}
        self._sorter = sorting.Sorter(lambda: self.embedder, store.directory / ".examples" / "facts")
        self._unsorted: deque[tuple[str, str, Message]] = deque()
        self._sorting: asyncio.Task[None] | None = None
        for topic in ("memory erased", BACK):
            database.peers.on(topic, self._erased_elsewhere)

    def learn_from(self, user: str, persona: str, message: Message) -> asyncio.Future[None] | None:
        """Keep the statements in a user's message, ahead of any read that is asked for after this.

        Those that only their meaning shows to matter follow in a moment.
        """
        playing = self.in_story(persona)

        def work(db: Connection) -> None:
            if aside := facts.fiction(message, learning.said_before(db, user, persona, message.id), playing):
                memory_writer.mark(db, memory_writer.claim(db, user, persona), [message.id], aside)
            elif quotes := facts.quotes_in(message):
                notes.add(db, user, persona, quotes)

        if message.role != "user":
            return None
        self._unsorted.append((user, persona, message))
        if not self._sorting or self._sorting.done():
            self._sorting = asyncio.create_task(self._sort())
        return self._database.write(work, user)

    async def sorted(self, seconds: float | None = None) -> None:
        """Wait until all that has been said is sorted by meaning."""
        if self._sorting:
            await asyncio.wait([self._sorting], timeout=seconds)

    async def close(self) -> None:
        await self.sorted(_CLOSING_S)
        if self._sorting:
            self._sorting.cancel()
        await self.sorted()
        await self._sorter.close()
        await super().close()

    async def _sort(self) -> None:
        """In the order said, since role-play goes on from one message to the next."""
        while self._unsorted:
            await self._indexer.idle(_SORTING_PATIENCE_S)
            for _ in range(len(self._unsorted)):
                user, persona, message = self._unsorted.popleft()
                found = await self._sorter.sort(message.heard_text)
                try:
                    await self._database.write(
                        partial(sorting.store, user=user, persona=persona, message=message, found=found)
                    )
                except VoiceAgentError as error:
                    log.warning("A remark was not sorted. %s", error)

    async def examine(self) -> None:
        """Sort the facts that came from an import or from the first release, and quote the user in their place."""
        for user, persona in await self._database.read(learning.owners_unexamined):
            await examine(self._database, user, persona)

    async def waiting(self, progress: Progress) -> list[tuple[str, str]]:
        """Each user and persona with a message that has got this far."""
        return await self._database.read(partial(learning.owners_waiting, progress=progress))

    async def without_diary(self, before: date) -> list[tuple[str, str]]:
        return await self._database.read(partial(learning.owners_without_diary, before=before))

    async def derived_from(self, user: str, persona: str, ids: Sequence[str]) -> list[Item]:
        return await self._database.read(lambda db: items.derived_from(db, user, persona, ids))

    async def load_seeds(self, user: str, persona: Persona, user_name: str | None) -> None:
        """Bring the persona's own memories and the world's up to date. When nothing has changed, it is free."""
        if self._given.get((user, persona.id, "seed")) != (version := (persona.memories, persona.name, user_name)):
            names = names_for(persona, user_name)
            await self.load_given(
                user, persona.id, "seed", [expand_for_speech(each, names) for each in persona.memories]
            )
            self._given[user, persona.id, "seed"] = version
        if self._given.get((user, persona.id, "world")) != (knowledge := self.world.read()):
            await self.load_given(user, persona.id, "world", knowledge)
            self._given[user, persona.id, "world"] = knowledge

    def reload_given(self) -> None:
        """Have the next turn load the seeds and the world's knowledge again, since the stored ones may have gone."""
        self._given.clear()

    async def transcript(self, user: str, persona: str) -> list[TranscriptLine]:
        return await self._database.peek(partial(learning.transcript, user=user, persona=persona))

    async def diary_days(self, user: str, persona: str) -> set[date]:
        """The days that have an entry, or had one that the user deleted."""
        dismissed = await self._database.read(partial(learning.dismissed_diaries, user=user, persona=persona))
        entries = await self.browse(user, persona, Selection(["diary"]), _DIARIES_READ)
        return dismissed | {entry.time.date() for entry in entries}

    async def edit(
        self,
        user: str,
        persona: str,
        id: str,
        *,
        text: str | None = None,
        pinned: bool | None = None,
        shared: bool | None = None,
    ) -> Item:
        """A corrected message gives its facts afresh."""
        changed = any(text not in (None, item.text) for item in await self.get(user, persona, [id]))
        item = await super().edit(user, persona, id, text=text, pinned=pinned, shared=shared)
        if changed or shared is False:
            self._erased()
        for message in await self.messages(user, persona, [id]) if changed else ():
            if learning_facts := self.learn_from(user, persona, message):
                await learning_facts
        return item

    async def forget(self, user: str, persona: str, ids: Sequence[str], *, sources: bool = False) -> int:
        try:
            return await super().forget(user, persona, ids, sources=sources)
        finally:
            self._erased()

    async def forget_all(self, user: str, persona: str) -> int:
        try:
            return await super().forget_all(user, persona)
        finally:
            self._given.clear()
            self._erased()

    def _erased(self) -> None:
        self._count_erasure()
        self._database.peers.tell("memory erased")

    async def _erased_elsewhere(self) -> None:
        self._given.clear()
        self._count_erasure()

    def _count_erasure(self) -> None:
        self.erasures += 1
        self.on_erased()
        self.idle.interrupt()

    def _corrected(self, old: Item, text: str) -> Values:
        if old.kind != "fact":
            return super()._corrected(old, text)
        subjects, expires = facts.classified(text, old.time.astimezone(self._now().tzinfo))
        if SAFETY in old.subjects and SAFETY not in facts.classified(old.text, old.time)[0]:
            subjects = tuple(sorted({*subjects, SAFETY}))  # its meaning showed that, and the word lists still will not
        return super()._corrected(old, text) | {
            "subjects": " ".join(subjects) or None,
            "expires": expires.timestamp() if expires else None,
            "scope": facts.scope_for(subjects, old.scope),
        }

    async def _prepare(self) -> None:
        await self.examine()
        await super()._prepare()
