"""How many requests reach the right skill, how much talk is taken for one, and what routing costs.

    uv run python -m benchmarks.router [--misses] [EMBEDDINGS...]

It scores the router alone. A skill may still decline what it is given, so less talk is taken in a conversation.
"""

import asyncio
import sys
import time
import tomllib
from pathlib import Path
from statistics import mean, median

from tests.support import MODELS_DIR
from voice_agent.memory import MemoryConfig
from voice_agent.memory.embedders import open_embedder
from voice_agent.model_store import ModelStore
from voice_agent.nlu.router import CHAT, Router
from voice_agent.nlu.splitting import compile_patterns, split

SET = tomllib.loads((Path(__file__).with_name("data") / "requests.toml").read_text(encoding="utf-8"))


async def measure(router: Router, language: str, show_misses: bool) -> str:
    await router.warm(language)
    understood, taken, milliseconds = [], [], []
    for wanted, sentences in SET[language].items():
        for sentence in sentences:
            began = time.process_time()
            requests = (await split(sentence, (), router)).requests
            milliseconds.append(1000 * (time.process_time() - began))
            got = requests[0].routes[0].skill if requests else CHAT
            taken.append(got != CHAT) if wanted == CHAT else understood.append(got == wanted)
            if show_misses and got != wanted:
                print(f"  {wanted} went to {got}: {sentence}")
    return (
        f"{mean(understood):.0%} of {len(understood)} requests understood, {sum(taken)} of {len(taken)} talk taken, "
        f"{median(milliseconds):.1f} ms of CPU at the median and {max(milliseconds):.1f} at most"
    )


async def main(names: list[str], show_misses: bool) -> None:
    compile_patterns()
    for name in names:
        embedder = open_embedder(MemoryConfig(name), ModelStore(MODELS_DIR))
        router = Router(lambda embedder=embedder: embedder, MODELS_DIR / ".examples")
        for language in SET:
            print(f"{name}, {language}: {await measure(router, language, show_misses)}")
        await router.close()


if __name__ == "__main__":
    given = [each for each in sys.argv[1:] if each != "--misses"]
    asyncio.run(main(given or ["off", "all-minilm-l6-v2", "multilingual-minilm-l12"], "--misses" in sys.argv))
