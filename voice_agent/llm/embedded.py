"""The embedded language model: llama.cpp's server, kept running."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass

from tts.address import parse_address
from voice_agent.llm import errors
from voice_agent.llm.chat import Chat
from voice_agent.llm.config import LOCAL, Deadlines, LlmConfig
from voice_agent.llm.connection import Connection, Rejected
from voice_agent.llm.dialect import COUNTING, Dialect
from voice_agent.llm.errors import LlmError
from voice_agent.llm.llama_process import LlamaProcess
from voice_agent.llm.messages import NEXT_WORDS, ChatMessage, alternate, tools_of
from voice_agent.model_store import ChatModel, ModelStore

# Seconds before each restart in a row. After the last, only a turn starts the server again.
BACKOFF = (0.2, 1, 4, 15)
# A server that ran this long was not in a crash loop.
STEADY_SECONDS = 60
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
# The server notices a closed connection when it writes, so have it write while it reads the prompt.
PROGRESS = {"return_progress": True}
# For small models, as tuned on benchmarks/replies.py. The presence penalty reaches back about as far as the user's
# words, which keeps a reply from opening with them. DRY discourages long runs from the notes and from earlier replies,
# but not digits, which must be given as they were.
SAMPLING = {
    "temperature": 0.4,
    "min_p": 0.1,
    "presence_penalty": 1.0,
    "repeat_last_n": 32,
    "dry_multiplier": 0.8,
    "dry_allowed_length": 4,
    "dry_penalty_last_n": 512,
    "dry_sequence_breakers": ["\n", *"0123456789"],
}
# Read at start, to touch the weights and to measure the speed before the first prompt is sized.
CALIBRATION = ChatMessage("user", "One, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve.")


@dataclass(frozen=True)
class Running:
    process: LlamaProcess
    connection: Connection
    chat: Chat


class EmbeddedEngine:
    def __init__(self, config: LlmConfig, store: ModelStore, deadlines: Deadlines | None = None) -> None:
        self._name = (config.model or "").strip() or None
        self._store = store
        self._deadlines = deadlines or LOCAL
        self._model: ChatModel | None = None
        self._running: Running | None = None
        self._launching: asyncio.Task[Running] | None = None
        self._supervising: asyncio.Task[None] | None = None
        self._warming: set[asyncio.Task[None]] = set()
        self._crashes = 0
        self._closed = False

    @property
    def description(self) -> str:
        return f"{self._model.name if self._model else self._name or 'the default model'} on the embedded llama.cpp"

    @property
    def notice(self) -> str | None:
        return self._model.notice if self._model else None

    @property
    def chat(self) -> Chat | None:
        return self._running.chat if self._running else None

    async def start(self) -> None:
        self._model = await asyncio.to_thread(self._store.chat_model, self._name)
        await self._ready()

    async def close(self) -> None:
        self._closed = True
        tasks = [task for task in (self._launching, self._supervising, *self._warming) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if self._running:
            await _stop(self._running)

    async def ready(self) -> Chat:
        self._stop_warming()  # what it has read stays in the cache
        return (await self._ready()).chat

    async def diagnose(self, chat: Chat, error: LlmError) -> LlmError:
        """The failure of a request to `chat`, as a fault of the server's process if it was one."""
        if self._closed or self._running is None:
            return errors.stopped()
        process, replaced = self._running.process, self._running.chat is not chat
        if error.code == "llm_timeout" and not replaced:  # a hung server would fail every later turn too
            await process.stop()
            return LlmError("The embedded language model hung and is being restarted; ask again.", "llm_timeout")
        if error.code not in ("llm_unreachable", "llm_failed"):
            return error
        # The pause before a retry gives a dying server the time to go, so there is no need to wait for that here.
        if replaced or not process.alive or (error.retry_after is None and await process.dying()):
            crashed = "The embedded language model crashed and is being restarted; ask again."
            return LlmError(crashed, retry_after=error.retry_after)
        return error

    async def warm(self, messages: Sequence[ChatMessage]) -> None:
        async def read() -> None:
            with suppress(LlmError, Rejected):
                await self._read_prompt(await self._ready(), messages)

        self._stop_warming()
        task = asyncio.create_task(read())
        self._warming.add(task)
        task.add_done_callback(self._warming.discard)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()

    async def rewarm(self, messages: Sequence[ChatMessage]) -> None:
        await self.warm(messages)

    def _stop_warming(self) -> None:
        for task in self._warming:
            if not task.cancelling():
                task.cancel()

    async def _read_prompt(self, running: Running, messages: Sequence[ChatMessage]) -> None:
        """Have the server read the prompt up to the user's next words, and not a token of filler after it."""
        connection, url = running.connection, running.connection.address.url
        unfinished = not messages or messages[-1].role != "user"
        shaped = alternate([*messages, ChatMessage("user", NEXT_WORDS)] if unfinished else messages)
        tools = [tool.as_json() for tool in tools_of(messages) if running.chat.takes_tools]
        body = {"messages": shaped, **NO_THINKING, **({"tools": tools} if tools else {})}
        match await connection.call(url("", "/apply-template"), body, self._deadlines.stall):
            case {"prompt": str(prompt)}:
                request = {"prompt": prompt.partition(NEXT_WORDS)[0], "n_predict": 0, "stream": True, **PROGRESS}
                async with aclosing(connection.events(url("", "/completion"), request, self._deadlines)) as events:
                    async for event in events:
                        running.chat.measured(event.prompt_speed)

    async def _ready(self) -> Running:
        if self._closed:
            raise errors.stopped()
        if self._launching is None or self._launching.done():
            if self._running and self._running.process.alive:
                return self._running
            self._launching = asyncio.create_task(self._launch())
            self._launching.add_done_callback(lambda task: task.cancelled() or task.exception())
        launching = self._launching
        await asyncio.wait([launching])  # unlike `await`, a cancelled turn leaves the launch running
        if launching.cancelled():
            raise errors.stopped()
        return launching.result()

    async def _launch(self) -> Running:
        assert self._model is not None
        if self._running:
            await _stop(self._running)
        try:
            process = LlamaProcess(self._model)
        except OSError as error:
            raise LlmError(f"The embedded language model could not be started ({error.strerror}).") from error
        connection = None
        try:
            address = parse_address(await process.listening())
            # The server closes a connection just after a stream, and a read-ahead that was sent on it would be lost.
            connection = await asyncio.to_thread(Connection, address, process.key, keep_alive=0)
            dialect = Dialect(options={**NO_THINKING, **PROGRESS, **COUNTING, **SAMPLING})
            running = Running(
                process, connection, Chat(connection, ("/v1",), self._model.name, dialect, self._deadlines)
            )
            await self._calibrate(running)
        except BaseException:
            await process.stop()
            if connection:
                await connection.close()
            raise
        self._running = running
        if self._supervising is None or self._supervising.done():
            self._supervising = asyncio.create_task(self._supervise())
        return running

    async def _calibrate(self, running: Running) -> None:
        connection = running.connection
        try:
            match await connection.call(connection.address.url("", "/props"), None, self._deadlines.first_token):
                case {"default_generation_settings": {"n_ctx": int(tokens)}}:
                    running.chat.context_tokens = tokens
            await self._read_prompt(running, [CALIBRATION])
        except Rejected as rejection:
            raise rejection.complaint.explain(connection.address.label, running.chat.model, connection.key) from None

    async def _supervise(self) -> None:
        while self._running:
            since = time.monotonic()
            await self._running.process.exited.wait()
            if time.monotonic() - since > STEADY_SECONDS:
                self._crashes = 0
            if self._crashes >= len(BACKOFF):
                return
            await asyncio.sleep(BACKOFF[self._crashes])
            self._crashes += 1
            with suppress(LlmError):  # the next turn tries again, and tells the user
                await self._ready()


async def _stop(running: Running) -> None:
    await running.process.stop()
    await running.connection.close()
