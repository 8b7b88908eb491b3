"""The share of one core that the server takes while a call is open and nobody speaks.

uv run python -m benchmarks.idle [--seconds N]
"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import psutil

from tests.caller import Caller
from tests.process import ServerProcess
from tts.audio import RATE

SETTLE_S = 10  # for the warm-up that follows a start and a connection
ROOM_NOISE = 0.002  # RMS; a real microphone is never quite silent, and Opus works harder for it


def cpu_seconds(server):
    """With its children, so that the embedded LLM counts."""
    return sum(sum(each.cpu_times()[:2]) for each in (server, *server.children(recursive=True)))


async def share(server, seconds):
    await asyncio.sleep(SETTLE_S)
    used, began = cpu_seconds(server), time.monotonic()
    await asyncio.sleep(seconds)
    return (cpu_seconds(server) - used) / (time.monotonic() - began)


async def measure(server, seconds):
    process = psutil.Process(server.process.pid)
    print(f"no call      {await share(process, seconds):6.1%}", flush=True)
    async with httpx.AsyncClient(base_url=server.url, trust_env=False) as http:
        async with Caller(http, requestData={"resume": True}) as caller:
            caller.play(np.random.default_rng(0).normal(0, ROOM_NOISE, RATE * (SETTLE_S + seconds)).astype(np.float32))
            used = await share(process, seconds)
            assert caller.channel.readyState == "open" and not caller.audible_since(), "The call did not stay silent."
        print(f"silent call  {used:6.1%} of one core")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=int, default=30, help="how long to measure each state")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as data_dir, ServerProcess(Path(data_dir)) as server:
        asyncio.run(measure(server, seconds))


if __name__ == "__main__":
    main()
