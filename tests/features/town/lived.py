"""Towns that have been lived in."""

from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from tests.wiring import open_app
from voice_agent.app import App
from voice_agent.bundled import bundled
from voice_agent.features.town import living, record
from voice_agent.features.town.feature import town_of
from voice_agent.features.town.file import BUNDLED, parse
from voice_agent.features.town.simulation import START, TICKS_A_DAY
from voice_agent.features.town.world import world_of
from voice_agent.persona.library import PersonaLibrary

WEDNESDAY = datetime(2026, 3, 11, 19, 0, tzinfo=UTC)
LIBRARY = PersonaLibrary(bundled("personas"))


def make_world(*newcomers):
    layout = parse(BUNDLED.read_text(encoding="utf-8"), BUNDLED)
    return world_of(layout, [*map(LIBRARY.get, layout.residents), *newcomers])


def ticks(world, days, seed=1):
    """Each moment of life without the ledger. Its state moves on with the next."""
    state = record.found(seed, START)
    for _ in range(round(days * TICKS_A_DAY)):
        yield living.step(world, state)


@asynccontextmanager
async def town_app(data_dir, now, **flags):
    """Its clock stands at `app.wall`, which a test may move."""
    with patch.object(App, "now", lambda self: self.wall), patch("random.getrandbits", lambda _: 1):
        async with open_app(data_dir, **{"embeddings": "off", "timezone": "UTC"} | flags) as app:
            app.wall = now
            yield app


async def wait(app, **span):
    app.wall += timedelta(**span)
    await town_of(app).catch_up()


async def state_of(app):
    return await town_of(app).read(record.load)


async def everything(app):
    return await town_of(app).read(lambda db: record.between(db, START, START + timedelta(days=9999), limit=10**6))
