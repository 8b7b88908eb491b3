"""Who gets in, and with how much.

Any web page can send requests to a server on loopback. A foreign Origin gives away a direct attempt, and a foreign
Host one by DNS rebinding. Off loopback the Host can be anything, and the token is the lock.
"""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tts.files import MAX_CLIP_BYTES
from voice_agent.memory.records import MAX_IMPORT_BYTES
from voice_agent.persona.cards import MAX_CARD_BYTES
from voice_agent.persona.file import MAX_FILE_BYTES
from voice_agent.server.context import Caller

MAX_BODY_BYTES = 1_000_000
# By the start of the path; the first that fits. JSON spells out the defaults that a persona's file leaves out.
_UPLOAD_LIMITS = {
    "/api/personas/import": MAX_CARD_BYTES,
    "/api/personas": 2 * MAX_FILE_BYTES,
    "/api/voices/clips": MAX_CLIP_BYTES,
    "/api/memory/import": MAX_IMPORT_BYTES,
}
COOKIE = "voice_agent_token"
_YEAR_S = 365 * 24 * 3600
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob: data:; base-uri 'none'; "
        b"form-action 'self'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),
]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Access:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        scope["caller"] = Caller()
        request, received = Request(scope), 0
        limit = next((size for path, size in _UPLOAD_LIMITS.items() if scope["path"].startswith(path)), MAX_BODY_BYTES)

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if max(received, int(request.headers.get("content-length", 0))) > limit:
                raise HTTPException(413, f"This request's body is limited to {limit / 1e6:.0f} MB.")
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), *_HEADERS]
            await send(message)

        await (self._intercept(request) or self._app)(scope, receive_within_limit, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        if not self._token and ("@" in host or not is_loopback(name)):
            return _refusal(403, "This server answers only to localhost and loopback addresses.")
        path = request.scope["path"]
        # A browser names no Origin on a plain GET, such as an image's, but it does say that the site is another.
        embedded = request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
        if embedded or (origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")):
            return _refusal(403, "Requests from other sites are refused.")
        if not self._token or path == "/healthz" or path.startswith("/static/"):
            return None
        if path == "/" and self._matches(request.query_params.get("token")):
            response = RedirectResponse("/", 303)
            response.set_cookie(COOKIE, self._token, max_age=_YEAR_S, httponly=True, samesite="lax")
            return response
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if self._matches(bearer if scheme.lower() == "bearer" else request.cookies.get(COOKIE)):
            return None
        return _refusal(401, "This server needs its token. Open the link that it printed, or send a Bearer token.")

    def _matches(self, offered: str | None) -> bool:
        return bool(offered and self._token and secrets.compare_digest(offered.encode(), self._token.encode()))


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
