"""A language model behind a URL: finding out who serves it and what it can take, and keeping it ready."""

import asyncio
import math
import re
import time
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any

from tts.address import parse_address
from voice_agent.llm import errors
from voice_agent.llm.chat import Chat, Completion
from voice_agent.llm.config import HOSTED, LOCAL, Deadlines, LlmConfig
from voice_agent.llm.connection import Connection, Rejected
from voice_agent.llm.dialect import Dialect, Vendor
from voice_agent.llm.errors import LlmError
from voice_agent.llm.messages import ChatMessage
from voice_agent.llm.tools import whole_characters

Entries = dict[str, dict[str, Any]]  # a list of models, by name

LIST_SECONDS = 8
# For what a vendor's own routes add to that list. A turn may be waiting, and can do without it.
DETAIL_SECONDS = 2
# Servers keep an idle connection for 5 s or more, so among many calls there is none to open.
STILL_OPEN_SECONDS = 1.0
# Ollama unloads a model after five minutes.
STILL_LOADED_SECONDS = 280
NOT_FOR_CHAT = re.compile(
    r"embed|rerank|minilm|\bbge\b|whisper|transcribe|\btts\b|audio|realtime|image|dall-e|sora|moderation"
    r"|davinci|babbage|turbo-instruct",
    re.IGNORECASE,
)
CLOUD_NAME = re.compile(r"[:-]cloud$", re.IGNORECASE)
HOSTS: dict[str, Vendor] = {"api.openai.com": "openai", "api.deepseek.com": "deepseek"}
# `owned_by` in the list of models. Ollama gives the model's namespace there, which is not always "library".
OWNERS: dict[str, Vendor] = {
    "deepseek": "deepseek",
    "library": "ollama",
    "organization_owner": "lmstudio",
    "llamacpp": "llamacpp",
    "koboldcpp": "other",  # it imitates Ollama's routes
    "vllm": "other",
}
# These show a hosted model behind a gateway on the user's own network.
HOSTED_OWNERS = ("openai", "openai-internal", "system", "deepseek")
# For a hosted model whose size is not told. Current ones have at least this, and it holds the longest prompt that we
# build. One that has less says so when a prompt overflows.
HOSTED_CONTEXT = 32_768
# Ollama's smallest default, until the model is loaded and it tells. It drops old messages in silence.
OLLAMA_CONTEXT = 4096
CONTEXT_KEYS = ("context_window", "max_model_len", "context_length", "n_ctx", "max_context_length", "max_input_tokens")
# These keep only the last prompt that they read, and charge nothing for another.
ONE_PROMPT_SERVERS = ("ollama", "lmstudio")


@dataclass(frozen=True)
class ModelList:
    models: list[str]  # for chat, in the server's order
    cloud_models: list[str]  # those of them that Ollama runs on ollama.com


