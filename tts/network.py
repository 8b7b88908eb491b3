"""Connections to speech servers, and what to say when those fail."""

import asyncio
import json
import re
import ssl
from typing import Any

import httpx

from tts.address import parse_address
from tts.errors import VoiceError, brief

_CONNECT_SECONDS = 3.0
_MAX_JSON_BYTES = 1_000_000


def base_url(text: str, route: str, bare: str = "") -> str:
    """A voice's address in one spelling. See `Address.base`."""
    try:
        return parse_address(text, public_scheme="http").base(route, bare)
    except ValueError:
        # The address is not quoted, as it may hold a password.
        message = "The server's address must look like http://127.0.0.1:9880, with no password or query."
        raise VoiceError(message, "bad_url") from None


def server_key(url: str) -> str:
    """The same for two spellings of one server, which must share one queue."""
    return re.sub(r"(?<=//)(localhost|0\.0\.0\.0|\[::1\])(?=[:/]|$)", "127.0.0.1", url)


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
                trust_env=not parse_address(self.url).local,
                verify=httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
                # Without TLS a connection costs next to nothing, and a kept one may be closed just as it is reused.
                limits=httpx.Limits(max_keepalive_connections=2 if secure else 0),
            )
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            raise bad_system_settings(self.url) from error


def bad_system_settings(url: str) -> VoiceError:
    message = f"Cannot connect to {url}: the system's proxy or certificate settings cannot be used."
    return VoiceError(message, "server_unreachable")


def transport_failure(url: str, error: httpx.HTTPError) -> VoiceError:
    connected = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
    return broke_off(url) if connected else unreachable(url, error)


def unreachable(url: str, cause: BaseException) -> VoiceError:
    if "CERTIFICATE" in str(cause):
        return VoiceError(f"The certificate of the voice server at {url} is not trusted.", "server_unreachable")
    return VoiceError(f"Cannot reach the voice server at {url}. Is it running?", "server_unreachable")


def broke_off(url: str) -> VoiceError:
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
