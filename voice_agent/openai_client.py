"""The one factory of OpenAI SDK clients, for chat, transcription, speech and embeddings at a URL.

Callers use the SDK's `get` and `post`, not its typed resources. Those import 600 modules, copy a prompt field by field
on the event loop, and have no place for the fields that other vendors add.
"""

import importlib
import importlib.machinery
import importlib.util
import ssl
import sys
import threading
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import httpx2

from tts.address import Address

if TYPE_CHECKING:
    from openai import AsyncOpenAI, OpenAI

CONNECT_SECONDS = 3.0
# Longer than a pause in a conversation; the SDK's own five seconds would cost most turns a new handshake.
KEEP_ALIVE_SECONDS = 300.0
# Of an answer that is read whole. The longest in real use is a list of several hundred models.
MAX_ANSWER_BYTES = 8_000_000
# What `connect` raises if the system's proxy or certificate settings cannot be used.
BAD_SYSTEM_SETTINGS = (ImportError, ValueError, OSError, httpx2.InvalidURL)
_UNUSED_PACKAGES = ("openai.types", "openai.types.responses")
_importing = threading.Lock()


@overload
def connect(
    address: Address, key: str | None, keep_alive: float = ..., *, connect_seconds: float = ...
) -> "AsyncOpenAI": ...
@overload
def connect(address: Address, key: str | None, *, blocking: Literal[True]) -> "OpenAI": ...
def connect(
    address: Address,
    key: str | None,
    keep_alive: float = KEEP_ALIVE_SECONDS,
    *,
    connect_seconds: float = CONNECT_SECONDS,
    blocking: bool = False,
) -> "AsyncOpenAI | OpenAI":
    """A client that never retries, and times only the connecting: callers have their own deadlines.

    It blocks while the SDK and certificates load. Import `openai` only after it, or the whole SDK is loaded.
    """
    load_sdk()
    from openai import AsyncOpenAI, OpenAI

    def sign(request: httpx2.Request) -> httpx2.Request:
        # The SDK insists on a key, and describes this computer to every server.
        for name in [name for name in request.headers if name.startswith(("authorization", "x-stainless"))]:
            del request.headers[name]
        if key:
            request.headers["Authorization"] = f"Bearer {key}"
        return request

    timeout = httpx2.Timeout(None, connect=connect_seconds)
    http: dict[str, Any] = {
        "auth": sign,
        "trust_env": not address.local,  # no proxy for a local host
        "verify": httpx2.create_ssl_context() if address.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        "limits": httpx2.Limits(keepalive_expiry=keep_alive, max_keepalive_connections=None if keep_alive else 0),
    }
    sdk: dict[str, Any] = {"base_url": address.origin, "api_key": "none", "max_retries": 0, "timeout": timeout}
    client = (
        OpenAI(http_client=httpx2.Client(**http), **sdk)
        if blocking
        else AsyncOpenAI(http_client=httpx2.AsyncClient(event_hooks={"response": [_limit_refusal]}, **http), **sdk)
    )
    # The SDK fills these from OPENAI_* variables, which are meant for OpenAI and not for whatever server this is.
    client.organization = client.project = client.admin_api_key = None
    client._custom_headers = {}
    return client


def load_sdk() -> None:
    """Import the SDK, which blocks. Its thousand response classes are left until somebody asks for one."""
    with _importing:
        if "openai" not in sys.modules and (sdk := importlib.util.find_spec("openai")) and sdk.origin:
            for name in _UNUSED_PACKAGES:
                _defer(name, Path(sdk.origin).parents[1])
        importlib.import_module("openai")
        importlib.import_module("anyio._backends._asyncio")  # else the first request imports it on the event loop


async def read_whole(response: httpx2.Response) -> object:
    """The body as JSON, or else as text. It closes the response."""
    if not response.is_closed:
        response.stream = _Limited(response.stream)
    try:
        await response.aread()
    finally:
        await response.aclose()
    try:
        return response.json()
    except (ValueError, RecursionError):
        return response.text


def never_connected(error: BaseException) -> bool:
    """For the SDK's connection error: whether the server could not be reached, as against breaking off."""
    causes = httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError | httpx2.InvalidURL | ssl.SSLError
    return isinstance(error, causes) or isinstance(error.__cause__, causes)


def _defer(name: str, site: Path) -> None:
    """Let a package's modules be imported one by one, and run its `__init__` only once a name in it is wanted."""
    parent, _, child = name.rpartition(".")
    spec = importlib.machinery.PathFinder.find_spec(name, [str(site.joinpath(*parent.split(".")))])
    if spec is None or (loader := spec.loader) is None:
        return
    package = sys.modules[name] = importlib.util.module_from_spec(spec)

    def load(attribute: str) -> object:
        if attribute.startswith("_") and attribute != "__all__":  # `inspect` and the like try these on every module
            raise AttributeError(attribute)
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = load
    if parent in sys.modules:
        setattr(sys.modules[parent], child, package)


async def _limit_refusal(response: httpx2.Response) -> None:
    if not response.is_success:  # the SDK reads such a body to its end
        response.stream = _Limited(response.stream)


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream | httpx2.AsyncByteStream) -> None:
        assert isinstance(stream, httpx2.AsyncByteStream)
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for block in self._stream:
            yield block
            if (size := size + len(block)) > MAX_ANSWER_BYTES:
                return

    async def aclose(self) -> None:
        await self._stream.aclose()
