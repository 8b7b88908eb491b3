"""The language model as the rest of the program sees it, whichever engine is behind it."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from voice_agent.llm import errors
from voice_agent.llm.chat import Completion
from voice_agent.llm.config import Deadlines, LlmConfig
from voice_agent.llm.connection import Rejected
from voice_agent.llm.embedded import EmbeddedEngine
from voice_agent.llm.errors import LlmError, retrying
from voice_agent.llm.events import CompletionRecord
from voice_agent.llm.messages import ChatMessage
from voice_agent.llm.remote import ModelList, RemoteEngine
from voice_agent.llm.tools import ToolCall
from voice_agent.model_store import ModelError, ModelStore
from voice_agent.openai_client import load_sdk

log = logging.getLogger(__name__)
TRIAL_PROMPT = (ChatMessage("user", "Say hello."),)
TRIAL_TOKENS = 200
SLOW_SPEED, CRAWLING_SPEED = 500, 60  # tokens read in a second


class LanguageModel:
    def __init__(self, config: LlmConfig, store: ModelStore | None, *, deadlines: Deadlines | None = None) -> None:
        """Only the embedded engine needs the `store`."""
        self._config = config
        self._store = store
        self._deadlines = deadlines
        self._engine: EmbeddedEngine | RemoteEngine | None = None
        self._switches: dict[asyncio.Task[None], LlmConfig] = {}  # oldest first
        self._retiring: set[asyncio.Task[None]] = set()
        self._closed = False

    @property
    def description(self) -> str:
        return self._engine.description if self._engine else "not started"

    @property
    def notice(self) -> str | None:
        """Something that the user should know about the model in use."""
        return self._engine.notice if self._engine else None

    @property
    def remote(self) -> RemoteEngine | None:
        return self._engine if isinstance(self._engine, RemoteEngine) else None

    @property
    def context_tokens(self) -> int | None:
        return self._engine.chat.context_tokens if self._engine and self._engine.chat else None

    @property
    def prompt_tokens_per_second(self) -> float | None:
        return self._engine.chat.prompt_speed if self._engine and self._engine.chat else None

    @property
    def reads_ahead(self) -> bool:
        """Whether `warm` has the model read its messages. A server at a URL might charge for that."""
        return not (self._config.url or "").strip()

    @property
    def slow(self) -> bool:
        """Whether every token that it reads is felt, as on a CPU."""
        return (self.prompt_tokens_per_second or SLOW_SPEED) < SLOW_SPEED

    @property
    def crawls(self) -> bool:
        """Whether it takes seconds to read one memory, or to write one sentence."""
        return (self.prompt_tokens_per_second or CRAWLING_SPEED) < CRAWLING_SPEED

    @property
    def takes_tools(self) -> bool:
        """True until the server has refused them."""
        return self._engine.chat.takes_tools if self._engine and self._engine.chat else True

    async def start(self) -> None:
        """Raises `ModelError` or `LlmError`. A URL is checked for its form only; nothing is sent to it."""
        if self._engine is None:
            await self._outcome(self._latest_switch() or self._switch(self._config))

    async def reconfigure(self, config: LlmConfig) -> None:
        """The old engine answers until the new one has started, and stays if it cannot."""
        shared = self._latest_switch()
        switch = self._switch(config)
        try:
            await self._outcome(switch)
        finally:
            if switch is not shared:
                switch.cancel()

    async def close(self) -> None:
        self._closed = True
        for switch in self._switches:
            switch.cancel()
        self._replace(None)
        await asyncio.gather(*self._switches, *self._retiring, return_exceptions=True)

    async def stream(
        self,
        messages: Sequence[ChatMessage],
        *,
        max_tokens: int,
        calls: list[ToolCall] | None = None,
        receipt: CompletionRecord | None = None,
        schema: Mapping[str, Any] | None = None,
    ) -> AsyncGenerator[str, None]:
        """One attempt at a reply, to be made through `retrying`. It gives the visible text, in non-empty pieces.

        Closing the generator closes the connection. The model's tool calls are added to `calls` at the end. Without
        that list, it may not call any. A `schema` is for a reply in JSON; not every server keeps to it.
        """
        try:
            await self.start()
        except ModelError as error:
            raise LlmError(str(error), "llm_model") from error
        if (engine := self._engine) is None:
            raise errors.stopped()
        chat = await engine.ready()
        completion = Completion(chat, messages, max_tokens, calls, receipt, schema)
        try:
            async with aclosing(completion.events()) as events:
                async for event in events:
                    if text := completion.feed(event):
                        yield text
                    if completion.cut_off:
                        break
            if text := completion.finish():
                yield text
        except (LlmError, Rejected) as cause:
            raise await engine.diagnose(chat, completion.failure(cause)) from cause.__cause__

    async def time_to_first_word(self) -> float:
        """Seconds, for a tiny real request once the engine has started."""
        await self.start()
        began = time.monotonic()
        async with aclosing(retrying(lambda: self.stream(TRIAL_PROMPT, max_tokens=TRIAL_TOKENS))) as words:
            await anext(words)
        return time.monotonic() - began

    async def warm(self, messages: Sequence[ChatMessage]) -> None:
        """Get ready for a prompt that begins with `messages`. A failure is left for the next turn to report."""
        try:
            if self._engine:
                await self._engine.warm(messages)
        except LlmError as error:
            log.debug("Could not warm the language model: %s", error)

    async def rewarm(self, messages: Sequence[ChatMessage]) -> None:
        """Like `warm`, after another prompt has taken the place of `messages` in the server's cache."""
        try:
            if self._engine:
                await self._engine.rewarm(messages)
        except LlmError as error:
            log.debug("Could not warm the language model: %s", error)

    async def renew(self, messages: Sequence[ChatMessage]) -> None:
        """Leave nothing but `messages` in the embedded server's cache. One behind a URL can only be rewarmed.

        llama.cpp cannot empty its cache, so a second server takes over once it is warm. Cancelling leaves the first.
        """
        old = self._engine
        if old is None or not self.reads_ahead:
            await self.rewarm(messages)
            return
        fresh = self._create(self._config)
        try:
            await fresh.start()
            await fresh.warm(messages)
            if self._engine is old:
                self._replace(fresh)
        except LlmError:  # there may be no room for two
            if self._engine is old:
                self._replace(None)
                await asyncio.wait(self._retiring)
                await self.start()
                await self.warm(messages)
        finally:
            if self._engine is not fresh:
                await fresh.close()

    def _latest_switch(self) -> asyncio.Task[None] | None:
        return next((task for task in reversed(self._switches) if not (task.done() or task.cancelling())), None)

    def _switch(self, config: LlmConfig) -> asyncio.Task[None]:
        def forget(task: asyncio.Task[None]) -> None:
            del self._switches[task]
            if not task.cancelled():
                task.exception()  # its waiter may have gone

        if self._closed:
            raise errors.stopped()
        if (latest := self._latest_switch()) and self._switches[latest] == config:
            return latest
        switch = asyncio.create_task(self._bring_up(config))
        switch.add_done_callback(forget)
        self._switches[switch] = config
        return switch

    async def _outcome(self, switch: asyncio.Task[None]) -> None:
        await asyncio.wait([switch])
        if not switch.cancelled():
            switch.result()
        elif self._engine is None:
            raise errors.stopped()
        if self._retiring:
            await asyncio.wait(self._retiring)

    async def _bring_up(self, config: LlmConfig) -> None:
        if self._engine is None or config != self._config:
            engine = self._create(config)
            try:
                await engine.start()
            except BaseException:
                await engine.close()
                raise
            self._config = config
            self._replace(engine)
        # An earlier choice that is still downloading must not undo this one.
        for switch in self._switches:
            if switch is asyncio.current_task():
                break
            switch.cancel()

    def _create(self, config: LlmConfig) -> EmbeddedEngine | RemoteEngine:
        if (config.url or "").strip():
            return RemoteEngine(config, self._deadlines)
        assert self._store is not None
        asyncio.get_running_loop().run_in_executor(None, load_sdk)  # while the model loads in its own process
        return EmbeddedEngine(config, self._store, self._deadlines)

    def _replace(self, engine: EmbeddedEngine | RemoteEngine | None) -> None:
        old, self._engine = self._engine, engine
        if old:
            task = asyncio.create_task(old.close())
            self._retiring.add(task)
            task.add_done_callback(self._retiring.discard)


@dataclass(frozen=True)
class LlmCheck:
    model: str
    models: list[str]  # the chat models that the server lists
    first_token_ms: int


async def check_llm(config: LlmConfig) -> LlmCheck:
    """Stream the start of a tiny reply from `config.url`, or raise `LlmError`."""
    llm = LanguageModel(config, None)
    try:
        await llm.start()
        assert llm.remote is not None
        chat = await llm.remote.ready()
        return LlmCheck(chat.model, llm.remote.listed.models, round(1000 * await llm.time_to_first_word()))
    finally:
        await llm.close()


async def list_models(config: LlmConfig) -> ModelList:
    """What the server at `config.url` offers, or `LlmError` if it cannot be used. No model is loaded or paid for."""
    engine = RemoteEngine(config)
    try:
        await engine.start()
        return await engine.survey()
    finally:
        await engine.close()
