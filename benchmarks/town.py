"""What the town costs: model calls in a day, a call's gap with it on and off, and its upkeep over a year.

    uv run python -m benchmarks.town [calls] [gap] [upkeep]

For the gap, servers with the town off and on take turns. The town is on the fast clock, so that it ticks throughout.
"""

import argparse
import asyncio
import json
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from statistics import median

import httpx

from benchmarks.call import REPLIES, SAID, answered, paced, speak, trimmed
from tests.caller import Caller
from tests.fakes.llm_server import FakeLlm
from tests.features.town.lived import LIBRARY, WEDNESDAY, town_app
from tests.process import ServerProcess, command
from tests.speech import spoken
from tests.support import until
from tts.audio import RATE
from voice_agent.features.town.feature import TownFeature, town_of
from voice_agent.features.town.town import QUIET_S

QUESTIONS = (
    "I went for a long walk.",
    "How far away is the nearest star?",
    "What did you do today?",
    "What about the goat?",
)


def calls(folder):
    result = command(folder, "town", "simulate", "--days", 1, "--seed", 1, "--with-model", "--json")
    assert not result.returncode, result.stderr
    report = json.loads(result.stdout)
    naive = report["ticks"] * len(report["residents"])
    print(f"model calls in a day  {report['model_calls']}, {report['model_calls'] / naive:.3f} of {naive}")
    print(f"answers used          {report['model_answers_used']}")


async def gaps_with(town, clips, folder):
    async with FakeLlm([paced(reply) for reply in REPLIES]) as llm:
        server = ServerProcess(
            folder, "--llm-url", llm.url, "--llm-model", "fake", "--town", town, "--town-clock", "fast"
        )
        await asyncio.to_thread(server.start)
        gaps = []
        try:
            async with (
                httpx.AsyncClient(base_url=server.url, trust_env=False) as http,
                Caller(http, requestData={"resume": True}) as caller,
            ):
                for clip in clips:
                    await asyncio.sleep(QUIET_S + 1)
                    _, ended = await speak(caller, clip)
                    gaps.append(await answered(caller, ended) - ended)
                    await until(lambda: caller.received("state")[-1]["state"] == "idle")
        finally:
            await asyncio.to_thread(server.stop)
    return gaps


def gap(folder):
    clips, gaps = [trimmed(spoken(text, RATE)) for text in SAID], {"off": [], "on": []}
    for index, town in enumerate(("off", "on", "on", "off")):
        gaps[town] += asyncio.run(gaps_with(town, clips, folder / str(index)))
    off, on = median(gaps["off"]), median(gaps["on"])
    print(f"median gap            {on * 1000:.0f} ms, {on / off:.3f} of {off * 1000:.0f} ms with the town off")


async def timed(work):
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


async def live_a_year(folder):
    async with town_app(folder, WEDNESDAY) as app:
        await app.database.open()
        print(f"first start           {await timed(town_of(app).catch_up()):.2f} s")
        for day in range(4, 401, 4):
            app.wall += timedelta(days=4)
            await town_of(app).catch_up()
            if day in (32, 364, 400):
                print(f"database, day {day:3}     {app.database.path.stat().st_size / 1e6:.1f} MB")
        for text in QUESTIONS:
            times = [
                await timed(app.feature(TownFeature).reporter.inform("local", LIBRARY.get("wren"), text, 150))
                for _ in range(20)
            ]
            print(f"notes                 {median(times) * 1000:.1f} ms for {text!r}")
        app.wall += timedelta(days=180)
        print(f"half a year away      {await timed(town_of(app).catch_up()):.2f} s")


def main():
    parts = {"calls": calls, "gap": gap, "upkeep": lambda folder: asyncio.run(live_a_year(folder))}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="all of them by default")
    for name in parser.parse_args().parts or parts:
        if name not in parts:
            parser.error(f"there is no part named {name}")
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