class RemoteEngine:
    notice = None

    def __init__(self, config: LlmConfig, deadlines: Deadlines | None = None) -> None:
        self.chat: Chat | None = None
        self.listed = ModelList([], [])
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
        self._roots = self._address.roots
        self._vendor: Vendor = HOSTS.get(self._address.host, "other")
        self._connection: Connection | None = None
        self._preparing: asyncio.Task[None] | None = None
        self._asked_at = -math.inf
        self._guessed = False  # the server was too busy to say who it is

    @property
    def description(self) -> str:
        model = self.chat.model if self.chat else self._model or "the first model"
        return f"{model} {'on ollama.com, through' if self._in_cloud(model) else 'at'} {self._address.label}"

    async def start(self) -> None:
        self._connection = await asyncio.to_thread(Connection, self._address, self._key)

    async def close(self) -> None:
        if self._preparing:
            self._preparing.cancel()
            await asyncio.wait([self._preparing])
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
        """Open the connection, and have Ollama load the model."""
        if self._guessed:
            self.chat = None
        known, chat = self.chat is not None, self.chat or await self._discover()
        if time.monotonic() - self._asked_at < STILL_OPEN_SECONDS:
            return
        if self._vendor in ONE_PROMPT_SERVERS and not self._in_cloud(chat.model):
            # In a task of its own, since loading takes long and Ollama gives it up if the asker leaves.
            if self._preparing is None or self._preparing.done():
                self._preparing = asyncio.create_task(self._prepare(chat))
        elif known:
            with suppress(Rejected):
                await self._list(self._roots[0])

    async def rewarm(self, messages: Sequence[ChatMessage]) -> None:
        free = self._address.local and self.chat and not self._in_cloud(self.chat.model)
        if free and self._vendor in ONE_PROMPT_SERVERS:
            with suppress(Rejected):
                await self._read(messages)

    async def survey(self) -> ModelList:
        """Raises unless a chat API answers here. It may have no list of models, if one is named."""
        try:
            if await self._read_list() is None:
                raise errors.not_a_chat_server(self._address.label)
        except LlmError as error:
            if not self._model or error.code == "llm_timeout" or not await self._has_chat_route():
                raise
        return self.listed

    async def takes_no_images(self) -> bool:
        """Whether the server says so. Ollama may otherwise leave a picture out, and the model make one up."""
        model = (await self.ready()).model
        match self._vendor:
            case "ollama":
                match await self._detail("/api/show", {"model": model}):
                    case {"capabilities": list(capabilities)}:
                        return "vision" not in capabilities
            case "llamacpp":
                match await self._detail("/props"):
                    case {"modalities": {"vision": False}}:
                        return True
            case "lmstudio":
                return (_entries(await self._detail("/api/v0/models")) or {}).get(model, {}).get("type") == "llm"
        return False

    async def _prepare(self, chat: Chat) -> None:
        with suppress(LlmError, Rejected):  # the turn will meet the same fault, and report it
            if self._vendor == "ollama":
                await self._load(chat)
            chat.context_tokens = await self._loaded_context(chat.model) or chat.context_tokens

    async def _load(self, chat: Chat) -> None:
        """With no prompt this only loads the model, and what it has cached stays."""
        try:
            body = {"model": chat.model, "stream": False}
            await chat.connection.call(self._own_route("/api/generate"), body, self._deadlines.first_token)
        except Rejected:  # a proxy may pass on nothing but /v1
            if time.monotonic() - self._asked_at > STILL_LOADED_SECONDS:
                await self._read([])

    async def _read(self, messages: Sequence[ChatMessage]) -> None:
        """Have the model read `messages`, and hang up once it begins to write."""
        async with aclosing(Completion(await self.ready(), messages, 1).events()) as events:
            async for event in events:
                if event.written or event.reasoning:
                    return

    async def _discover(self) -> Chat:
        assert self._connection is not None
        entries, self._guessed = None, False
        try:
            entries = await self._read_list()
        except LlmError as error:
            # With a model named, the list is not needed: some servers have none, and some keys may not read it.
            if not self._model or error.code == "llm_unreachable":
                raise
            self._guessed = error.code in ("llm_busy", "llm_timeout")
        if entries is None and not self._model:
            raise errors.not_a_chat_server(self._address.label)
        model = self._model or self._default_model()
        context = await self._context(model, (entries or {}).get(model, {}))
        if self.chat is None:  # a warm-up and a turn may both have got here
            self.chat = Chat(self._connection, self._roots, model, Dialect.guess(self._vendor, model), self._deadlines)
            self.chat.context_tokens = context
        return self.chat

    def _default_model(self) -> str:
        if model := next((name for name in self.listed.models if not self._in_cloud(name)), None):
            return model
        lack = "only cloud models, which send your words to ollama.com" if self.listed.models else "no chat model"
        raise LlmError(
            f"The server at {self._address.label} lists {lack}; load one there or name one (llm_model).", "llm_model"
        )

    async def _read_list(self) -> Entries | None:
        """Ask for the list of models, which also tells where the API is and who serves it."""
        assert self._connection is not None
        for root in self._address.roots:
            try:
                entries = await self._list(root)
            except Rejected as rejection:
                if rejection.complaint.status in (404, 405, *range(300, 400)):
                    continue
                raise rejection.complaint.explain(self._address.label, self._model, self._connection.key) from None
            if entries is not None:
                self._roots = (root,)
                await self._identify(entries)
                return entries
        return None

    async def _identify(self, entries: Entries) -> None:
        owners = [OWNERS[owner] for entry in entries.values() if (owner := str(entry.get("owned_by"))) in OWNERS]
        known = HOSTS.get(self._address.host) or next(iter(owners), None)
        tags: Entries = {}
        if known == "ollama" or (known is None and self._address.local):
            tags = _entries(await self._detail("/api/tags"), "models", "name") or {}
        self._vendor = known or ("ollama" if tags else "other")
        models = [name for name in entries if not NOT_FOR_CHAT.search(name)]
        cloud = [name for name in models if CLOUD_NAME.search(name) or tags.get(name, {}).get("remote_host")]
        self.listed = ModelList(models, cloud)

    def _in_cloud(self, model: str) -> bool:
        return bool(CLOUD_NAME.search(model)) or not {model, f"{model}:latest"}.isdisjoint(self.listed.cloud_models)

    async def _context(self, model: str, entry: dict[str, Any]) -> int | None:
        if (
            told := _size(entry, *CONTEXT_KEYS)
            or _size(entry.get("meta"), "n_ctx")
            or await self._loaded_context(model)
        ):
            return told
        if self._vendor == "ollama" and not self._in_cloud(model) and self._address.host != "ollama.com":
            return OLLAMA_CONTEXT
        hosted = not self._address.local or self._in_cloud(model) or entry.get("owned_by") in HOSTED_OWNERS
        return HOSTED_CONTEXT if hosted and self._vendor != "lmstudio" else None

    async def _loaded_context(self, model: str) -> int | None:
        """These servers choose a size when they load a model, and tell it only on routes of their own."""
        if self._vendor == "ollama":
            loaded = _entries(await self._detail("/api/ps"), "models", "name") or {}
            return _size(loaded.get(model) or loaded.get(f"{model}:latest"), "context_length")
        if self._vendor == "lmstudio":
            return _size((_entries(await self._detail("/api/v0/models")) or {}).get(model), "loaded_context_length")
        if self._vendor == "llamacpp" and isinstance(properties := await self._detail("/props"), dict):
            return _size(properties.get("default_generation_settings"), "n_ctx")
        return None

    async def _has_chat_route(self) -> bool:
        """Whether a request with no messages is refused as only a chat API would refuse it."""
        assert self._connection is not None
        for root in self._roots:
            try:
                url = self._address.url(root, "/chat/completions")
                await self._connection.call(url, {"model": self._model, "messages": []}, LIST_SECONDS)
            except Rejected as rejection:
                if rejection.complaint.status in (400, 422, 500):
                    return True
        return False

    async def _list(self, root: str) -> Entries | None:
        assert self._connection is not None
        return _entries(await self._connection.call(self._address.url(root, "/models"), None, LIST_SECONDS))

    async def _detail(self, route: str, body: dict[str, Any] | None = None) -> object:
        assert self._connection is not None
        with suppress(LlmError, Rejected):
            return await self._connection.call(self._own_route(route), body, DETAIL_SECONDS)
        return None

    def _own_route(self, route: str) -> str:
        """A vendor's own routes are beside /v1."""
        return self._address.url(self._roots[0].removesuffix("/v1"), route)


def _entries(answer: object, under: str = "data", name: str = "id") -> Entries | None:
    if isinstance(answer, dict) and under in answer:
        answer = answer[under] or []  # Ollama gives null before its first model
    if not isinstance(answer, list):
        return None
    return {whole_characters(str(each[name])): each for each in answer if isinstance(each, dict) and each.get(name)}


def _size(entry: object, *keys: str) -> int | None:
    """Some servers fill in a zero or a -1 for what they do not know."""
    sizes = map(entry.get, keys) if isinstance(entry, dict) else ()
    return next((size for size in sizes if isinstance(size, int) and size > 1), None)
