"""How many tokens the embedded model has left to read once the user stops, by llama.cpp's own count.

    uv run python -m benchmarks.read_ahead [--model NAME] [--speech FOLDER] [--no-captions]

The call's clock waits for each transcription and each reading, so the count does not depend on the machine or its load.
It is the count for a machine that keeps up with the speaker.
"""

import argparse
import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.call import SAID
from tests.fakes.engines import FakeSpeaker
from tests.speech import spoken
from tests.support import until
from tests.wiring import open_app
from tts.decode import decode_audio
from voice_agent.asr import RATE, Samples
from voice_agent.asr.recognizer import Recognizer
from voice_agent.call.session import Session
from voice_agent.dialogue import pipeline
from voice_agent.llm import events

STEP = RATE // 50
REPLY_TOKENS = 24  # what is said does not matter here
PATIENCE_S = 600


async def measure(model: str, turns: list[Samples]) -> list[int]:
    counts: list[int] = []
    read: list[int] = []
    busy = 0

    def awaited(work: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
        async def counted(*args: Any, **options: Any) -> Any:
            nonlocal busy
            busy += 1
            try:
                return await work(*args, **options)
            finally:
                busy -= 1

        return counted

    def noting(payload: Any, read_event: Any = events.read_event) -> Any:
        if "choices" in payload and "timings" in payload:
            read.append(payload["timings"]["prompt_n"])
        return read_event(payload)

    async def step(samples: Samples) -> None:
        call.hear(samples)
        call.speak(3 * len(samples))
        await asyncio.sleep(0.001)
        await until(lambda: not busy, PATIENCE_S)

    with tempfile.TemporaryDirectory() as folder:
        async with open_app(Path(folder), llm_model=model) as app:
            await asyncio.gather(app.llm.start(), app.load_recognizer(app.settings))
            conversation = await app.conversation()
            with (
                patch.object(events, "read_event", noting),
                patch.object(pipeline, "MOST_REPLY_TOKENS", REPLY_TOKENS),
                patch.object(conversation, "warm", awaited(conversation.warm)),
                patch.object(app.recognizer, "transcribe", awaited(app.recognizer.transcribe)),
            ):
                call = Session(conversation, app.recognizer, lambda *_: FakeSpeaker(), lambda _: None, lambda _: None)
                call.start(greet=False)
                for sound in turns:
                    read.clear()
                    for start in range(0, len(sound), STEP):
                        await step(sound[start : start + STEP])
                    while call.quiet_seconds < 0.5:
                        await step(np.zeros(STEP, np.float32))
                        await asyncio.sleep(0.01)
                    *_, said, _ = await conversation.log.latest(2)
                    print(read[-1:], said.text, flush=True)
                    counts += read[-1:]  # none if a skill answered
                await call.close()
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--speech", type=Path, help="a folder of WAV files, in place of synthesized sentences")
    parser.add_argument("--no-captions", action="store_true", help="as where Whisper is too slow for them")
    args = parser.parse_args()
    files = sorted(args.speech.glob("*.wav")) if args.speech else []
    turns = [decode_audio(file, RATE, 30) for file in files] or [spoken(text, RATE) for text in SAID]
    with patch.object(Recognizer, "has_time", not args.no_captions):
        counts = asyncio.run(measure(args.model, turns))
    print(f"Tokens read after the stop: median {median(counts)}, most {max(counts)}")


if __name__ == "__main__":
    main()
