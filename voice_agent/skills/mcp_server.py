"""One MCP server, kept running in the background on the official SDK."""

import asyncio
import importlib
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voice_agent.errors import VoiceAgentError
from voice_agent.settings import McpServerSettings
from voice_agent.skills.api import Arguments

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult, Tool

START_SECONDS = 60  # npx and uvx may have to fetch the server first
PROBE_SECONDS = 3
RETRY_SECONDS = 60  # before a message starts one again that would not start
MOST_TOOLS = 200


class McpServer:
    def __init__(
        self,
        name: str,
        settings: McpServerSettings,
        logs: Path,
        on_tools: Callable[["McpServer", Sequence["Tool"]], None],
    ) -> None:
        self.name = name
        self.problem: str | None = None
        self._settings = settings
        self._log = logs / f"mcp-{name}.log"
        self._on_tools = on_tools
        self._client: Client | None = None
        self._settled = asyncio.Event()  # it has started, or has failed to
        self._failed_at: float | None = None
        self._task: asyncio.Task[None] | None = None
        self._stopping: set[asyncio.Task[None]] = set()

    @property
    def state(self) -> str:
        return "ready" if self._client else "starting" if self._task else "failed" if self.problem else "stopped"

    def start(self, insist: bool = False) -> None:
        """It returns at once."""
        resting = self._failed_at is not None and time.monotonic() - self._failed_at < RETRY_SECONDS
        if self._task is None and (insist or not resting):
            self._settled = asyncio.Event()
            self._task = asyncio.create_task(self._serve(self._settled))

    def stop(self) -> None:
        task, self._task, self._client = self._task, None, None
        self._settled.set()
        if task:
            task.cancel()
            self._stopping.add(task)
            task.add_done_callback(self._stopping.discard)

    async def close(self) -> None:
        self.stop()
        if self._stopping:
            await asyncio.wait(self._stopping)

    async def settled(self) -> None:
        if self._task:
            await self._settled.wait()

    async def call(self, tool: str, arguments: Arguments, key: str) -> "CallToolResult":
        """It is sent once at most, to a server that has just shown that it is alive."""
        client = await self._alive()
        meta: Any = {"voice-agent/idempotency-key": key}
        return await client.call_tool(tool, dict(arguments), meta=meta)

    async def _alive(self) -> "Client":
        if client := self._client:
            try:
                async with asyncio.timeout(PROBE_SECONDS):
                    await self._list(client)
                return client
            except Exception:  # it has crashed or hung
                if client is self._client:
                    self.stop()
        self.start(insist=True)
        await self.settled()
        if self._client is None:
            raise VoiceAgentError(f"The MCP server {self.name} is not running.", "mcp")
        return self._client

    async def _serve(self, settled: asyncio.Event) -> None:
        """The SDK wants a connection opened and closed by one task."""
        try:
            await asyncio.to_thread(importlib.import_module, "mcp")  # it is slow to import
            async with AsyncExitStack() as stack:
                async with asyncio.timeout(START_SECONDS):
                    client = await self._connect(stack)
                    await self._list(client)
                self._client, self.problem, self._failed_at = client, None, None
                settled.set()
                await asyncio.Future()
        except Exception as error:
            if self._task is asyncio.current_task():
                self.problem, self._failed_at = self._explain(error), time.monotonic()
        finally:
            if self._task is asyncio.current_task():
                self._task = self._client = None
            settled.set()

    async def _connect(self, stack: AsyncExitStack) -> "Client":
        import httpx2
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        given = self._settings
        if given.url:
            timeout = httpx2.Timeout(None, connect=10)
            http = await asyncio.to_thread(httpx2.AsyncClient, headers=given.headers, timeout=timeout)
            transport = streamable_http_client(given.url, http_client=await stack.enter_async_context(http))
        else:
            self._log.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            errors = stack.enter_context(self._log.open("w", encoding="utf-8"))
            launch = StdioServerParameters(
                command=given.command or "", args=list(given.args), env=given.env, cwd=given.cwd
            )
            transport = stdio_client(launch, errors)
        return await stack.enter_async_context(Client(transport))

    async def _list(self, client: "Client") -> None:
        tools: list[Tool] = []
        cursor = None
        while len(tools) < MOST_TOOLS:
            page = await client.list_tools(cursor=cursor, cache_mode="refresh")
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        self._on_tools(self, tools[:MOST_TOOLS])

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        opening = f"The MCP server {self.name} is not running"
        if self._settings.url:  # the error may quote the URL, which may hold a key
            return f"{opening} ({type(error).__name__}). Check its url and headers."
        if isinstance(error, TimeoutError):
            return f"{opening}: it did not answer in {START_SECONDS} seconds. See {self._log}."
        if isinstance(error, OSError):
            return f"{opening}: {error.filename or self._settings.command}: {error.strerror}."
        return f"{opening}: {str(error).rstrip('.')[:200]}. See {self._log}."
