"""A persona's scene and mood."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, ConfigDict, Field

from voice_agent.persona.life.scene_store import SceneStore
from voice_agent.persona.life.status import SceneStatus, Status
from voice_agent.schema import ApiModel, IsoSeconds
from voice_agent.server.context import TheApp, TheUser, for_members
from voice_agent.settings import Name, Text
from voice_agent.storage.life import MAX_CHANGES, Cause

router = APIRouter()


async def _scenes(id: str, app: TheApp) -> SceneStore:
    return app.life.stage(app.personas.get(id))


TheScenes = Annotated[SceneStore, Depends(_scenes)]


class SceneMove(BaseModel):
    state: Name
    cause: Literal["page", "api"] = "api"


class NewEvent(BaseModel):
    # A misspelt `time` or `minutes` would otherwise start the event now, or leave it without an end.
    model_config = ConfigDict(extra="forbid")

    state: Name
    time: datetime | None = None
    minutes: Annotated[float, Field(strict=True)] | None = None
    note: Text = ""


class SceneLogEntry(ApiModel):
    time: IsoSeconds
    previous: str = Field(description="The state before.")
    state: str
    cause: Cause
    note: str


class QueuedSceneEvent(ApiModel):
    id: str
    state: str
    time: IsoSeconds = Field(description="When it begins.")
    until: IsoSeconds | None = Field(description="When it ends, if it has an end.")
    note: str


@router.get("/personas/{id}/status")
@for_members
async def status(id: str, app: TheApp, user: TheUser) -> Status:
    return await app.life.status(user, app.personas.get(id))


@router.get("/personas/{id}/scene")
@for_members
async def scene(scenes: TheScenes) -> SceneStatus:
    return await scenes.scene()


@router.put("/personas/{id}/scene")
async def move_scene(body: SceneMove, scenes: TheScenes) -> SceneStatus:
    return await scenes.move(body.state, body.cause)


@router.get("/personas/{id}/scene/changes")
@for_members
async def scene_changes(
    scenes: TheScenes, limit: Annotated[int, Query(ge=1, le=MAX_CHANGES)] = 50
) -> list[SceneLogEntry]:
    return [SceneLogEntry.model_validate(change) for change in await scenes.changes(limit)]


@router.get("/personas/{id}/scene/events")
async def scene_events(scenes: TheScenes) -> list[QueuedSceneEvent]:
    return [QueuedSceneEvent.model_validate(event) for event in await scenes.events()]


@router.post("/personas/{id}/scene/events", status_code=201)
async def queue_scene_event(body: NewEvent, scenes: TheScenes) -> QueuedSceneEvent:
    return QueuedSceneEvent.model_validate(await scenes.queue(body.state, body.time, body.minutes, body.note))


@router.delete("/personas/{id}/scene/events/{event_id}", status_code=204)
async def cancel_scene_event(event_id: Name, scenes: TheScenes) -> None:
    await scenes.cancel(event_id)
