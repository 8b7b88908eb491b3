"""Whether memory's background work keeps up, and what it costs.

    uv run python -m benchmarks.memory_upkeep [starving] [idle] [topic]

starving  One user chats every ten seconds. It gives the wait for another user's summary, and for the first user's.
idle      The share of a core that memory and the learner take with 1 user and with 2,000, each of whom has a past.
topic     The CPU time to find all that a request to forget covers: 1,400 mentions among 100,000 messages.
"""

import asyncio
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from sqlalchemy import insert

from benchmarks.memory_speed import random, sentence
from tests.fakes.llm_server import FakeLlm
from tests.talk import chat, have_said, notes
from tests.wiring import open_app
from voice_agent.memory.learning import targets
from voice_agent.storage import memory_writer
from voice_agent.storage.tables import messages

CHAT_EVERY_S, GIVE_UP_S, IDLE_S = 10, 300, 30
MESSAGES, MENTIONS, USERS = 100_000, 1400, 2000


def message(user, number, text, when):
    role = ("user", "assistant")[number % 2]
    row = {"id": f"m{number}", "user_id": user, "persona_id": "wren", "conversation_id": "c", "role": role}
    return row | {"speaker": role, "time": when.isoformat(), "text": text, "heard": len(text)}


async def starving(app):
    await have_said(await app.conversation("quiet"), *(f"Cello lesson {number} went well." for number in range(5)))
    busy, began, waits = await app.conversation("busy"), time.monotonic(), {}
    app.learner.start()
    while len(waits) < 2 and (waited := time.monotonic() - began) < GIVE_UP_S:
        await chat(busy, f"The kiln reached {900 + round(waited)} degrees.")
        waits = {user: f"{waited:.0f} s" for user in ("quiet", "busy") if await notes(app, "summary", user)} | waits
        await asyncio.sleep(CHAT_EVERY_S)
    print("first summary after", waits or f"none in {GIVE_UP_S} s")


async def idle(app):
    def add_users(db, numbers):
        when = app.now() - timedelta(days=3)
        for user in (f"user{number}" for number in numbers):
            seq = db.scalar(insert(messages).returning(messages.c.seq), message(user, 0, "I keep bees.", when))
            rows = [memory_writer.row("m0", "message", when, message_seq=seq, digest="done")]
            rows += [memory_writer.row(kind, kind, when, text="Bees.") for kind in ("fact", "summary", "diary")]
            memory_writer.add(db, memory_writer.claim(db, user, "wren"), [(row, "Bees.") for row in rows])

    app.memory.idle.seconds = 0
    await app.start_learning()
    for numbers in (range(1), range(1, USERS)):
        await app.database.write(lambda db, numbers=numbers: add_users(db, numbers))
        for number in numbers[:40]:
            await app.memory.search(f"user{number}", "wren", "bees")
        await asyncio.sleep(2)
        used = time.process_time()
        await asyncio.sleep(IDLE_S)
        print(f"idle with {numbers.stop:,} users: {(time.process_time() - used) / IDLE_S:.2%} of a core")


async def topic(app):
    mentions = set((2 * random.choice(MESSAGES // 2, MENTIONS, replace=False)).tolist())
    texts = (sentence(random.integers(5, 46)) + " in Lisbon" * (number in mentions) for number in range(MESSAGES))
    rows = [message("local", number, text, app.now()) for number, text in enumerate(texts)]
    await app.database.write(lambda db: db.execute(insert(messages), rows))
    used = time.process_time()
    found = targets.about("Lisbon", await app.memory.transcript("local", "wren"), [])
    print(f"{len(found.said):,} mentions and {len(found.replies):,} replies: {time.process_time() - used:.2f} CPU-s")


async def main():
    measures = {measure.__name__: measure for measure in (starving, idle, topic)}
    for name in sys.argv[1:] or measures:
        with tempfile.TemporaryDirectory() as folder:
            async with FakeLlm() as llm, open_app(Path(folder), llm_url=llm.url, embeddings="off") as app:
                await measures[name](app)


if __name__ == "__main__":
    asyncio.run(main())
