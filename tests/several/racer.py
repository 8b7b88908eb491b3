"""Processes that all do the same things to one database at once: `python -m tests.several.racer URL`."""

import asyncio
import json
import multiprocessing
import sys
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from voice_agent.features.economy import Refused, shop
from voice_agent.features.reminders import store
from voice_agent.persona.model import Persona
from voice_agent.storage.database import Database
from voice_agent.storage.messages import Message, MessageLog

RACERS, ROUNDS = 3, 10
NOW = datetime(2026, 1, 6, 12, tzinfo=UTC)
KEEPER = Persona(id="keeper", name="Keeper", goods=[{"name": "Bread", "price": 1, "stock": 99}])
REMINDERS = [store.Reminder(str(number), "reminder", "tea", "en", NOW, NOW) for number in range(ROUNDS)]


async def race(url, name, together):
    database, claimed = Database(Path("unused.db"), url), []
    await database.open()
    together.wait()
    has_town = await database.lock("town").take()
    for reminder in REMINDERS:
        together.wait()
        if await database.write(partial(store.claim, user="ada", reminder=reminder, token=name, now=NOW)):
            claimed.append(reminder.id)
        together.wait()
        with suppress(Refused):
            await database.write(lambda db, key=reminder.id: shop.purchase(db, "ada", KEEPER, {"bread": 1}, NOW, key))
        for user in ("ada", name):
            await MessageLog(database, user, "wren").save(Message(name + reminder.id, "c", "user", "A", NOW, "hi", 2))
    together.wait()
    await database.close()
    print(json.dumps({"claimed": claimed, "has_town": has_town}) + "\n", end="", flush=True)


if __name__ == "__main__":
    forking = multiprocessing.get_context("fork")
    barrier = forking.Barrier(RACERS, timeout=60)
    for number in range(RACERS):
        forking.Process(target=lambda name=f"racer {number} ": asyncio.run(race(sys.argv[1], name, barrier))).start()
