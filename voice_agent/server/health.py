"""How the start is going. Anyone may ask."""

import asyncio
from contextlib import suppress
from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field

from tts.errors import VoiceError
from voice_agent.errors import VoiceAgentError
from voice_agent.model_store.job import Stage
from voice_agent.schema import ApiModel, absent_if_none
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


class ModelProgress(ApiModel):
    name: str
    stage: Stage
    done: int = Field(description="Of a download, the bytes of all the model's files so far.")
    total: int | None = Field(description="A conversion has none.")
    finished: bool


class Health(ApiModel):
    status: Literal["ready", "starting", "failed"]
    code: str | None = absent_if_none("If it has failed.")
    detail: str | None = absent_if_none("Unless it is ready.")
    progress: list[ModelProgress] = Field(description="The models that are being fetched.")


@router.get("/healthz", responses={503: {"model": Health, "description": "It is starting, or has failed to."}})
async def health(app: TheApp, request: Request, response: Response) -> Health:
    startup: Startup = request.app.state.startup
    startup.asked.set()
    response.status_code = 200 if app.ready and not startup.failure else 503
    if error := startup.failure:
        detail = discreet(error.code, str(error)) if request.app.state.locked else str(error)
        return Health(status="failed", code=error.code, detail=detail, progress=[])
    progress = [ModelProgress.model_validate(each) for each in app.progress.values()]
    if app.ready:
        return Health(status="ready", progress=progress)
    detail = "Fetching the models." if progress else "Loading the models."
    return Health(status="starting", detail=detail, progress=progress)
