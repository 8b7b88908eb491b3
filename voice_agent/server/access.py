"""Who gets in, and with how much.

Any web page can send requests to a server on loopback. A foreign Origin gives away a direct attempt, and a foreign
Host one by DNS rebinding. Off loopback the Host can be anything, and the token is the lock.
On loopback with no token, the lock is the account that the connection comes from.
"""

import html
import math
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from string import Template
from urllib.parse import urlencode, urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tts.voice import MAX_CLIP_BYTES, MAX_PACK_BYTES
from voice_agent.app import App
from voice_agent.bundled import bundled
from voice_agent.errors import VoiceAgentError
from voice_agent.memory.records import MAX_IMPORT_BYTES
from voice_agent.persona.cards import MAX_CARD_BYTES
from voice_agent.persona.file import MAX_FILE_BYTES
from voice_agent.server.accounts import SocketPeer
from voice_agent.server.addresses import is_loopback
from voice_agent.server.context import OWNER_ONLY, Caller
from voice_agent.storage.members import TOKEN_PREFIX, Member
from voice_agent.transport.limits import TokenBucket, member_rate_limit, redacted

MAX_BODY_BYTES = 1_000_000
# By the start of the path; the first that fits. JSON spells out the defaults that a persona's file leaves out.
_MEMBERS_UPLOADS = {"/api/memory/import": MAX_IMPORT_BYTES}
_UPLOADS = {
    "/api/personas/import": MAX_CARD_BYTES,
    "/api/personas/[^/]+/face$": MAX_CARD_BYTES,
    "/api/personas": 2 * MAX_FILE_BYTES,
    "/api/voices/clips": MAX_CLIP_BYTES,
    "/api/voices/packs": MAX_PACK_BYTES,
    **_MEMBERS_UPLOADS,
}
FAILED_LOGINS = 20  # from one address, and then one more every three seconds
_MOST_ADDRESSES = 4096
COOKIE = "voice_agent_token"
_YEAR_S = 365 * 24 * 3600
_PAGE = re.compile("/[a-z-]*")
_HOST = re.compile(r"(?:[\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?", re.ASCII)
_FORWARDED = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
_HEADERS = [
    (
        b"content-security-policy",
        # A 3D model's textures are fetched from blob: addresses.
        b"default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob: data:; connect-src 'self' blob:; "
        b"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_UNLESS_GIVEN = (b"cache-control", b"private, no-cache")


@dataclass
class LocalKeys:
    """How the owner gets in on this computer. Each connection's state holds them, beside its `SocketPeer`."""

    # Opens a server that has no token to the owner's other accounts.
    spare_token: str | None = field(default=None, repr=False)
    # Stands in for the token in the link that the browser is started with, since all accounts can read a command line.
    # It works once, and only from this account.
    launch_code: str | None = field(default=None, repr=False)


async def from_own_account(request: HTTPConnection) -> bool:
    """A proxy speaks for others, whoever runs it."""
    if any(name in request.headers for name in ("via", *_FORWARDED)):
        return False
    peer: SocketPeer | None = request.scope.get("state", {}).get("peer")
    return peer is None or await peer.is_own_account()  # a request with no connection was made in this process


class Access:
    """With `tls`, the same port speaks HTTPS too, and a browser that needs it is sent there."""

    def __init__(self, app: ASGIApp, token: str | None, tls: bool = False) -> None:
        self._app = app
        self._token = token
        self._tls = tls
        self._requests: dict[str, TokenBucket] = {}  # by member
        self._failures: dict[str, TokenBucket] = {}  # by address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request, received = HTTPConnection(scope), 0
        try:
            answer = (
                self._refuse_other_origins(request) or self._redirect_to_https(request) or await self._identify(request)
            )
        except VoiceAgentError as error:
            answer = _refusal(503, error.code, redacted(error.code, str(error)))
        uploads = _UPLOADS if isinstance(answer, Caller) and answer.is_owner else _MEMBERS_UPLOADS
        limit = next((size for path, size in uploads.items() if re.match(path, scope["path"])), MAX_BODY_BYTES)
        too_large = f"This request's body is limited to {limit / 1e6:.0f} MB."
        if isinstance(answer, Caller) and int(request.headers.get("content-length", 0)) > limit:
            answer = _refusal(413, "too_large", too_large)

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), *_HEADERS]
                if _UNLESS_GIVEN[0] not in dict(message["headers"]):
                    message["headers"].append(_UNLESS_GIVEN)
            await send(message)

        if isinstance(answer, Caller):
            scope["caller"] = answer
        await (self._app if isinstance(answer, Caller) else answer)(scope, receive_within_limit, send_with_headers)

    def _refuse_other_origins(self, request: HTTPConnection) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._token and ("@" in host or not is_loopback(_host_name(request))):
            return _refusal(403, "forbidden", "This server answers only to localhost and loopback addresses.")
        if not self._token and any(name in headers for name in _FORWARDED):
            return _refusal(403, "forbidden", "Behind a proxy, this server needs its `token` setting.")
        # A browser names no Origin on a plain GET, such as an image's, but it does say that the site is another.
        embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
        if embedded or (origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")):
            return _refusal(403, "forbidden", "Requests from other sites are refused.")
        if request.scope["type"] == "websocket" and not path.startswith("/api/"):
            return _refusal(404, "not_found", "There is no WebSocket here.")
        return None

    def _redirect_to_https(self, request: HTTPConnection) -> Response | None:
        """Only a browser that would be denied the microphone. Scripts, tunnels and proxies stay as they came."""
        if not self._tls or request.scope["scheme"] != "http" or not _is_page(request):
            return None
        # Browsers send Sec-Fetch headers only to an address that they take for secure.
        if is_loopback(_host_name(request)) or any(name in request.headers for name in ("sec-fetch-mode", *_FORWARDED)):
            return None
        host = request.headers.get("host", "")
        if not (named := _HOST.fullmatch(host)):
            return None
        return RedirectResponse(request.url.replace(scheme="https", netloc=host if named[1] else f"{host}:80"), 307)

    async def _identify(self, request: HTTPConnection) -> Caller | Response:
        path = request.scope["path"]
        if path == "/healthz" or path.startswith("/static/"):
            return Caller()  # these show nothing of anyone's, and a page loads a hundred of them
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        linked = request.query_params.get("token", "").strip() if _is_page(request) else ""
        sent = linked or (bearer.strip() if scheme.lower() == "bearer" else "")
        offered = sent or request.cookies.get(COOKIE, "")
        keys: LocalKeys = request.scope.get("state", {}).get("keys") or LocalKeys()
        if self._token and _same(linked, keys.launch_code) and await from_own_account(request):
            keys.launch_code, offered = None, self._token
        if _same(offered, self._token or keys.spare_token):
            return _sign_in(request, offered) if linked else Caller()
        needs_none = not self._token and await from_own_account(request)
        if needs_none and not offered.startswith(TOKEN_PREFIX):
            return Caller()
        app: App = request.app.state.app
        if (member := await app.members.find(offered)) is None:
            # Cookies are shared between ports, so this one may be another server's, and must not lock the owner out.
            # It goes only when a page is loaded, so that a revoked member's open page does not turn into the owner's.
            if needs_none and not sent and _is_page(request):
                return _forget_cookie(request)
            return self._unauthorized(request, failed=bool(offered))
        if wait := _bucket(self._requests, member.name, member_rate_limit).take():
            return _rate_limited("Too many requests.", wait)
        if not path.startswith("/api/") and not _is_page(request):
            return _refusal(403, "owner_only", OWNER_ONLY)
        if not linked:
            return Caller(member, _persona_of(member, app))
        held = request.cookies.get(COOKIE, "")
        other = await app.members.find(held)
        displaces = other.name != member.name if other else needs_none or _same(held, self._token or keys.spare_token)
        if displaces and _wants_html(request) and not _chose_to_switch(request):
            return _ask_to_switch(member, linked)
        return _sign_in(request, linked)

    def _unauthorized(self, request: HTTPConnection, failed: bool) -> Response:
        address = request.client.host if request.client else ""
        wait = _bucket(self._failures, address, lambda: TokenBucket(FAILED_LOGINS, 1 / 3)).take() if failed else 0
        detail = "This server needs a token. Open the link that you were given, or send it as a Bearer token."
        if not self._token:
            detail += " Only the account that runs it needs none. The owner's is in access.toml, in the data directory."
        refusal = _rate_limited("Too many wrong tokens.", wait) if wait else _refusal(401, "unauthorized", detail)
        if _wants_html(request):
            page = (bundled("web_client") / "locked.html").read_text(encoding="utf-8")
            page = page.replace("<body>", '<body class="refused">') if failed else page
            headers = {name: value for name, value in refusal.headers.items() if not name.startswith("content-")}
            return HTMLResponse(page, refusal.status_code, headers)
        return refusal


def _persona_of(member: Member, app: App) -> str | None:
    """If the owner has deleted it, the member gets the owner's."""
    try:
        return app.personas.get(member.persona_id).id if member.persona_id else None
    except VoiceAgentError:
        return None


def _same(offered: str, secret: str | None) -> bool:
    return secrets.compare_digest(offered.encode(), secret.encode()) if secret else False


def _host_name(request: HTTPConnection) -> str:
    try:
        return urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def _is_page(request: HTTPConnection) -> bool:
    return request.scope.get("method") == "GET" and bool(_PAGE.fullmatch(request.scope["path"]))


def _wants_html(request: HTTPConnection) -> bool:
    return _is_page(request) and "text/html" in request.headers.get("accept", "")


def _ask_to_switch(member: Member, token: str) -> Response:
    """An owner who tries out a member's link must not lose their own place unawares."""
    page = Template((bundled("web_client") / "switch.html").read_text(encoding="utf-8"))
    return HTMLResponse(page.substitute(member=html.escape(member.name), token=html.escape(token)))


def _chose_to_switch(request: HTTPConnection) -> bool:
    """On our own page: a link from elsewhere cannot answer for the user."""
    return "switch" in request.query_params and request.headers.get("sec-fetch-site", "same-origin") == "same-origin"


def _sign_in(request: HTTPConnection, token: str) -> Response:
    """Move the token from the address, where it would be seen and shared, to a cookie."""
    rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] not in ("token", "switch")])
    response = RedirectResponse(request.scope["path"] + (f"?{rest}" if rest else ""), 303)
    secure = request.scope["scheme"] == "https"
    response.set_cookie(COOKIE, token, max_age=_YEAR_S, secure=secure, httponly=True, samesite="lax")
    return response


def _forget_cookie(request: HTTPConnection) -> Response:
    response = RedirectResponse(str(request.url), 303)
    response.delete_cookie(COOKIE)
    return response


def _bucket(table: dict[str, TokenBucket], key: str, make: Callable[[], TokenBucket]) -> TokenBucket:
    if key not in table:
        if len(table) >= _MOST_ADDRESSES:
            del table[next(iter(table))]
        table[key] = make()
    return table[key]


def _rate_limited(cause: str, wait: float) -> Response:
    response = _refusal(429, "rate_limited", f"{cause} Try again in {math.ceil(wait)} s.")
    response.headers["Retry-After"] = str(math.ceil(wait))
    return response


def _refusal(status: int, code: str, detail: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": detail, "code": code}, status, headers)
