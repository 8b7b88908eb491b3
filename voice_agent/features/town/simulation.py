"""A throwaway town, run as fast as it will go."""

import asyncio
from collections import Counter
from collections.abc import Callable
from datetime import UTC, date, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Connection

from voice_agent.features import economy
from voice_agent.features.town import record, story
from voice_agent.features.town.model_queue import Ask, ModelQueue
from voice_agent.features.town.snapshot import TownView
from voice_agent.features.town.state import TICK, TownState
from voice_agent.features.town.tick import TickInput
from voice_agent.features.town.world import World, at_clock
from voice_agent.memory import MemoryConfig
from voice_agent.memory.learning import LearningMemory
from voice_agent.model_store import ModelStore
from voice_agent.settings import Settings
from voice_agent.storage.database import Database

START = at_clock(date(2025, 5, 5), "00:00")  # a Monday
TICKS_A_DAY = timedelta(days=1) // TICK


async def simulate(
    world: World,
    settings: Settings,
    days: int,
    seed: int,
    language: str = "en",
    ask: Ask | None = None,
    on_day: Callable[[int], None] = lambda _: None,
) -> dict[str, Any]:
    """The model's budget goes by the town's hours, and the town waits for each answer."""
    state, kinds, deeds = record.found(seed, START), Counter[str](), Counter[str]()
    with TemporaryDirectory(prefix="voice-agent-town-") as folder:
        database = Database(Path(folder) / "town.db")
        store = ModelStore(settings.models_dir)
        memory = LearningMemory(database, store, MemoryConfig("off"), lambda: state.time.replace(tzinfo=UTC))
        model_queue = ask and ModelQueue(ask, memory, lambda: settings, lambda: (state.time - START).total_seconds())
        try:
            await record.seed_memories(memory, world)
            for day in range(days):
                on_day(day + 1)
                while ticks := (START + timedelta(days=day + 1) - TICK - state.time) // TICK:
                    outside = TickInput(model_queue.answers if model_queue else {})
                    work = partial(record.live, world=world, state=state, ticks=ticks, outside=outside)
                    stretch = await database.write(partial(work, to_dilemma=bool(model_queue)))
                    kinds.update("conversation" if entry.lines else entry.kind for entry in stretch.entries)
                    deeds.update(deed.kind for deed in stretch.deeds)
                    if model_queue:
                        model_queue.answers = {}
                        model_queue.post(stretch.pending_choices, state.time)
                        while await model_queue.consult(world, state.time, language):
                            pass
            ending = await database.read(partial(_ending, world=world, state=state, days=days, language=language))
        finally:
            await asyncio.gather(memory.close(), database.close())
    return {
        "days": days,
        "seed": seed,
        "start": START.date().isoformat(),
        "ticks": days * TICKS_A_DAY,
        "conversations": kinds["conversation"],
        "events": kinds["event"],
        "meals": deeds["ate"],
        "trades": deeds["bought"] + deeds["sold"],
        "built": deeds["built"],
        "bounties_posted": deeds["posted"],
        "bounties_paid": deeds["delivered"],
        "model_calls": model_queue.calls if model_queue else 0,
        "model_answers_used": model_queue.used if model_queue else 0,
    } | ending


def _ending(connection: Connection, world: World, state: TownState, days: int, language: str) -> dict[str, Any]:
    shown = ("id", "name", "credits", "goods", "relationships")
    residents = TownView(world, language).life(connection, state)["residents"]
    return {
        "ledger_balanced": not economy.imbalance(connection),
        "residents": [{key: each[key] for key in shown} for each in residents],
        "story": story.write(connection, world, min(days, story.MAX_DAYS), None, language).json(),
    }
