"""Addresses of speech servers, connections to them, and what to say when those fail."""

import asyncio
import ipaddress
import json
import re
import ssl
from typing import Any

import httpx

from tts.errors import VoiceError, brief

MAX_URL_CHARACTERS = 500
_CONNECT_SECONDS = 3.0
_MAX_JSON_BYTES = 1_000_000
_LOCAL_SUFFIXES = (".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net")


def base_url(text: str, route: str) -> str:
    """A server's address in one spelling, without `route` if that was pasted along with it."""
    text = text.strip()
    # The address is not quoted, as it may hold a password.
    refusal = VoiceError(
        "The server's address must look like http://127.0.0.1:9880, with no password or query.", "bad_url"
    )
    if len(text) > MAX_URL_CHARACTERS or re.search(r"[\s?#@\\]", text):
        raise refusal
    try:
        url = httpx.URL(text if "://" in text else f"http://{text}")
        valid = url.scheme in ("http", "https") and re.fullmatch(r"[\w.:-]+", url.host) and 0 < (url.port or 1) < 65536
    except (httpx.InvalidURL, ValueError):
        raise refusal from None
    if not valid:
        raise refusal
    return str(url).rstrip("/").removesuffix(route)


def server_key(url: str) -> str:
    """The same for two spellings of one server, which must share one queue."""
    return re.sub(r"(?<=//)(localhost|0\.0\.0\.0|\[::1\])(?=[:/]|$)", "127.0.0.1", url)


def is_local(url: str) -> bool:
    return is_local_host(httpx.URL(url).host)


def is_local_host(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_SUFFIXES)


class HttpSession:
    """An httpx client for one server. Only connecting has a timeout: callers set their own deadlines."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._client: httpx.AsyncClient | None = None

    async def client(self) -> httpx.AsyncClient:
        if self._client is None:
            # Importing the transport and loading certificates take tens of milliseconds.
            client = await asyncio.to_thread(self._build)
            self._client = self._client or client
        return self._client

    async def close(self) -> None:
        if self._client is not None:
            await self._client.aclose()
            self._client = None

    def _build(self) -> httpx.AsyncClient:
        secure = self.url.startswith("https:")
        try:
            return httpx.AsyncClient(
                trust_env=not is_local(self.url),
                verify=httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
                # Without TLS a connection costs next to nothing, and a kept one may be closed just as it is reused.
                limits=httpx.Limits(max_keepalive_connections=2 if secure else 0),
            )
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            message = f"Cannot connect to {self.url}: the system's proxy or certificate settings cannot be used."
            raise VoiceError(message, "server_unreachable") from error


def transport_failure(url: str, error: httpx.HTTPError) -> VoiceError:
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        if "CERTIFICATE" in str(error):
            return VoiceError(f"The certificate of the voice server at {url} is not trusted.", "server_unreachable")
        return VoiceError(f"Cannot reach the voice server at {url}. Is it running?", "server_unreachable")
    return VoiceError(f"The voice server at {url} broke off its answer. Its log should say why.", "server_aborted")


def stalled(url: str) -> VoiceError:
    return VoiceError(f"The voice server at {url} is not answering in time. It is stuck or busy.", "server_stalled")


async def read_json(response: httpx.Response) -> dict[str, Any]:
    """The body's JSON object. Anything else, such as a plain-text 500, comes back under "message"."""
    body = b""
    async for data in response.aiter_bytes():
        body += data
        if len(body) > _MAX_JSON_BYTES:
            break
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        parsed = None
    return parsed if isinstance(parsed, dict) else {"message": brief(body[:1000].decode(errors="replace"), 1000)}
