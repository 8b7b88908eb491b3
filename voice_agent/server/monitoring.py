"""How the server is doing: its start, its figures for Prometheus, and the last prompt."""

import asyncio
import time
from contextlib import suppress
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import Field
from sqlalchemy import Connection

from tts.errors import VoiceError
from voice_agent.errors import VoiceAgentError
from voice_agent.model_store.job import Stage
from voice_agent.schema import ApiModel, absent_if_none
from voice_agent.server.access import from_own_account
from voice_agent.server.context import TheApp, TheConnections, TheUser
from voice_agent.storage.database import Database
from voice_agent.telemetry import Outcome, Source
from voice_agent.transport.limits import redacted

router = APIRouter()
# A page asks twice a second, or once in a background tab.
_LAST_ANSWER_S = 1.5
# Anyone may ask for /healthz, so a trial write is made at most this often.
TRIAL_WRITE_S = 1.0
_TRIAL_WAIT_S = 2


class WriteCheck:
    """Whether the database takes writes. One that is full, read-only or locked still answers reads."""

    def __init__(self) -> None:
        self._failure: VoiceAgentError | None = None
        self._trial: asyncio.Task[None] | None = None
        self._began = 0.0

    async def failure(self, database: Database) -> VoiceAgentError | None:
        """While a trial is still waiting its turn, the one before it counts."""
        if self._trial is None or (self._trial.done() and time.monotonic() - self._began >= TRIAL_WRITE_S):
            self._trial, self._began = asyncio.create_task(self._try(database)), time.monotonic()
        await asyncio.wait([self._trial], timeout=_TRIAL_WAIT_S)
        return self._failure

    async def _try(self, database: Database) -> None:
        def write(connection: Connection) -> None:
            # There and back, since SQLite does not write a row that stays the same.
            for value in ("'?' || version_num", "substr(version_num, 2)"):
                connection.exec_driver_sql(f"UPDATE alembic_version SET version_num = {value}")

        try:
            await database.write(write, user="\x01health")  # no user's name, so it waits for none
            self._failure = None
        except VoiceAgentError as error:
            self._failure = error


class Startup:
    def __init__(self) -> None:
        self.failure: VoiceAgentError | VoiceError | None = None
        self.asked = asyncio.Event()
        self.writes = WriteCheck()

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


@router.get("/healthz", responses={503: {"model": Health, "description": "It is starting, or cannot work."}})
async def health(app: TheApp, request: Request, response: Response) -> Health:
    """Anyone may ask."""
    startup: Startup = request.app.state.startup
    startup.asked.set()
    error = startup.failure or (await startup.writes.failure(app.database) if app.ready else None)
    response.status_code = 200 if app.ready and not error else 503
    if error:
        owner = not request.app.state.locked and await from_own_account(request)
        detail = str(error) if owner else redacted(error.code, str(error))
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
