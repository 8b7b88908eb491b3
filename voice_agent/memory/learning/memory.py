"""Memory that learns by rule as it is told things, and follows through when the user corrects or forgets."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import partial

from voice_agent.memory.config import MemoryConfig
from voice_agent.memory.learning.idle import IdleGate
from voice_agent.memory.learning.rules import facts_in
from voice_agent.memory.learning.world import WorldFile
from voice_agent.memory.memory import Memory
from voice_agent.model_store import ModelStore
from voice_agent.persona.macros import expand_for_speech, names_for
from voice_agent.persona.model import Persona
from voice_agent.storage import learning
from voice_agent.storage.database import Database
from voice_agent.storage.items import Item, Selection
from voice_agent.storage.learning import TranscriptLine
from voice_agent.storage.messages import Message
from voice_agent.storage.notes import GivenKind

_DIARIES_READ = 10_000


class LearningMemory(Memory):
    """It calls no model. `Learner` does that, in the background."""

    def __init__(
        self, database: Database, store: ModelStore, config: MemoryConfig, now: Callable[[], datetime]
    ) -> None:
        super().__init__(database, store, config, now)
        self.idle = IdleGate(self.live_turn)
        self.erasures = 0  # how often this process has removed words that a model may have read
        self.on_erased: Callable[[], None] = lambda: None
        self.world = WorldFile(database.path.with_name("world.toml"))
        self._given: dict[tuple[str, str, GivenKind], object] = {}

    def learn_from(self, user: str, persona: str, message: Message) -> asyncio.Future[bool] | None:
        """Store the facts that rules find in a user's message, ahead of any read that is asked for after this."""
        notes = [fact.note(message) for fact in facts_in(message.heard_text)] if message.role == "user" else []
        return self.add_notes(user, persona, notes) if notes else None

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
        return dismissed | {entry.time.date() for entry in await self._diaries(user, persona)}

    async def edit(
        self, user: str, persona: str, id: str, *, text: str | None = None, pinned: bool | None = None
    ) -> Item:
        """A corrected message gives its facts afresh, and a corrected summary a new diary entry."""
        changed = [item for item in await self.get(user, persona, [id]) if text not in (None, item.text)]
        item = await super().edit(user, persona, id, text=text, pinned=pinned)
        if changed:
            self._erased()
            for message in await self.messages(user, persona, [id]):
                if learning_facts := self.learn_from(user, persona, message):
                    await learning_facts
            await super().forget(user, persona, await self._rolled_up(user, persona, changed))
        return item

    async def forget(self, user: str, persona: str, ids: Sequence[str], *, sources: bool = False) -> int:
        """A summary takes along the diary entry that repeats it."""
        doomed = await self.get(user, persona, ids)
        if days := {item.time.date() for item in doomed if item.kind == "diary"}:
            await self._database.write(partial(learning.dismiss_diaries, user=user, persona=persona, days=days))
        try:
            entries = await self._rolled_up(user, persona, doomed)
            # An entry's sources are the whole day's messages, so `sources` must not reach it.
            return await super().forget(user, persona, entries) + await super().forget(
                user, persona, ids, sources=sources
            )
        finally:
            self._erased()

    async def forget_all(self, user: str, persona: str) -> int:
        try:
            return await super().forget_all(user, persona)
        finally:
            self._given.clear()
            self._erased()

    def _erased(self) -> None:
        self.erasures += 1
        self.on_erased()
        self.idle.note_activity()

    async def _diaries(self, user: str, persona: str) -> list[Item]:
        return await self.browse(user, persona, Selection(["diary"]), _DIARIES_READ)

    async def _rolled_up(self, user: str, persona: str, items: Sequence[Item]) -> list[str]:
        sources = {id for item in items if item.kind == "summary" for id in item.sources}
        entries = await self._diaries(user, persona) if sources else ()
        return [entry.id for entry in entries if sources.intersection(entry.sources)]
