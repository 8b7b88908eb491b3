"""An OpenAI-compatible chat server on loopback, with the habits and faults of real ones.

    async with FakeLlm(replies=["Hello there.", ["Wait", event, " for it."]]) as llm:
        ...  # llm.url, llm.requests

A reply is a string, which is sent word by word, a `Refusal`, or a list of steps. A step is a chunk of text, an
`asyncio.Event` to wait for, a dict to send as it is, bytes to write as they are, or a `Fault`.
"""

import asyncio
import enum
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

OWNERS = {
    "generic": "someone",
    "llama": "llamacpp",
    "ollama": "library",
    "vllm": "vllm",
    "deepseek": "deepseek",
    "openai": "openai",
    "lmstudio": "organization_owner",
}
OPENAI_FIELDS = {"model", "messages", "stream", "stream_options", "max_completion_tokens", "reasoning_effort"}
OPENAI_FIELDS |= {"tools", "tool_choice"}
THOUGHTS = ["Let", " me", " think", " about", " it", "."]


class Fault(enum.Enum):
    DROP = "the connection is cut"
    END_EARLY = "the body ends cleanly, with no finish reason"
    KEEP_ALIVE = "comments and empty chunks, for ever"
    ENDLESS = "the step before, again and again, whatever the limit"


@dataclass(frozen=True)
class Refusal:
    """An answer that is not a stream. A `body` that is not a string is sent as JSON."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def error(status, message, headers=None, **details):
    return Refusal(status, {"error": {"message": message, **details}}, headers or {})


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "fake", "object": "chat.completion.chunk", "created": 0, "model": "fake", "choices": [choice]}


def tool_call(name, arguments, whole=False):
    """The steps of a call: whole as Ollama sends it, or with the name and the arguments in pieces."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    parts = [{"name": name[:2]}, {"name": name[2:], "arguments": ""}, *({"arguments": each} for each in text)]
    parts = [{"name": name, "arguments": text}] if whole else parts
    return [chunk(tool_calls=[{"index": 0, "function": part}]) for part in parts]


