"""Recall on the project's own Chinese set, which is model-labelled.

    uv run python -m benchmarks.memory_chinese [EMBEDDINGS...]

Each figure is the share of a question's evidence that was found, averaged over the questions.
"""

import asyncio
import json
import sys
import tempfile
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from statistics import mean

from tests.support import MODELS_DIR
from voice_agent.memory import Memory, MemoryConfig
from voice_agent.model_store import ModelStore
from voice_agent.storage.database import Database

SET = json.loads((Path(__file__).with_name("data") / "memory_zh.json").read_text(encoding="utf-8"))
OWNERS = "user", "persona"
BUDGET = 600  # tokens, the most that a prompt gives


async def measure(folder: Path, embeddings: str) -> dict[str, float]:
    database = Database(folder / "voice-agent.db")
    memory = Memory(
        database, ModelStore(MODELS_DIR), MemoryConfig(embeddings), lambda: datetime.fromisoformat(SET["now"])
    )
    shares: dict[str, list[float]] = defaultdict(list)
    try:
        await memory.load_embedder()
        if memory.notice:
            raise SystemExit(memory.notice)
        await memory.import_lines(*OWNERS, "\n".join(map(json.dumps, SET["messages"])).encode())
        for question in SET["questions"]:
            ranked = [hit.item.id for hit in await memory.search(*OWNERS, question["text"])]
            recalled = await memory.recall(*OWNERS, question["text"], budget=BUDGET)
            for name, found in (("recall@3", ranked[:3]), ("recall@10", ranked), ("in the prompt", recalled.ids)):
                shares[f"{question['sort']}, {name}"].append(mean(id in found for id in question["evidence"]))
        for text in SET["small_talk"]:
            shares["small talk, nothing added"].append(not (await memory.recall(*OWNERS, text, budget=BUDGET)).lines)
    finally:
        await memory.close()
        await database.close()
    return {name: round(100 * mean(values)) for name, values in shares.items()}


if __name__ == "__main__":
    for name in sys.argv[1:] or ["default", "multilingual-minilm-l12"]:
        with tempfile.TemporaryDirectory() as folder:
            print(name, json.dumps(asyncio.run(measure(Path(folder), name)), indent=2))
