"""A language model behind a URL."""

import asyncio
import math
import re
import time
from collections.abc import Sequence
from contextlib import aclosing, suppress
from typing import Any

from tts.address import parse_address
from voice_agent.llm import errors
from voice_agent.llm.chat import Chat, Completion
from voice_agent.llm.config import HOSTED, LOCAL, Deadlines, LlmConfig
from voice_agent.llm.connection import Connection, Rejected
from voice_agent.llm.dialect import Dialect
from voice_agent.llm.errors import LlmError
from voice_agent.llm.messages import ChatMessage

LIST_SECONDS = 8
# Servers keep an idle connection for 5 s or more, so among many calls there is none to open.
STILL_OPEN_SECONDS = 1.0
NOT_FOR_CHAT = re.compile(
    r"embed|rerank|minilm|\bbge\b|whisper|transcribe|\btts\b|audio|realtime|image|dall-e|sora|moderation"
    r"|davinci|babbage|turbo-instruct",
    re.IGNORECASE,
)
# Ollama's smallest default. It drops old messages in silence, and its /v1 neither tells nor sets the size.
OLLAMA_CONTEXT = 4096
# These keep only the last prompt that they read, and charge nothing for another.
ONE_PROMPT_SERVERS = ("ollama", "lmstudio")


class RemoteEngine:
    notice = None

    def __init__(self, config: LlmConfig, deadlines: Deadlines | None = None) -> None:
        self.chat: Chat | None = None
        self.models: list[str] = []
        try:
            self._address = parse_address(config.url or "")
        except ValueError:
            raise LlmError(
                "The language model's address (llm_url) is not a URL; it should look like http://localhost:11434/v1.",
                "llm_unreachable",
            ) from None
        self._model = (config.model or "").strip() or None
        self._key = config.api_key
        self._deadlines = deadlines or (LOCAL if self._address.local else HOSTED)
        self._root = self._address.roots[0]
        self._connection: Connection | None = None
        self._keeps_one_prompt = False
        self._asked_at = -math.inf

    @property
    def description(self) -> str:
        model = self.chat.model if self.chat else self._model or "the first model"
        return f"{model} at {self._address.label}"

    async def start(self) -> None:
        self._connection = await asyncio.to_thread(Connection, self._address, self._key)

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    async def ready(self) -> Chat:
        chat = self.chat or await self._discover()
        self._asked_at = time.monotonic()
        return chat

    async def diagnose(self, chat: Chat, error: LlmError) -> LlmError:
        if error.code == "llm_model" and error.retry_after is None:  # the list may have changed
            self.chat = None
        return error

    async def warm(self, messages: Sequence[ChatMessage]) -> None:
        if self.chat is None:
            await self._discover()
            return
        if time.monotonic() - self._asked_at > STILL_OPEN_SECONDS:
            with suppress(Rejected):
                await self._list(self._root)

    async def rewarm(self, messages: Sequence[ChatMessage]) -> None:
        if self._keeps_one_prompt:
            with suppress(Rejected):
                await self._read(messages)

    async def _read(self, messages: Sequence[ChatMessage]) -> None:
        """Have the model read `messages`, and hang up once it begins to write."""
        async with aclosing(Completion(await self.ready(), messages, 1).events()) as events:
            async for event in events:
                if event.text or event.reasoning or event.calls:
                    return

    async def _discover(self) -> Chat:
        """Ask for the list of models, which also tells where the API is and who serves it."""
        assert self._connection is not None
        roots, listed = self._address.roots, None
        failure = errors.not_a_chat_server(self._address.label)
        for root in roots:
            try:
                listed = await self._list(root)
            except Rejected as rejection:
                if rejection.complaint.status not in (404, 405):
                    failure = rejection.complaint.explain(self._address.label, self._model, self._connection.key)
                    break
            except LlmError as error:
                if error.code == "llm_unreachable":
                    raise
                failure = error
                break
            if listed is not None:
                self._root, roots = root, (root,)
                break
        # With a model named, the list is not needed: some servers have none, and some keys may not read it.
        if listed is None and not self._model:
            raise failure
        self.models = [name for name in listed or {} if not NOT_FOR_CHAT.search(name)]
        model = self._model or next(iter(self.models), None)
        if model is None:
            raise LlmError(
                f"The server at {self._address.label} lists no chat model; load one there or name one (llm_model).",
                "llm_model",
            )
        entry = (listed or {}).get(model) or next(iter((listed or {}).values()), {})
        dialect = Dialect.guess(self._address.host, str(entry.get("owned_by")), model)
        self._keeps_one_prompt = self._address.local and dialect.vendor in ONE_PROMPT_SERVERS
        if self.chat is None:  # a warm-up and a turn may both have got here
            self.chat = Chat(self._connection, roots, model, dialect, self._deadlines)
            self.chat.context_tokens = _context_tokens((listed or {}).get(model, {}), dialect)
        return self.chat

    async def _list(self, root: str) -> dict[str, dict[str, Any]] | None:
        assert self._connection is not None
        answer = await self._connection.call(self._address.url(root, "/models"), None, LIST_SECONDS)
        match answer:
            case {"data": list(entries)} | list(entries):
                return {str(entry["id"]): entry for entry in entries if isinstance(entry, dict) and entry.get("id")}
            case {"data": None}:  # Ollama, before its first model
                return {}
        return None


def _context_tokens(entry: dict[str, Any], dialect: Dialect) -> int | None:
    match entry:
        case {"max_model_len": int(tokens)} | {"context_length": int(tokens)} | {"meta": {"n_ctx": int(tokens)}}:
            return tokens
    return OLLAMA_CONTEXT if dialect.vendor == "ollama" else None
