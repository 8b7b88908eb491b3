"""Whether a persona's face suits what is said to it, on sentences that are not among its examples.

    uv run python -m benchmarks.feelings [EMBEDDINGS...]

It prints each miss, then the counts. A miss is `opposite` if it is glad about something sad, or the reverse.
"""

import asyncio
import json
import sys
import tomllib
from collections import Counter
from pathlib import Path

from tests.support import MODELS_DIR
from voice_agent.memory import MemoryConfig
from voice_agent.memory.embedders import open_embedder
from voice_agent.model_store import ModelStore
from voice_agent.persona.life.sentiment import Sentiment

SENTENCES = tomllib.loads((Path(__file__).with_name("data") / "feelings.toml").read_text("utf-8"))
_FACES = {"happy": "glad", "excited": "glad", None: "calm"}


async def measure(embeddings: str, language: str, which: str = "tuning") -> Counter[str]:
    embedder = open_embedder(MemoryConfig(embeddings), ModelStore(MODELS_DIR))
    sentiment = Sentiment(lambda: embedder)
    counts: Counter[str] = Counter()
    try:
        await sentiment.warm(language)
        for wanted, sentences in SENTENCES[which][language].items():
            sort = "plain" if wanted == "calm" else "moving"
            for sentence in sentences:
                emotion = (await sentiment.effect_of(sentence)).emotion
                face = _FACES.get(emotion, emotion)
                counts.update({sort: 1, f"{sort}_right": face == wanted, "opposite": {face, wanted} == {"sad", "glad"}})
                if face != wanted:
                    print(f"{face}, not {wanted}: {sentence}")
    finally:
        await sentiment.close()
    return counts


if __name__ == "__main__":
    for name in sys.argv[1:] or ["default", "off"]:
        for which, languages in SENTENCES.items():
            for each in languages:
                print(name, which, each, json.dumps(asyncio.run(measure(name, each, which))))
