"""The one object that the rest of the program remembers through."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from voice_agent.errors import VoiceAgentError
from voice_agent.memory import importing, records, retracting
from voice_agent.memory.embedders import Embedder, MemoryConfig
from voice_agent.memory.indexer import Indexer
from voice_agent.memory.recollecting import Asking
from voice_agent.memory.records import paced
from voice_agent.memory.results import Hit, Imported, IndexStatus, Names, Recollection, State
from voice_agent.memory.searcher import Searcher
from voice_agent.model_store import ModelStore
from voice_agent.storage import edits, items, notes, terms, transfer, vectors
from voice_agent.storage.database import Database
from voice_agent.storage.items import Item, Kind, Progress, Selection
from voice_agent.storage.memory_writer import Values
from voice_agent.storage.messages import Message
from voice_agent.storage.notes import GivenKind, Note
from voice_agent.storage.peers import BACK

EMBEDDED_AT_IMPORT = 2000  # at most; the default model gets through about 150 a second
_FORGET_BATCH = 300


class Memory:
    """`user` and `persona` are ids. Messages enter through `MessageLog.save`, and can be found once it is done.

    All but embeddings works without `start`. Close this before the database.
    """

    def __init__(
        self, database: Database, store: ModelStore, config: MemoryConfig, now: Callable[[], datetime]
    ) -> None:
        """`now` gives the time in the user's zone."""
        self._database = database
        self._now = now
        self._importing = asyncio.Lock()  # a parsed import can take hundreds of megabytes
        self._searcher = Searcher(database, lambda: self._indexer.embedder, now)
        self._indexer: Indexer = Indexer(database, store, config, self._searcher.catch_up)
        for topic in ("scrub", BACK):
            database.peers.on(topic, self._drop_caches)

    @property
    def notice(self) -> str | None:
        """Why search is by keywords alone although embeddings are on, for as long as it is."""
        return self._indexer.notice

    @property
    def embedder(self) -> Embedder | None:
        """The one in use, once it has loaded."""
        return self._indexer.embedder

    async def start(self, foreign: bool = False) -> None:
        """Returns at once. The embedder is fetched and loaded, and memories are embedded, in the background.

        With `foreign`, or once users have spoken anything but English, the default embedder is the multilingual one.
        """
        self._indexer.start(self._prepare, foreign)

    async def load_embedder(self) -> None:
        """For a command, which needs the embedder at once and no background work. A failure becomes `notice`."""
        await self._indexer.load()

    async def reconfigure(self, config: MemoryConfig) -> None:
        """Change the embedder and reindex in the background. If the new one does not work, raise and change nothing."""
        await self._indexer.reconfigure(config)

    async def close(self) -> None:
        await self._indexer.close()
        await self._searcher.close()

    def live_turn(self) -> AbstractContextManager[None]:
        """Indexing waits while any of these is open."""
        return self._indexer.live_turn()

    async def recall(
        self,
        user: str,
        persona: str,
        text: str,
        *,
        exclude: Collection[str] = (),
        budget: int,
        names: Names | None = None,
    ) -> Recollection:
        """General and pinned facts, and whatever is relevant to `text`, within `budget` tokens. It changes nothing.

        `exclude` names the messages that the model sees anyway, the one being answered among them.
        """
        return await self._searcher.recall(persona, text, Asking(user, names or Names(), self._now(), exclude, budget))

    async def search(
        self, user: str, persona: str, text: str, k: int = 10, kinds: Sequence[Kind] = (), matching: bool = False
    ) -> list[Hit]:
        """The best `k`, relevant or not unless they must be `matching`."""
        return await self._searcher.search(user, persona, text, k, kinds, matching)

    async def paraphrases(self, user: str, persona: str, ids: Collection[str], window: int) -> set[str]:
        """The replies that say again, in other words, what the user said in these messages.

        A model is shown a message for the next `window` messages, and whenever it is recalled.
        """
        if self.embedder:
            waiting = await self._database.read(partial(vectors.marked, embedder="", limit=window))
            await self._indexer.embed_now([each.seq for each in waiting])
        return await self._searcher.paraphrases(user, persona, ids, window)

    def note_recalled(self, user: str, persona: str, reply_id: str, ids: Sequence[str]) -> asyncio.Future[None]:
        """Record what a reply recalled, and count a use of each. Saying it twice counts once."""
        now = self._now()
        return self._database.write(lambda db: edits.note_recalled(db, user, persona, reply_id, ids, now), user)

    async def recalled_by(self, user: str, persona: str, reply_id: str) -> list[Item]:
        return await self._database.peek(lambda db: items.recalled_by(db, user, persona, reply_id))

    def add_notes(
        self,
        user: str,
        persona: str,
        new: Sequence[Note],
        *,
        digested: Sequence[Message] = (),
        progress: Progress = "done",
    ) -> asyncio.Future[bool]:
        """Store notes, and mark `digested` as no longer pending, all or nothing.

        Nothing happens, and the result is False, if any source or digested message has since changed, gone or
        been withheld.
        A note that is there already is skipped.
        """
        return self._database.write(lambda db: notes.add(db, user, persona, new, digested, progress), user)

    def load_given(self, user: str, persona: str, kind: GivenKind, texts: Sequence[str]) -> asyncio.Future[int]:
        """Make the seeds, or the world knowledge, equal to `texts` by difference. Returns how many were added.

        What the user has corrected or deleted stays so. World knowledge is shared by loading it for each persona.
        """
        now = self._now()
        return self._database.write(lambda db: notes.load_given(db, user, persona, kind, texts, now))

    async def pending(self, user: str, persona: str, limit: int = 100, progress: Progress = "pending") -> list[Message]:
        """The oldest messages that are still to be digested. Imported ones are not.

        A message is pending again once it is corrected, or once its summary has gone with another of its sources.
        """
        return await self._database.read(lambda db: notes.pending(db, user, persona, limit, progress))

    async def messages(self, user: str, persona: str, ids: Sequence[str]) -> list[Message]:
        """Those that exist, as they were said. With these a diary entry can have its summaries' sources."""
        return await self._database.peek(lambda db: notes.said(db, user, persona, ids))

    async def get(self, user: str, persona: str, ids: Sequence[str]) -> list[Item]:
        """Those that exist, in the order asked for."""
        return await self._database.peek(lambda db: items.by_id(db, user, persona, ids))

    async def browse(self, user: str, persona: str, which: Selection, limit: int = 50, offset: int = 0) -> list[Item]:
        """Newest first."""
        return await self._database.peek(lambda db: items.page(db, user, persona, which, limit, offset))

    async def count(self, user: str, persona: str, which: Selection) -> dict[str, int]:
        """By kind."""
        return await self._database.peek(lambda db: items.counts(db, user, persona, which))

    async def fallout(
        self, user: str, persona: str, ids: Sequence[str], *, sources: bool = False, text: str | None = None
    ) -> retracting.Fallout:
        """What `forget` would take or, given a new `text` for one memory, what `edit` would. It changes nothing."""

        def work(db: Connection) -> retracting.Fallout:
            if text is None:
                return retracting.of_forgetting(db, user, persona, ids, sources)
            return retracting.of_correcting(db, user, persona, _one(db, user, persona, ids[0]), text)

        return await self._database.peek(work)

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
        """Correct, pin or share. The old words leave the disk, or are withheld where a message still has them."""

        def work(db: Connection) -> Item:
            old = _one(db, user, persona, id)
            if shared and old.kind != "fact":
                raise VoiceAgentError("Only a fact can be shared with the other personas.", "invalid")
            values: Values = {name: each for name, each in (("pinned", pinned), ("shared", shared)) if each is not None}
            if text is None or text == old.text:
                return edits.edit(db, user, persona, old, None, values)
            retracting.carry_out(db, user, persona, retracting.of_correcting(db, user, persona, old, text))
            return edits.edit(db, user, persona, old, text, values | self._corrected(old, text))

        item = await self._database.write(work)
        await self.scrub()
        return item

    async def forget(self, user: str, persona: str, ids: Sequence[str], *, sources: bool = False) -> int:
        """Remove memories, and what was derived from them, from the disk. Returns how many went in all.

        A current fact takes its history along. With `sources`, a note takes the messages that it came from, and
        without, those of a fact are withheld.
        """

        def work(db: Connection) -> int:
            fallout = retracting.of_forgetting(db, user, persona, ids, sources)
            retracting.carry_out(db, user, persona, fallout, ids)
            return len(fallout.removed)

        count = await self._database.write(work)
        await self.scrub()
        return count

    async def forget_all(self, user: str, persona: str) -> int:
        """Every message and note, seeds included."""
        total = 0
        while count := await self._database.write(
            partial(edits.forget_some, user=user, persona=persona, limit=_FORGET_BATCH)
        ):
            total += count
        await self.scrub()
        return total

    async def import_lines(self, user: str, persona: str, data: bytes, names: Names | None = None) -> Imported:
        """Add JSON Lines. It returns once they can be found; a large import's embeddings follow in the background."""
        names = names or Names()
        speakers = {"user": names.user or user, "assistant": names.persona or persona}

        async def pause() -> None:
            await self._indexer.idle()
            await self._searcher.catch_up(user, persona)

        async with self._importing:
            found, dismissed = await asyncio.to_thread(records.read_lines, data, self._now().tzinfo, speakers)
            added = await importing.store(self._database, user, persona, found, dismissed, pause)
        if len(added) <= EMBEDDED_AT_IMPORT:
            await self._indexer.embed_now(added)
        await pause()
        return Imported(len(added), len(found) - len(added))

    async def export_lines(self, user: str, persona: str) -> bytes:
        """JSON Lines of one moment, which `import_lines` takes back without loss."""

        def work(db: Connection) -> bytes:
            lines = (records.write_line(record).encode() for record in paced(transfer.dump(db, user, persona)))
            return b"".join([records.header(persona, transfer.dismissed(db, user, persona)).encode(), *lines])

        return await self._database.peek(work)

    async def status(self, user: str, persona: str) -> IndexStatus:
        counts = await self.count(user, persona, Selection(superseded=None))
        embedder, waiting = self._indexer.embedder, 0
        if embedder:
            read = await self._database.peek(lambda db: vectors.count_read(db, user, persona, embedder.name))
            waiting = max(sum(counts.values()) - read, 0)
        state: State = "indexing" if waiting else "ready" if embedder else "off"
        state = "loading" if self._indexer.loading else "failed" if self.notice else state
        return IndexStatus(state, embedder.name.partition(":")[2] if embedder else None, counts, waiting, self.notice)

    def _corrected(self, old: Item, text: str) -> Values:
        """The columns that change with a memory's text."""
        return {} if old.kind == "message" else {"corrected": self._now().timestamp()}

    async def _prepare(self) -> None:
        await self._searcher.warm()
        await self.scrub()  # one that a crash or a full disk cut short

    async def _drop_caches(self) -> None:
        await self._searcher.drop_caches()
        terms.stem.cache_clear()

    async def scrub(self) -> None:
        """Rewrite the database's files, if anything has been removed whose bytes may still be in them."""
        if not (owed := await self._database.read(edits.scrubs_owed)):
            return
        await self._drop_caches()
        await self._database.peers.ask("scrub")
        try:
            await asyncio.to_thread(self._database.rewrite)
        except VoiceAgentError as error:
            raise VoiceAgentError(
                f"{error} The change is made, but the old words may stay in the file until the next start.", error.code
            ) from error
        await self._database.write(lambda db: edits.owe_scrub(db, -min(owed, edits.scrubs_owed(db))))


def _one(connection: Connection, user: str, persona: str, id: str) -> Item:
    for item in items.by_id(connection, user, persona, [id]):
        return item
    raise VoiceAgentError(f"There is no memory with the id {id!r}.", "not_found")
