"""How the server is doing: its start, its figures for Prometheus, and the last prompt."""

import asyncio
from contextlib import suppress
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import Field

from tts.errors import VoiceError
from voice_agent.errors import VoiceAgentError
from voice_agent.model_store.job import Stage
from voice_agent.schema import ApiModel, absent_if_none
from voice_agent.server.context import TheApp, TheConnections, TheUser
from voice_agent.telemetry import Outcome, Source
from voice_agent.transport.limits import redacted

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
    """Anyone may ask."""
    startup: Startup = request.app.state.startup
    startup.asked.set()
    response.status_code = 200 if app.ready and not startup.failure else 503
    if error := startup.failure:
        detail = redacted(error.code, str(error)) if request.app.state.locked else str(error)
        return Health(status="failed", code=error.code, detail=detail, progress=[])
    progress = [ModelProgress.model_validate(each) for each in app.progress.values()]
    if app.ready:
        return Health(status="ready", progress=progress)
    detail = "Fetching the models." if progress else "Loading the models."
    return Health(status="starting", detail=detail, progress=progress)


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(app: TheApp, connections: TheConnections) -> PlainTextResponse:
    text = await app.telemetry.metrics.exposition(len(connections.calls()))
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")


class TurnTokens(ApiModel):
    prompt: int
    reply: int
    estimated: bool = Field(description="The model's server did not count them.")
    requests: int


class TurnMemories(ApiModel):
    count: int = Field(description="How many the prompt held.")
    matched: int = Field(description="How many of those the user's words brought up.")
    ids: list[str]


class TurnRecord(ApiModel):
    """A line of the turn log, without its text."""

    version: int
    time: str
    user: str
    persona: str
    source: Source
    outcome: Outcome
    failures: list[str] = Field(description="Error codes.")
    message_id: str | None = Field(description="Null if the persona spoke unasked.")
    answer_id: str | None = Field(description="Null if nothing of the answer was heard.")
    stages_ms: dict[str, float]
    model: str | None
    tokens: TurnTokens
    memories: TurnMemories
    skill: str | None
    voices: list[str]


class Inspection(ApiModel):
    record: TurnRecord | None = Field(description="Null if there is no prompt to show.")
    requests: list[dict[str, Any]] = Field(description="The body of each request to the model, as it was sent.")


@router.get("/api/inspector")
async def last_prompt(app: TheApp, user: TheUser) -> Inspection:
    if last := app.telemetry.last_prompt(user):
        # A command beside the server may have forgotten some of it, and tells nobody.
        left = await app.memory.get(user, last.record["persona"], list(last.drew_on))
        if len(left) == len(last.drew_on):
            return Inspection.model_validate(last)
    return Inspection(record=None, requests=[])