class FakeLlm:
    """`thinks`: the model reasons unless switched off as its `flavour` wants. `context`: in words.

    `no_tools` and `no_images` are the `Refusal` of a server that takes none. `owner` overrides `owned_by`.
    With `own_routes`, it has its vendor's routes beside /v1; `remote` then names Ollama's cloud models, and `loaded`
    the one in memory.
    """

    def __init__(self, replies=("Hello there.",), *, flavour="generic", models=("fake",), **options):
        self.replies = list(replies)
        self.flavour = flavour
        self.models = models and list(models)  # None: there is no /models route
        self.api_key = options.pop("api_key", None)
        self.thinks = options.pop("thinks", False)
        self.context = options.pop("context", None)
        self.prefix = options.pop("prefix", "/v1")
        self.port = options.pop("port", 0)
        self.no_tools = options.pop("no_tools", None)
        self.owner = options.pop("owner", None)
        self.own_routes = options.pop("own_routes", False)
        self.remote = options.pop("remote", ())
        self.loaded = None
        self.no_images = options.pop("no_images", None)
        assert not options, options
        self.requests = []  # bodies of chat requests
        self.headers = []  # of every request
        self.connections = 0
        self.hung_up = asyncio.Event()  # a client left in the middle of a reply
        self._turn = 0
        self._tasks = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", self.port)
        self.port = self._server.sockets[0].getsockname()[1]
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = self.origin + self.prefix
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._server.wait_closed()

    async def _serve(self, reader, writer):
        self.connections += 1
        self._tasks.add(asyncio.current_task())
        try:
            with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
                while await self._exchange(reader, writer):
                    pass
        finally:
            writer.close()
            self._tasks.discard(asyncio.current_task())

    async def _exchange(self, reader, writer):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
        self.headers.append(headers)
        body = json.loads(await reader.readexactly(int(headers.get("content-length", 0))) or "null")
        answer = self._answer(first.split()[1].partition("?")[0], headers, body)
        if isinstance(answer, Refusal):
            plain = isinstance(answer.body, str)
            content = (answer.body if plain else json.dumps(answer.body)).encode()
            kind = "text/html" if plain else "application/json"
            writer.write(_head(answer.status, {"Content-Type": kind, "Content-Length": len(content), **answer.headers}))
            writer.write(content)
            return True
        sending, leaving = asyncio.create_task(self._send(writer, answer)), asyncio.create_task(reader.read(1))
        try:
            await asyncio.wait([sending, leaving], return_when=asyncio.FIRST_COMPLETED)
            if sending.done() and not isinstance(sending.exception(), ConnectionError):
                return sending.result()
            self.hung_up.set()
            return False
        finally:
            sending.cancel()
            leaving.cancel()
            await asyncio.gather(sending, leaving, return_exceptions=True)

    def _answer(self, path, headers, body):
        if self.own_routes and (answer := self._own_route(path, body)):
            return Refusal(200, answer)
        if path not in (f"{self.prefix}/chat/completions", self.models is not None and f"{self.prefix}/models"):
            return Refusal(404, "404 page not found")
        if body is not None:
            self.requests.append(body)
        given = headers.get("authorization", "").removeprefix("Bearer ")
        if self.api_key and given != self.api_key:
            return error(401, f"Incorrect API key provided: {given}.", code="invalid_api_key")
        if body is None:
            size = {"vllm": "max_model_len", "deepseek": "context_window"}.get(self.flavour)
            extra = {size: self.context} if size else {}
            listed = [
                {"id": name, "owned_by": self.owner or OWNERS[self.flavour], **extra} for name in self.models or []
            ]
            return Refusal(200, {"object": "list", "data": listed})
        objection = self._objection(body)
        return self._steps(body) if objection is None else objection

    def _own_route(self, path, body):
        match self.flavour, path:
            case "ollama", "/api/tags":
                remote = {"remote_host": "https://ollama.com:443"}
                return {"models": [{"name": name, **(remote if name in self.remote else {})} for name in self.models]}
            case "ollama", "/api/generate":
                self.loaded = body["model"]
                return {"model": self.loaded, "response": "", "done": True, "done_reason": "load"}
            case "ollama", "/api/ps":
                return {"models": [{"name": self.loaded, "context_length": self.context}] if self.loaded else []}
            case "ollama", "/api/show":
                return {"capabilities": ["completion", *(() if self.no_images else ["vision"])]}
            case "lmstudio", "/api/v0/models":
                sizes = {"max_context_length": 131_072, "loaded_context_length": self.context}
                return {
                    "data": [{"id": name, "type": "llm" if self.no_images else "vlm", **sizes} for name in self.models]
                }
            case "llama", "/props":
                return {
                    "default_generation_settings": {"n_ctx": self.context},
                    "modalities": {"vision": not self.no_images},
                }
        return None

    def _objection(self, body):
        if not body["messages"]:
            return error(400, "`messages` must not be an empty array.")
        if self.flavour == "deepseek" and body.get("response_format", {}).get("type") == "json_schema":
            return error(400, "This response_format type is unavailable now")
        if body.get("tools") == []:
            return error(400, "`tools` must not be an empty array.")
        if self.no_tools and "tools" in body:
            return self.no_tools
        if self.no_images and isinstance(body["messages"][-1]["content"], list):
            return self.no_images
        if self.flavour == "generic":
            return self._overflow(body)
        if self.flavour != "llama" and body["model"] not in self.models:
            return error(404, f"The model `{body['model']}` does not exist.", code="model_not_found")
        if self.flavour == "openai":
            if "max_tokens" in body:
                advice = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
                return error(400, advice, param="max_tokens", code="unsupported_parameter")
            allowed = OPENAI_FIELDS if self.thinks else (OPENAI_FIELDS | {"temperature"}) - {"reasoning_effort"}
            for name in sorted(body.keys() - allowed):
                return error(400, f"Unrecognized request argument supplied: {name}")
        roles = "".join(message["role"][0] for message in body["messages"])
        if self.flavour in ("llama", "vllm") and not re.fullmatch("s?(ua)*u", roles):
            return error(400, "Conversation roles must alternate user/assistant/user/assistant/...")
        return self._overflow(body)

    def _overflow(self, body):
        words = sum(len(str(message["content"]).split()) for message in body["messages"])
        if self.context is None or words <= self.context or self.flavour == "ollama":
            return None
        if self.flavour == "lmstudio":
            return []
        if self.flavour == "llama":
            details = {"type": "exceed_context_size_error", "n_prompt_tokens": words, "n_ctx": self.context}
            return error(400, "the request is too large, try increasing it", **details)
        if self.flavour == "openai":
            return error(400, "Your input is too long.", code="context_length_exceeded", param="messages")
        return error(400, f"This model's maximum context length is {self.context} tokens. Reduce max_tokens.")

    def _steps(self, body):
        reply = self.replies[self._turn % len(self.replies)]
        self._turn += 1
        if isinstance(reply, Refusal):
            return reply
        steps = re.findall(r"\s*\S+", reply) if isinstance(reply, str) else list(reply)
        if not self.thinks or self._switched_off(body):
            return steps
        name = "reasoning" if self.flavour in ("ollama", "vllm") else "reasoning_content"
        limit = body.get("max_tokens") or body.get("max_completion_tokens") or 1000
        thoughts = [chunk(content="", **{name: word}) for word in (THOUGHTS * 20)[:limit]]
        return [*thoughts, *steps] if len(thoughts) < limit else [*thoughts, chunk("length")]

    def _switched_off(self, body):
        effort = body.get("reasoning_effort") == "none"
        template = body.get("chat_template_kwargs", {}).get("enable_thinking") is False
        deepseek = body.get("thinking") == {"type": "disabled"}
        ways = {"llama": template, "vllm": template, "ollama": effort, "openai": effort, "deepseek": deepseek}
        return ways.get(self.flavour, False)

    async def _send(self, writer, steps):
        """True if the connection can be used again."""

        def write(event):
            data = event
            if not isinstance(event, bytes):  # half an emoji can only be sent escaped
                data = f"data: {json.dumps(event, ensure_ascii=False)}\n\n".encode(errors="backslashreplace")
            writer.write(b"%x\r\n%b\r\n" % (len(data), data))

        writer.write(_head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"}))
        write(chunk(role="assistant", content=None))
        finished = False
        for before, step in zip([None, *steps], steps, strict=False):
            if isinstance(step, asyncio.Event):
                await step.wait()
            elif step is Fault.DROP:
                return False
            elif step is Fault.END_EARLY:
                write(b"")
                return True
            elif step is Fault.ENDLESS:
                while True:
                    write(chunk(content=before) if isinstance(before, str) else before)
                    await writer.drain()
                    await asyncio.sleep(0)
            elif step is Fault.KEEP_ALIVE:
                while True:
                    write(b": keep-alive\n\n")
                    write(chunk(content=""))
                    await asyncio.sleep(0.01)
            else:
                write(chunk(content=step) if isinstance(step, str) else step)
                finished |= isinstance(step, dict) and any(c.get("finish_reason") for c in step.get("choices", []))
        if not finished:
            write(chunk("stop"))
        timings = {"timings": {"cache_n": 0, "prompt_n": 100, "prompt_ms": 500}} if self.flavour == "llama" else {}
        write({"choices": [], **timings})
        write(b"data: [DONE]\n\n")
        write(b"")
        return True


def _head(status, headers):
    return "".join([f"HTTP/1.1 {status} Fake\r\n", *(f"{k}: {v}\r\n" for k, v in headers.items()), "\r\n"]).encode()
