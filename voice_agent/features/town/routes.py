"""The town, for watching. Its settings are changed through /api/settings."""

from datetime import date
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse, Response

from voice_agent.features.town import record, story
from voice_agent.features.town import store as store
from voice_agent.features.town.feature import town_of
from voice_agent.features.town.model_queue import may_ask, may_cost
from voice_agent.features.town.snapshot import TownView
from voice_agent.features.town.town import FAST, Town
from voice_agent.features.town.world import checksum
from voice_agent.server.context import TheApp, TheCaller, for_members

router = APIRouter()
Language = Literal["en", "zh"] | None
_SETTINGS = {"town", "town_clock", "town_model", "town_calls_per_hour", "town_sharing"}


@router.get("/town")
@for_members
async def snapshot(
    app: TheApp, caller: TheCaller, language: Language = None, since: Annotated[str, Query(max_length=40)] = ""
) -> Response:
    """With the last answer's `revision` as `since`, it is 204 until something has changed."""
    town, settings = town_of(app), app.settings
    world = await town.read_world()
    view = TownView(world, language or town.language)
    fixed = view.map() | {
        "settings": settings.model_dump(include=_SETTINGS),
        "speed": FAST if settings.town_clock == "fast" else 1,
        "model": _model(town),
        "problem": town.notice if caller.is_owner else None,
    }
    cast = [(member.id, member.name) for member in world.members.values()]
    revision = f"{checksum(repr((fixed, cast, await town.read(store.state_time)))):08x}"
    if since == revision:
        return Response(status_code=204)
    return JSONResponse({"revision": revision} | fixed | await town.read(lambda db: view.life(db, record.load(db))))


@router.get("/town/record")
@for_members
async def entries(
    app: TheApp,
    language: Language = None,
    after: Annotated[int | None, Query(ge=0, le=2**62)] = None,
    least: Annotated[float, Query(ge=0, le=1)] = 0,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> dict[str, Any]:
    view = TownView(await town_of(app).read_world(), language or town_of(app).language)
    rows = await town_of(app).read(lambda db: store.entries(db, limit, after=after, least=least))
    return {"entries": [{"id": row.seq} | view.entry(record.entry_of(row)) for row in rows]}


@router.get("/town/story")
@for_members
async def tale(
    app: TheApp,
    language: Language = None,
    days: Annotated[int, Query(ge=1, le=story.MAX_DAYS)] = 3,
    until: date | None = None,
) -> dict[str, Any]:
    town, world = town_of(app), await town_of(app).read_world()
    return (await town.read(lambda db: story.write(db, world, days, until, language or town.language))).json()


def _model(town: Town) -> dict[str, Any]:
    settings, model_queue = town.settings(), town.model_queue
    off = settings.town_model == "off" or not settings.town_calls_per_hour
    state = "off" if off else "needs_consent" if not may_ask(settings) else "resting" if model_queue.resting else "on"
    return {"state": state, "may_cost": may_cost(settings), "calls_this_hour": model_queue.calls_this_hour}
