"""How the start is going. Anyone may ask."""

import asyncio
from contextlib import suppress
from dataclasses import asdict

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from tts.errors import VoiceError
from voice_agent.errors import VoiceAgentError
from voice_agent.server.context import TheApp
from voice_agent.transport.limits import discreet

router = APIRouter()
# A page asks twice a second, or once in a background tab.
_LAST_ANSWER_S = 1.5


class Startup:
    def __init__(self) -> None:
        self.failure: VoiceAgentError | VoiceError | None = None
        self.asked = asyncio.Event()

    async def fail(self, error: Exception) -> None:
        """The server is about to exit. If a page has been watching, wait for it to read why."""
        if isinstance(error, VoiceAgentError | VoiceError) and self.asked.is_set():
            self.failure = error
            self.asked.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.asked.wait(), _LAST_ANSWER_S)


@router.get("/healthz")
async def health(app: TheApp, request: Request) -> JSONResponse:
    startup: Startup = request.app.state.startup
    startup.asked.set()
    if error := startup.failure:
        detail = discreet(error.code, str(error)) if request.app.state.locked else str(error)
        return JSONResponse({"status": "failed", "code": error.code, "detail": detail, "progress": []}, 503)
    progress = [asdict(each) for each in app.progress.values()]
    if app.ready:
        return JSONResponse({"status": "ready", "progress": progress})
    detail = "Fetching the models." if progress else "Loading the models."
    return JSONResponse({"status": "starting", "detail": detail, "progress": progress}, 503)
