"""Whether a long call, or many dropped ones, leave memory, threads, tasks and sockets flat. Not for Windows.

    uv run python -m benchmarks.soak call [--minutes 30]
    uv run python -m benchmarks.soak drops [--calls 200]
"""

import argparse
import asyncio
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
from tests.process import ServerProcess
from tests.speech import spoken
from tests.support import until
from tts.audio import RATE

TURN_S = 20
# Python runs this as the server starts.
PROBE = """
import asyncio, os, signal
signal.signal(signal.SIGUSR1, lambda *_: os.write(1, b"[%d tasks]" % len(asyncio.all_tasks())))
"""


async def report(server, label):
    def tasks():
        return re.findall(r"\[(\d+) tasks\]", server.output)

    process, known = psutil.Process(server.process.pid), len(tasks())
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
    print(f"{answered} of {turns} turns answered")


async def measure(arguments, folder, clips):
    (folder / "sitecustomize.py").write_text(PROBE)
    path = os.pathsep.join(filter(None, (str(folder), os.environ.get("PYTHONPATH"))))
    async with FakeLlm([paced(reply) for reply in REPLIES]) as llm:
        server = ServerProcess(folder / "data", "--llm-url", llm.url, "--llm-model", "fake", env={"PYTHONPATH": path})
        await asyncio.to_thread(server.start)
        try:
            async with httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=60) as http:
                await report(server, "before")
                await long_call(server, http, clips, arguments.minutes)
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
