"""Search time, import time, start-up and resident memory of the real server, as memory grows.

    uv run python -m benchmarks.memory_speed [--postgres] [SIZE...]

Messages are invented from 20,000 words with Zipf's frequencies, 25 words on average. Only the first 500 are
embedded; their vectors are reused for the rest, which changes no timing. Each search has new words, is embedded by the
real model, and follows a write to the same memory, so that no cache can answer it. Each request opens a connection.
"""

import argparse
import asyncio
import json
import sqlite3
import tempfile
import time
from contextlib import closing, nullcontext
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path
from statistics import median, quantiles

import httpx
import numpy as np
import psutil

from tests.fakes.llm_server import FakeLlm
from tests.postgres import durable_database
from tests.process import ServerProcess

EMBEDDED, SEARCHES, VOCABULARY = 500, 200, 20_000
COMMON = "i you the to and it a that my is so for of was work home friend family dog music love week trip book"
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
random = np.random.default_rng(0)
WORDS = np.array([*COMMON.split(), *("".join(random.choice(SYLLABLES, 3)) for _ in range(VOCABULARY))])
SHARES = np.cumsum(1 / np.arange(1, len(WORDS) + 1))


def sentence(length: int) -> str:
    return " ".join(WORDS[np.searchsorted(SHARES, random.random(length) * SHARES[-1])])


def lines(first: int, end: int) -> str:
    start = datetime(2020, 1, 1, tzinfo=UTC)
    return "\n".join(
        json.dumps(
            {
                "time": (start + timedelta(hours=number // 20 * 8, seconds=number % 20 * 30)).isoformat(),
                "role": ("user", "assistant")[number % 2],
                "text": sentence(random.integers(5, 46)),
            }
        )
        for number in range(first, end)
    )


def connect(path: Path, url: str):
    return closing(import_module("psycopg").connect(url) if url else sqlite3.connect(path))


def reuse_vectors(path: Path, url: str = "") -> None:
    with connect(path, url) as db, db:
        db.execute("UPDATE memories SET embedder = (SELECT max(embedder) FROM memories)")
        db.execute(
            "INSERT INTO memory_vectors SELECT memories.seq, vector FROM memories JOIN memory_vectors "
            f"ON memory = (SELECT min(memory) FROM memory_vectors) + memories.seq % {EMBEDDED} "
            "WHERE true ON CONFLICT DO NOTHING"
        )


def database_bytes(path: Path, url: str) -> int:
    with connect(path, url) as db:
        return db.execute("SELECT pg_database_size(current_database())").fetchone()[0] if url else path.stat().st_size


async def timed(work) -> float:
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


async def measure(size: int, server: ServerProcess, database_url: str) -> dict[str, float]:
    url, fresh = f"{server.url}/api/memory", {"connection": "close"}
    async with httpx.AsyncClient(base_url=url, headers=fresh, trust_env=False, timeout=None) as http:

        async def call(method: str, route: str, **options) -> httpx.Response:
            return (await http.request(method, route, **options)).raise_for_status()

        async def search() -> float:
            when = random.choice(["", "", " in March 2020", " last summer"])
            return await timed(call("GET", "/search", params={"q": f"What did I say about {sentence(8)}{when}?"}))

        await asyncio.to_thread(server.start)
        await call("POST", "/import", content=lines(0, EMBEDDED))
        await asyncio.to_thread(server.stop)
        figures = {"start_s, 500 messages": await timed(asyncio.to_thread(server.start))}
        importing = asyncio.create_task(timed(call("POST", "/import", content=lines(EMBEDDED, size))))
        meanwhile, resident = [], []
        while not (await asyncio.wait([importing], timeout=0.1))[0]:
            meanwhile.append(await search())
            resident.append(psutil.Process(server.process.pid).memory_info().rss / 1e6)
        figures |= {"import_s": importing.result(), "search_p95_ms, importing": 1000 * quantiles(meanwhile, n=20)[-1]}
        figures["resident_mb, importing"] = max(resident)
        await asyncio.to_thread(server.stop)
        reuse_vectors(server.data_dir / "voice-agent.db", database_url)

        figures["start_s"] = await timed(asyncio.to_thread(server.start))
        while (await call("GET", "/status")).json()["embeddings"] == "loading":  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        figures["first_search_ms"] = 1000 * await search()
        seconds = []
        for number in range(SEARCHES):
            await call("POST", "/import", content=lines(size + number, size + number + 1))
            seconds.append(await search())
        figures |= {"search_median_ms": 1000 * median(seconds), "search_p95_ms": 1000 * quantiles(seconds, n=20)[-1]}
        figures["resident_mb"] = psutil.Process(server.process.pid).memory_info().rss / 1e6
        (latest,) = (await call("GET", "/items", params={"limit": 1, "kind": "message"})).json()["items"]
        figures["forget_s"] = await timed(call("DELETE", f"/items/{latest['id']}"))
        figures["database_mb"] = database_bytes(server.data_dir / "voice-agent.db", database_url) / 1e6
    return {name: round(value, 1) for name, value in figures.items()}


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--postgres", action="store_true")
    arguments = parser.parse_args()
    async with FakeLlm() as llm:
        for size in arguments.sizes:
            with (
                tempfile.TemporaryDirectory() as folder,
                durable_database() if arguments.postgres else nullcontext("") as url,
            ):
                server = ServerProcess(Path(folder), "--llm-url", llm.url, env={"VOICE_AGENT_DATABASE_URL": url})
                try:
                    print(size, json.dumps(await measure(size, server, url), indent=2), flush=True)
                finally:
                    server.stop()


if __name__ == "__main__":
    asyncio.run(main())
