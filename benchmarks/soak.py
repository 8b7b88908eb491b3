"""Whether a long call, or many dropped ones, leave memory, threads, tasks and sockets flat. Not for Windows.

uv run python -m benchmarks.soak call [--minutes 30]
uv run python -m benchmarks.soak drops [--calls 200]
"""

import argparse
import asyncio
import itertools
import os
import re
import signal
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from benchmarks.call import REPLIES, SAID, paced, trimmed
from tests.caller import Caller
from tests.fakes.llm_server import FakeLlm
from tests.light_caller import LightCaller, encoded
from tests.process import ServerProcess
from tests.speech import spoken
from tests.support import until
from tts.audio import RATE

TURN_S = 20
WAVE, AT_ONCE, NOTICE_S = 20, 2, 90
REPORTS = itertools.count()
# Python runs this as the server starts.
PROBE = """
import asyncio, os, signal
signal.signal(signal.SIGUSR1, lambda *_: os.write(1, b"[%d tasks]" % len(asyncio.all_tasks())))
"""


async def report(server, label):
    def tasks():
        return re.findall(r"\[(\d+) tasks\]", server.output)

    process, known = psutil.Process(server.process.pid), next(REPORTS)
    process.send_signal(signal.SIGUSR1)
    count = (await until(lambda: tasks()[known:]))[0]
    megabytes, sockets = process.memory_info().rss / 1e6, len(process.net_connections("all"))
    print(f"{label:22} {megabytes:5.0f} MB {process.num_threads():4} threads {count:>4} tasks {sockets:4} sockets")


async def long_call(server, http, clips, minutes):
    answered = turns = 0
    async with Caller(http, requestData={"resume": True}) as caller:
        began = time.monotonic()
        for minute in range(1, minutes + 1):
            for _ in range(60 // TURN_S):
                caller.frames.clear()
                caller.events.clear()
                caller.play(clips[turns % len(clips)])
                turns += 1
                await asyncio.sleep(began + turns * TURN_S - time.monotonic())
                if caller.audible_since():
                    answered += 1
                else:
                    print(f"no answer to turn {turns}: {caller.peer.connectionState}, {caller.events}")
            await report(server, f"minute {minute}")
            if caller.peer.connectionState != "connected":
                break
    print(f"{answered} of {turns} turns answered")


async def drop(http, number, clip):
    """In mid-reply, or in the middle of the caller's own speech. Odd ones say no goodbye."""
    async with LightCaller(http, f"caller {number % WAVE}") as caller:
        caller.send("send-text", {"content": "Hello there."})
        await caller.expect("bot-started-speaking")
        if number % 4 > 1:
            await caller.say(clip[:40])
        if number % 2:
            caller.vanish()


async def drops(server, http, clip, calls):
    """The users of a wave differ, so no call ends by being replaced: the server has to notice."""
    process = psutil.Process(server.process.pid)
    idle = len(process.net_connections("udp"))
    for first in range(0, calls, WAVE):
        numbers = range(first, min(first + WAVE, calls))
        for batch in range(0, len(numbers), AT_ONCE):
            await asyncio.gather(*(drop(http, number, clip) for number in numbers[batch : batch + AT_ONCE]))
        began = time.monotonic()
        while len(process.net_connections("udp")) > idle and time.monotonic() - began < NOTICE_S:  # noqa: ASYNC110
            await asyncio.sleep(1)
        await report(server, f"{numbers.stop} calls, {time.monotonic() - began:.0f} s later")


async def measure(arguments, folder, clips):
    (folder / "sitecustomize.py").write_text(PROBE)
    path = os.pathsep.join(filter(None, (str(folder), os.environ.get("PYTHONPATH"))))
    async with FakeLlm([paced(reply) for reply in REPLIES]) as llm:
        server = ServerProcess(folder / "data", "--llm-url", llm.url, "--llm-model", "fake", env={"PYTHONPATH": path})
        await asyncio.to_thread(server.start)
        try:
            async with httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=60) as http:
                await report(server, "before")
                if arguments.part == "call":
                    await long_call(server, http, clips, arguments.minutes)
                else:
                    await drops(server, http, encoded(clips[0]), arguments.calls)
                await asyncio.sleep(2)
                await report(server, "after")
        finally:
            await asyncio.to_thread(server.stop)
            print(re.sub(r"\[\d+ tasks\]", "", server.output))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=("call", "drops"))
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--calls", type=int, default=200)
    arguments = parser.parse_args()
    clips = [trimmed(spoken(text, RATE)) for text in SAID]
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(arguments, Path(folder), clips))


if __name__ == "__main__":
    main()
