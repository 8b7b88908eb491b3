"""The web application: its routes put together, and the shape of errors."""

from collections.abc import Mapping
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from tts.errors import VoiceError
from voice_agent import __version__, feature
from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.server import (
    call_control,
    calls,
    chat,
    faces,
    household,
    life,
    memory,
    monitoring,
    pages,
    personas,
    preferences,
    removed,
    settings,
    skills,
    voices,
)
from voice_agent.server.access import Access
from voice_agent.server.context import admit
from voice_agent.server.openapi import DocumentedApi
from voice_agent.server.relay import answer_other_servers
from voice_agent.tomlfile import plain_reason
from voice_agent.transport.connections import ConnectionManager

_UNDER_API = (
    call_control,
    calls,
    chat,
    faces,
    household,
    life,
    memory,
    personas,
    removed,
    preferences,
    settings,
    voices,
    skills,
)
# Any other code is an engine's failure, which is a 502.
_CODES = {
    400: "bad_request",
    403: "owner_only",
    404: "not_found unknown_voice",
    409: "conflict duplicate name_taken other_persona read_only",
    413: "too_large",
    422: "invalid bad_file model_unknown model_unsupported bad_voice bad_url no_voice text_too_long transcript_missing "
    "clip_silent clip_clipped clip_too_short audio_unreadable audio_empty audio_too_long",
    429: "backlog too_many_calls",
    503: "not_ready",
    507: "storage unwritable",
}
_STATUS = {code: status for status, codes in _CODES.items() for code in codes.split()}


def _whole_body(problem: Mapping[str, Any]) -> str:
    return f"{problem['msg']}." if problem["type"].startswith("union_tag") else "The body should be a JSON object."


def create_api(app: App, connections: ConnectionManager, token: str | None = None, tls: bool = False) -> FastAPI:
    api = DocumentedApi(
        title="voice-agent", version=__version__, docs_url=None, redoc_url=None, dependencies=[Depends(admit)]
    )
    api.state.app, api.state.connections = app, connections
    answer_other_servers(app, connections)
    api.state.locked = token is not None
    app.telemetry.token = token
    api.add_middleware(Access, token=token, tls=tls)
    api.state.startup = monitoring.Startup()
    for routes in (*feature.modules("routes").values(), *_UNDER_API):
        api.include_router(routes.router, prefix="/api")
    for routes in (monitoring, pages):
        api.include_router(routes.router)
    api.state.files = pages.Files()
    api.mount("/static", api.state.files)

    @api.exception_handler(VoiceAgentError)
    @api.exception_handler(VoiceError)
    async def explain(request: Request, error: VoiceAgentError | VoiceError) -> JSONResponse:
        detail = request.scope["caller"].worded(error.code, str(error))
        return JSONResponse({"detail": detail, "code": error.code}, _STATUS.get(error.code, 502))

    @api.exception_handler(RequestValidationError)
    async def explain_invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        """One sentence, without the input, which FastAPI would echo and which may be a key."""
        problem = error.errors()[0]
        field = ".".join(part for part in problem["loc"][1:] if isinstance(part, str))
        detail = f"{field}: {plain_reason(problem)}." if field else _whole_body(problem)
        return JSONResponse({"detail": detail, "code": "invalid"}, 422)

    return api
