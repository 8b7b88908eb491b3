"""Loading the embedder and embedding memories, in the background, giving way to live turns."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from tts.clause import guess_language
from voice_agent.errors import VoiceAgentError
from voice_agent.memory.embedders import Embedder, MemoryConfig, RefusedText, can_read, open_embedder, pack, passage
from voice_agent.model_store import ModelStore
from voice_agent.storage import vectors
from voice_agent.storage.database import Database
from voice_agent.storage.items import batches
from voice_agent.storage.vectors import Unread

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0  # another process may have written
RETRY_SECONDS = 60.0
BATCH_SECONDS = 30
STORED_TOGETHER = 64
# How long one step of some tens of milliseconds gives way to live turns. Turns are counted over all users, so there
# may never be a moment without one. An import has somebody waiting for it; the background has not.
IMPORT_PATIENCE_SECONDS, BACKGROUND_PATIENCE_SECONDS = 0.3, 10.0
MULTILINGUAL_MODEL = "multilingual-minilm-l12"
# It is twenty times the size of the English one, so the default is it only once this many of the latest messages are
# not in English. One alone may be a quotation, or the recognizer's slip.
FOREIGN_MESSAGES, LATEST_MESSAGES = 2, 500
# Asking again will not help.
_LASTING = ("model_refused", "model_unknown", "model_broken", "model_cancelled")


class Indexer:
    def __init__(
        self, database: Database, store: ModelStore, config: MemoryConfig, catch_up: Callable[[], Awaitable[None]]
    ) -> None:
        """`catch_up` is called between steps, so that a turn does not find a backlog of changes to read."""
        self._catch_up = catch_up
        self.embedder: Embedder | None = None
        self.notice: str | None = None
        self._database, self._store, self._config = database, store, config
        self._lock = database.lock("embedding")
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="embedding")
        self._task: asyncio.Task[None] | None = None
        self._loading: asyncio.Task[None] | None = None
        # Emptied once and not refilled, or two programs with different embedders would undo each other for ever.
        self._outdated: list[str] | None = None
        self._hopeless = False
        self._foreign = False  # whether any language but English is spoken here
        self._widening: asyncio.Task[None] | None = None
        self._turns = 0
        self._idle, self._wake = asyncio.Event(), asyncio.Event()
        self._idle.set()

    @property
    def loading(self) -> bool:
        return bool(self._loading and not self._loading.done())

    def start(self, prepare: Callable[[], Awaitable[None]], foreign: bool) -> None:
        self._foreign |= foreign
        self._loading = self._loading or asyncio.create_task(self._load())
        self._task = self._task or asyncio.create_task(self._run(prepare))

    async def load(self) -> None:
        self._loading = self._loading or asyncio.create_task(self._load())
        await asyncio.shield(self._loading)

    async def reconfigure(self, config: MemoryConfig) -> None:
        if config != self._config:
            # Not on the embedding thread, where the old embedder's download may still be under way.
            self._use(await asyncio.to_thread(self._open, config))
            self._config, self._widening = config, None

    async def close(self) -> None:
        tasks = [task for task in (self._task, self._loading, self._widening) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._use(None)
        await asyncio.to_thread(self._thread.shutdown, cancel_futures=True)

    @contextmanager
    def live_turn(self) -> Iterator[None]:
        self._turns += 1
        self._idle.clear()
        try:
            yield
        finally:
            self._turns -= 1
            if not self._turns:
                self._idle.set()

    async def idle(self, patience: float = IMPORT_PATIENCE_SECONDS) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while self._turns:
                    await self._idle.wait()

    async def embed_now(self, seqs: Sequence[int]) -> None:
        """Whatever this cannot do is left to the background."""
        if self._loading:
            await asyncio.wait([self._loading], timeout=BATCH_SECONDS)
        with suppress(VoiceAgentError):
            for some in batches(seqs[::-1], STORED_TOGETHER):
                if embedder := self.embedder:
                    unread = await self._database.read(partial(vectors.unread, seqs=some, embedder=embedder.name))
                    await self._embed(embedder, unread, IMPORT_PATIENCE_SECONDS)
                if self._turns:
                    return

    def _use(self, embedder: Embedder | None) -> None:
        old, self.embedder, self.notice, self._outdated = self.embedder, embedder, None, None
        self._wake.set()
        if old:
            old.close()

    async def _load(self) -> None:
        config = self._config
        try:
            await self._look_for_foreign()
            embedder = await asyncio.wrap_future(self._thread.submit(self._open, config))
        except VoiceAgentError as error:
            if config == self._config:
                self._complain(error)
            return
        if config == self._config:
            self._use(embedder)
        elif embedder:
            embedder.close()

    def _open(self, config: MemoryConfig) -> Embedder | None:
        """A multilingual model that has yet to be fetched is left to `_widen`, so that English need not wait."""
        wide = self._foreign and _is_default(config) and self._store.installed(MULTILINGUAL_MODEL)
        return open_embedder(replace(config, embeddings=MULTILINGUAL_MODEL) if wide else config, self._store)

    async def _look_for_foreign(self) -> None:
        if not self._foreign and _is_default(self._config):
            said = await self._database.read(partial(vectors.last_said, limit=LATEST_MESSAGES))
            self._foreign |= await asyncio.to_thread(_count_foreign, said) >= FOREIGN_MESSAGES

    async def _widen(self) -> None:
        """Go over to the multilingual model. If that fails, the English one stays until the next start."""
        config = self._config
        try:
            wide = await asyncio.to_thread(open_embedder, replace(config, embeddings=MULTILINGUAL_MODEL), self._store)
        except VoiceAgentError as error:
            if error.code != "model_cancelled":
                logger.warning("Other languages than English are searched by keywords only. %s", error)
            return
        if config == self._config:
            self._use(wide)

    async def _run(self, prepare: Callable[[], Awaitable[None]]) -> None:
        await self.load()
        try:
            await prepare()
        except VoiceAgentError as error:
            logger.warning("%s", error)
        while True:
            self._wake.clear()
            try:
                more = True
                while more:
                    more = await self._step()
                    self.notice = None if self.embedder else self.notice
            except VoiceAgentError as error:
                self._complain(error)
            with suppress(TimeoutError):
                async with asyncio.timeout(RETRY_SECONDS if self.notice else POLL_SECONDS):
                    await self._wake.wait()
            if self.notice and not self.embedder and not self._hopeless:
                await self._load()

    async def _step(self) -> bool:
        """Whether there may be more to do."""
        await self.idle(BACKGROUND_PATIENCE_SECONDS)
        await self._catch_up()
        if not (embedder := self.embedder):
            return False
        if self._foreign and _is_default(self._config) and not embedder.reads_chinese:
            self._widening = self._widening or asyncio.create_task(self._widen())
        if self._outdated is None:
            names = await self._database.read(vectors.embedders)
            if embedder is not self.embedder:
                return True
            self._outdated = [name for name in names if name != embedder.name]
        outdated = self._outdated
        for mark in ["", *outdated]:
            if unread := await self._database.read(partial(vectors.marked, embedder=mark, limit=STORED_TOGETHER)):
                return await self._embed_alone(embedder, [each.seq for each in unread])
            if mark:
                outdated.remove(mark)
        return False

    async def _embed_alone(self, embedder: Embedder, seqs: Sequence[int]) -> bool:
        """False if another process is embedding. It may also have just done these."""
        async with self._lock.taken() as ours:
            if ours:
                unread = await self._database.read(partial(vectors.unread, seqs=seqs, embedder=embedder.name))
                await self._embed(embedder, unread, BACKGROUND_PATIENCE_SECONDS)
            return ours

    async def _embed(self, embedder: Embedder, unread: Sequence[Unread], patience: float) -> None:
        packed: dict[int, bytes] = {}
        if not self._foreign and await asyncio.to_thread(_count_foreign, [each.text for each in unread]) > 0:
            await self._look_for_foreign()
        for some in batches([each for each in unread if each.text and can_read(embedder, each.text)], embedder.batch):
            await self.idle(patience)
            if embedder is not self.embedder:
                return
            packed |= await asyncio.wrap_future(self._thread.submit(_vectors, embedder, some))
        if unread and embedder is self.embedder:
            read = [(each, packed.get(each.seq)) for each in unread]
            await self._database.write(lambda db: vectors.store(db, embedder.name, read))

    def _complain(self, error: VoiceAgentError) -> None:
        notice = f"Memory is searched by keywords only. {error}"
        if notice != self.notice and error.code != "model_cancelled":
            logger.warning("%s", notice)
        self.notice, self._hopeless = notice, error.code in _LASTING


def _count_foreign(texts: Sequence[str]) -> int:
    return sum(guess_language(each) != "en" for each in texts)


def _is_default(config: MemoryConfig) -> bool:
    return config.embeddings.strip().casefold() == "default" and not config.embeddings_url


def _vectors(embedder: Embedder, unread: Sequence[Unread]) -> dict[int, bytes]:
    """A text that a server refuses gets no vector, and does not hold up the others."""
    try:
        rows = embedder.embed([passage(each.speaker, each.text) for each in unread], BATCH_SECONDS)
    except RefusedText:
        return {seq: row for each in unread if len(unread) > 1 for seq, row in _vectors(embedder, [each]).items()}
    return {each.seq: pack(row) for each, row in zip(unread, rows, strict=True)}
