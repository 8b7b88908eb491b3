"""Searching, on a thread and connection of its own, so that it waits for no writer."""

import asyncio
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import TypeVar

import numpy as np
from sqlalchemy import Connection

from voice_agent.errors import VoiceAgentError
from voice_agent.memory.embedders import Embedder, Floats, can_read
from voice_agent.memory.paraphrases import paraphrases
from voice_agent.memory.query import Query, read_query
from voice_agent.memory.ranking import Ranking, rank
from voice_agent.memory.recollecting import Asking, recollect
from voice_agent.memory.results import Hit, Recollection
from voice_agent.memory.search_index import SearchIndex
from voice_agent.memory.subjects import SAFETY, keywords
from voice_agent.memory.updates import Updates
from voice_agent.storage import changes, items, terms
from voice_agent.storage.database import Database
from voice_agent.storage.items import Item, Kind

K = TypeVar("K")
T = TypeVar("T")

QUERY_SECONDS = 0.5  # for an embeddings server, after which the words alone are used
REST_SECONDS = 30  # before a server that failed may delay a turn again
# The least recently used go first. The index in use stays, however large it is.
MOST_INDEXES, MOST_HELD_MEMORIES, MOST_VECTORS, MOST_RANKINGS = 32, 250_000, 256, 8


class Searcher:
    """Each search compares its copy of the index with the database, so it sees any process's last commit."""

    def __init__(
        self, database: Database, embedder: Callable[[], Embedder | None], now: Callable[[], datetime]
    ) -> None:
        self._database, self._embedder, self._now = database, embedder, now
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="recall")
        # These belong to that thread.
        self._indexes: dict[tuple[str, str], SearchIndex] = {}
        self._vectors: dict[tuple[str, str], Floats] = {}
        self._rankings: dict[tuple[object, ...], tuple[Query, Ranking]] = {}
        self._resting_until = 0.0

    async def close(self) -> None:
        await asyncio.to_thread(self._thread.shutdown, cancel_futures=True)

    async def warm(self) -> None:
        """Load what the first turn is likely to need."""

        def work(connection: Connection) -> None:
            terms.terms("warm 暖")
            if owners := changes.last_spoken_to(connection):
                self._index(connection, owners, self._embedder())

        await self._run(work)

    async def catch_up(self, user: str | None = None, persona: str | None = None) -> None:
        """Bring that index up to date, or else all that are held."""

        def work(connection: Connection) -> None:
            current = changes.versions(connection, [index.version.partition for index in self._indexes.values()])
            behind = [owners for owners, index in self._indexes.items() if index.version not in current]
            for owners in [(user, persona)] if user and persona else behind:
                self._index(connection, owners, self._embedder())

        if user or self._indexes:
            await self._run(work)

    async def drop_caches(self) -> None:
        await self._run(lambda _: self._forget_queries())
        await self.catch_up()

    async def search(
        self, user: str, persona: str, text: str, k: int, kinds: Sequence[Kind], matching: bool = False
    ) -> list[Hit]:
        def work(connection: Connection) -> list[Hit]:
            if not (ranked := self._rank(connection, (user, persona), text, for_turn=False)):
                return []
            index, _, ranking = ranked
            among = ~index["superseded"] & (index.of_kind(*kinds) if kinds else True)
            places = ranking.best(among & ranking.matching if matching and ranking.matching is not None else among, k)
            found = items.by_seq(connection, index["seq"][places].tolist())
            return [Hit(found[int(index["seq"][place])], float(ranking.scores[place])) for place in places]

        return await self._run(work)

    async def recall(self, persona: str, text: str, asking: Asking) -> Recollection:
        def work(connection: Connection) -> Recollection:
            shared = list(self._shared(connection, asking.user, persona))
            if not (ranked := self._rank(connection, (asking.user, persona), text, for_turn=True)):
                ranked = (
                    SearchIndex(""),
                    read_query(text, asking.now),
                    Ranking(np.zeros(0, np.float32), np.zeros(0, bool)),
                )
            return recollect(connection, *ranked, asking, shared)

        return await self._run(work)

    async def paraphrases(self, user: str, persona: str, ids: Collection[str], window: int) -> set[str]:
        def work(connection: Connection) -> set[str]:
            index = self._index(connection, (user, persona), self._embedder())
            return paraphrases(connection, index, (user, persona), ids, window) if index else set()

        return await self._run(work) if self._embedder() else set()

    def _shared(self, connection: Connection, user: str, persona: str) -> Iterator[Item]:
        """One that has been overtaken is left out, since the remark that overtook it is not shared."""
        for owner, seq in items.shared_with(connection, user, persona):
            if index := self._index(connection, (user, owner), self._embedder()):
                updates = Updates(connection, index, ~index["superseded"], np.zeros(len(index), bool))
                (place,) = index.places(np.array([seq])).tolist()
                fact = updates.load([place])[place]
                over = fact.expires and fact.expires.timestamp() <= self._now().timestamp()
                if SAFETY in fact.subjects or not (
                    over or updates.changes(fact, index.rank[place], updates.ties(fact))
                ):
                    yield fact

    async def _run(self, work: Callable[[Connection], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(self._database.snapshot, work))

    def _rank(
        self, connection: Connection, owners: tuple[str, str], text: str, for_turn: bool
    ) -> tuple[SearchIndex, Query, Ranking] | None:
        embedder, now = self._embedder(), self._now()
        if not (index := self._index(connection, owners, embedder)):
            return None
        key = index.version, index.embedder, text, for_turn, now.isoformat(timespec="minutes")
        if key not in self._rankings:
            # Someone with no name speaks under their id, such as "local", which in a question is just a word.
            speakers = [name for name in index.speakers if name and not (name == owners[0] and name.islower())]
            query = read_query(text, now, speakers)
            vector = self._vector(embedder, query.text) if embedder and (query.topics or not for_turn) else None
            _hold(self._rankings, key, (query, rank(connection, index, query, vector, now.timestamp())), MOST_RANKINGS)
        return index, *self._rankings[key]

    def _index(self, connection: Connection, owners: tuple[str, str], embedder: Embedder | None) -> SearchIndex | None:
        name = embedder.name if embedder else ""
        index = self._indexes.pop(owners, None)  # and stays out if the refresh fails half-way
        if (version := changes.version(connection, *owners)) is None:
            return None
        if index is None or index.embedder != name or index.version.partition != version.partition:
            index = SearchIndex(name)
        elif index.version.removals != version.removals:
            self._forget_queries()
        index.refresh(connection, version)
        while self._indexes and len(index) + sum(map(len, self._indexes.values())) > MOST_HELD_MEMORIES:
            del self._indexes[next(iter(self._indexes))]
        if len(index):
            _hold(self._indexes, owners, index, MOST_INDEXES)
        return index

    def _vector(self, embedder: Embedder, text: str) -> Floats | None:
        key = embedder.name, text
        if key not in self._vectors and can_read(embedder, text) and time.monotonic() >= self._resting_until:
            try:
                _hold(self._vectors, key, embedder.embed([text], QUERY_SECONDS)[0], MOST_VECTORS)
            except VoiceAgentError:
                self._resting_until = time.monotonic() + REST_SECONDS
        return self._vectors.get(key)

    def _forget_queries(self) -> None:
        self._vectors.clear()
        self._rankings.clear()
        keywords.cache_clear()


def _hold(cache: dict[K, T], key: K, value: T, most: int) -> None:
    cache[key] = value
    if len(cache) > most:
        del cache[next(iter(cache))]
