"""A persona's scene and mood."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, ConfigDict, Field

from voice_agent.persona.life import status_json
from voice_agent.persona.life.scene_store import SceneStore
from voice_agent.persona.life.status import json_fields
from voice_agent.server.context import TheApp, TheUser, for_members
from voice_agent.settings import Name, Text
from voice_agent.storage.life import MAX_CHANGES

router = APIRouter()


async def _stage(id: str, app: TheApp) -> SceneStore:
    return app.life.stage(app.personas.get(id))


TheStage = Annotated[SceneStore, Depends(_stage)]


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


@router.get("/personas/{id}/status")
@for_members
async def status(id: str, app: TheApp, user: TheUser) -> dict[str, Any]:
    return status_json(await app.life.status(user, app.personas.get(id)))


@router.get("/personas/{id}/scene")
@for_members
async def scene(stage: TheStage) -> dict[str, Any]:
    return asdict(await stage.scene(), dict_factory=json_fields)


@router.put("/personas/{id}/scene")
async def move_scene(body: SceneMove, stage: TheStage) -> dict[str, Any]:
    return asdict(await stage.move(body.state, body.cause), dict_factory=json_fields)


@router.get("/personas/{id}/scene/changes")
@for_members
async def scene_changes(
    stage: TheStage, limit: Annotated[int, Query(ge=1, le=MAX_CHANGES)] = 50
) -> list[dict[str, Any]]:
    return [asdict(change, dict_factory=json_fields) for change in await stage.changes(limit)]


@router.get("/personas/{id}/scene/events")
async def scene_events(stage: TheStage) -> list[dict[str, Any]]:
    return [asdict(event, dict_factory=json_fields) for event in await stage.events()]


@router.post("/personas/{id}/scene/events", status_code=201)
async def queue_scene_event(body: NewEvent, stage: TheStage) -> dict[str, Any]:
    return asdict(await stage.queue(body.state, body.time, body.minutes, body.note), dict_factory=json_fields)


@router.delete("/personas/{id}/scene/events/{event_id}", status_code=204)
async def cancel_scene_event(event_id: Name, stage: TheStage) -> None:
    await stage.cancel(event_id)
