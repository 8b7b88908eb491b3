"""What each feature costs through its route and its command, slowest first.

    uv run python -m benchmarks.features [--messages N] [--only TEXT]

The real server runs with an LLM that answers at once, and with 1,000 messages in memory. A route's first request is
shown apart from the median of the next five. CPU time is the server's, or the command's, and so means the same on a
busy computer. It includes whatever the server does in the background meanwhile.
"""

import argparse
import asyncio
import json
import os
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx
import psutil

from benchmarks.memory_speed import lines
from tests.fakes.llm_server import FakeLlm
from tests.persona.making import as_png, card
from tests.process import ServerProcess, command, running

REPEATS = 5
IDLE_S, IDLE_CPU_S = 2, 0.025
READS = """
/ /town /healthz /metrics /openapi.json /api/me /api/settings /api/preferences /api/members /api/removed /api/history
/api/inspector /api/memory/search?q=my+dog /api/memory/items /api/memory/status /api/memory/export /api/reminders
/api/lists /api/skills /api/skills/log /api/personas /api/personas/wren /api/personas/wren/status
/api/personas/wren/avatar /api/personas/wren/export /api/personas/barnaby/scene /api/personas/barnaby/shop /api/voices
/api/town /api/town/record /api/town/story /api/purse /api/market /api/bounties
"""
SAID = [
    *("How was the weather at the lighthouse?", "My sister is called Mara.", "What did you do today?"),
    *("Set a timer for ten minutes.", "Remind me tomorrow at 9 to call the bank.", "Add milk to my shopping list."),
    *("What time is it?", "Speak a little slower.", "Undo that.", "Forget what I said about my sister."),
]
WRITES = [
    ("PATCH", "/api/settings", {"patience": 1.5}),
    ("PATCH", "/api/preferences", {"name": "Ada"}),
    ("POST", "/api/chat/regenerate", {}),
    ("POST", "/api/lists/shopping", {"items": ["tea"]}),
    ("PUT", "/api/personas/barnaby", {"temperament": "Cheerful."}),
    ("POST", "/api/personas/tuanzi/actions", {"action": "pet"}),
    ("POST", "/api/voices/preview", {"voice": "en_US-kristin-medium", "text": "Hello, this is how I sound."}),
]
COMMANDS = """
--help | models list | voices list | personas list | personas show wren | members list | removed list | lists show
memory search dog | memory export -o memory.jsonl | town story | service | say Hello -o hello.wav | transcribe hello.wav
"""


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


async def settled(process):
    while True:
        before = cpu_seconds(process)
        await asyncio.sleep(IDLE_S)
        if cpu_seconds(process) - before < IDLE_CPU_S:
            return


async def time_routes(server, messages, only):
    process, rows = psutil.Process(server.process.pid), []
    async with httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=None) as http:

        async def measure(name, method, path, repeats=REPEATS, **options):
            walls, used = [], [cpu_seconds(process)]
            for _ in range(1 + repeats):
                began = time.perf_counter()
                answer = await http.request(method, path, **options)
                assert answer.is_success, (name, answer.text)
                walls.append(time.perf_counter() - began)
                used.append(cpu_seconds(process))
            later = ((used[-1] - used[1]) / repeats, median(walls[1:])) if repeats else (used[1] - used[0], walls[0])
            rows.append((*later, used[1] - used[0], walls[0], name))

        await settled(process)
        await measure(f"import {messages:,} messages", "POST", "/api/memory/import", 0, content=lines(0, messages))
        await settled(process)
        requests = [
            *((f"say: {text}", "POST", "/api/chat", {"message": text}) for text in reversed(SAID)),
            *((f"{method} {path}", method, path, body) for method, path, body in WRITES),
            *((f"GET {path}", "GET", path, None) for path in READS.split()),
        ]
        for name, method, path, body in requests:
            if only in name:
                await measure(name, method, path, json=body)
        await measure("import a card", "POST", "/api/personas/import", 0, content=as_png(card("v3")))
        newest = (await http.get("/api/memory/items", params={"kind": "message"})).json()["items"][0]
        await measure("forget one memory", "DELETE", f"/api/memory/items/{newest['id']}", 0)
    print(f"{'CPU':>7} {'wall':>7} {'1st CPU':>8} {'1st wall':>8}  route, in ms")
    for *times, name in sorted(rows, reverse=True):
        print("{:7.0f} {:7.0f} {:8.0f} {:8.0f}  {}".format(*(each * 1000 for each in times), name))


def time_commands(data_dir, only):
    rows = []
    for line in COMMANDS.strip().replace("\n", " | ").split(" | "):
        if only in f"voice-agent {line}":
            before, began = sum(os.times()[2:4]), time.perf_counter()
            ran = command(data_dir, *line.split())
            assert ran.returncode == 0, (line, ran.stderr)
            rows.append((sum(os.times()[2:4]) - before, time.perf_counter() - began, line))
    print(f"\n{'CPU':>7} {'wall':>7}  command, in ms")
    for cpu, wall, line in sorted(rows, reverse=True):
        print(f"{cpu * 1000:7.0f} {wall * 1000:7.0f}  {line}")


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--messages", type=int, default=1000, help="how many messages memory holds")
    parser.add_argument("--only", default="", help="only the routes and commands whose names hold this")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        async with FakeLlm() as llm:
            (Path(folder) / "config.toml").write_text(f'llm_url = {json.dumps(llm.url)}\npersona = "wren"\n')
            async with running(ServerProcess(Path(folder))) as server:
                await time_routes(server, arguments.messages, arguments.only)
            await asyncio.to_thread(time_commands, Path(folder), arguments.only)


if __name__ == "__main__":
    asyncio.run(main())
