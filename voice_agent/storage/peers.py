"""The other processes on one PostgreSQL database, reached through its notifications. With SQLite there are none."""

import asyncio
import json
import logging
import threading
import uuid
from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing, suppress
from typing import TYPE_CHECKING, Any

from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from voice_agent.storage.postgres import Postgres

log = logging.getLogger(__name__)

Handler = Callable[..., Awaitable[Any]]
# This process's own topics. Whatever was told between the two was missed.
LOST, BACK = "lost", "back"
ANSWER_S = 10.0
_PART = 7900  # bytes; a notification holds fewer than 8,000
_RECOUNT_S = 0.5
_STOP_S = 0.1  # how soon the listener notices that it is to stop


class Peers:
    """Every process hears the same messages in the same order. Their arguments and answers are JSON values."""

    def __init__(self, server: "Postgres | None") -> None:
        self._server = server
        self._id = uuid.uuid4().hex
        self._handlers: dict[str, list[tuple[Handler, bool]]] = defaultdict(list)
        self._answers: dict[str, asyncio.Queue[dict[str, Any]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._sender = ThreadPoolExecutor(1, thread_name_prefix="notify")
        self._listener: threading.Thread | None = None
        self._tried = asyncio.Event()
        self._closed = threading.Event()

    def on(self, topic: str, handler: Handler, own: bool = False) -> None:
        """The handler is called with the message's arguments. With `own`, it hears this process's messages too."""
        self._handlers[topic].append((handler, own))

    async def start(self) -> None:
        """Begin to listen."""
        if self._server is None:
            return
        if self._listener is None:
            arguments = self._server, asyncio.get_running_loop()
            self._listener = threading.Thread(target=self._listen, args=arguments, name="listen", daemon=True)
            self._listener.start()
        await self._tried.wait()

    async def close(self) -> None:
        self._closed.set()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._listener:
            await asyncio.to_thread(self._listener.join, 10 * _STOP_S)
        if self._server:
            await asyncio.to_thread(self._sender.shutdown)

    def tell(self, topic: str, /, **arguments: Any) -> None:
        """It returns at once."""
        self._send({"topic": topic, "arguments": arguments})

    async def ask(self, topic: str, /, **arguments: Any) -> list[Any]:
        """Wait until the others have acted on it, and return their answers. One that fails or is late gives none."""
        answers = []
        if self._server:
            with suppress(TimeoutError):
                async for each in self._gather(self._server, topic, arguments):
                    answers += [each["answer"]] if "answer" in each else []
        return answers

    async def find(self, topic: str, /, **arguments: Any) -> Any:
        """The answer of the one process that has any, or None. Its failure is raised here."""
        if self._server is None:
            return None
        try:
            async with aclosing(self._gather(self._server, topic, arguments)) as answers:
                async for each in answers:
                    if "failure" in each:
                        raise VoiceAgentError(*each["failure"])
                    if "answer" in each:
                        return each["answer"]
        except TimeoutError:
            raise VoiceAgentError("Another server did not answer. Try again.", "not_ready") from None
        return None

    async def _gather(self, server: "Postgres", topic: str, arguments: Any) -> AsyncGenerator[dict[str, Any], None]:
        loop, question = asyncio.get_running_loop(), uuid.uuid4().hex

        async def others() -> int:
            try:
                return await loop.run_in_executor(self._sender, server.listeners) - 1
            except server.Error as error:
                raise TimeoutError from error

        await self.start()
        if (expected := await others()) <= 0:
            return
        answers = self._answers[question] = asyncio.Queue()
        try:
            self._send({"topic": topic, "arguments": arguments, "question": question})
            heard, deadline = 0, loop.time() + ANSWER_S
            while heard < expected:
                try:
                    yield await asyncio.wait_for(answers.get(), _RECOUNT_S)
                    heard += 1
                except TimeoutError:
                    if loop.time() > deadline:
                        raise
                    expected = min(expected, await others())  # one may have stopped meanwhile
        finally:
            del self._answers[question]

    def _send(self, message: dict[str, Any]) -> None:
        if (server := self._server) is None or self._closed.is_set():
            return
        text = json.dumps(message | {"from": self._id})
        starts = range(0, len(text), _PART)
        # Each begins with the number of parts still to come.
        parts = [f"{len(starts) - 1 - number} {text[start : start + _PART]}" for number, start in enumerate(starts)]
        # If it fails, the database is away, and the others catch up when they are `BACK`.
        self._sender.submit(server.notify, parts)

    def _listen(self, server: "Postgres", loop: asyncio.AbstractEventLoop) -> None:
        def post(work: Callable[..., None], *arguments: Any) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(work, *arguments)

        lost = False
        while not self._closed.is_set():
            try:
                with closing(server.listen()) as connection:
                    post(self._tried.set)
                    if lost:
                        post(self._receive, {"topic": BACK})
                    lost, text = False, ""
                    while not self._closed.is_set():
                        for notification in connection.notifies(timeout=_STOP_S):
                            left, _, part = notification.payload.partition(" ")
                            text += part
                            if left == "0":
                                post(self._receive, json.loads(text))
                                text = ""
            except (server.Error, ValueError):
                post(self._tried.set)
                if not lost:
                    post(self._receive, {"topic": LOST})
                self._closed.wait(0.5 * lost)
                lost = True

    def _receive(self, message: dict[str, Any]) -> None:
        if "answering" in message:
            if answers := self._answers.get(message["answering"]):
                answers.put_nowait(message)
        elif not self._closed.is_set():
            task = asyncio.create_task(self._handle(message))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _handle(self, message: dict[str, Any]) -> None:
        ours, result = message.get("from") == self._id, dict[str, Any]()
        for handler in (handler for handler, own in self._handlers[message["topic"]] if own or not ours):
            try:
                if (answer := await handler(**message.get("arguments", {}))) is not None:
                    result = {"answer": answer}
            except VoiceAgentError as error:
                result = {"failure": [str(error), error.code]}
            except Exception:
                log.exception("A message from another server could not be acted on")
                result = {"failure": ["Another server failed. Its log has the details.", "server"]}
        if "question" in message and not ours:
            self._send({"answering": message["question"]} | result)
