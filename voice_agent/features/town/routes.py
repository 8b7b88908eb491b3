"""The town, for watching. Its settings are changed through /api/settings."""

from datetime import date
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import Response

from voice_agent.features.town import record, story
from voice_agent.features.town import store as store
from voice_agent.features.town.feature import town_of
from voice_agent.features.town.model_queue import may_ask, may_cost
from voice_agent.features.town.schemas import TownRecord, TownSnapshot, TownStory
from voice_agent.features.town.snapshot import TownView
from voice_agent.features.town.town import Town
from voice_agent.features.town.world import checksum
from voice_agent.server.context import TheApp, TheCaller, for_members

router = APIRouter()
Language = Literal["en", "zh"] | None
_SETTINGS = {"town", "town_clock", "town_model", "town_calls_per_hour", "town_sharing"}


@router.get("/town", response_model=TownSnapshot, responses={204: {"description": "Nothing has changed."}})
@for_members
async def town_snapshot(
    app: TheApp, caller: TheCaller, language: Language = None, since: Annotated[str, Query(max_length=40)] = ""
) -> dict[str, Any] | Response:
    """With the last answer's `revision` as `since`, it is 204 until something has changed."""
    town, settings = town_of(app), app.settings
    world = await town.read_world()
    view = TownView(world, language or town.language)
    fixed = view.map() | {
        "settings": settings.model_dump(include=_SETTINGS),
        "speed": town.speed,
        "model": _model(town),
        "problem": town.notice if caller.is_owner else None,
    }
    cast = [(member.id, member.name) for member in world.members.values()]
    revision = f"{checksum(repr((fixed, cast, await town.read(store.state_time)))):08x}"
    if since == revision:
        return Response(status_code=204)
    return {"revision": revision} | fixed | await town.read(lambda db: view.life(db, record.load(db)))


@router.get("/town/record", response_model=TownRecord)
@for_members
async def town_record(
    app: TheApp,
    language: Language = None,
    after: Annotated[int | None, Query(ge=0, le=2**62)] = None,
    least: Annotated[float, Query(ge=0, le=1)] = 0,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> dict[str, Any]:
    town = town_of(app)
    view = TownView(await town.read_world(), language or town.language)
    rows = await town.read(lambda db: store.entries(db, limit, after=after, least=least))
    return {"entries": [{"id": row.seq} | view.entry(record.entry_of(row)) for row in rows]}


@router.get("/town/story", response_model=TownStory)
@for_members
async def town_story(
    app: TheApp,
    language: Language = None,
    days: Annotated[int, Query(ge=1, le=story.MAX_DAYS)] = 3,
    until: date | None = None,
) -> dict[str, Any]:
    town = town_of(app)
    world = await town.read_world()
    return (await town.read(lambda db: story.write(db, world, days, until, language or town.language))).json()


def _model(town: Town) -> dict[str, Any]:
    settings, model_queue = town.settings(), town.model_queue
    off = settings.town_model == "off" or not settings.town_calls_per_hour
    state = "off" if off else "needs_consent" if not may_ask(settings) else "resting" if model_queue.resting else "on"
    return {"state": state, "may_cost": may_cost(settings), "calls_this_hour": model_queue.calls_this_hour}
