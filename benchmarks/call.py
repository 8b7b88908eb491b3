"""A call's gap by stage, its stop after an interruption, its memory and its start, beside a plain pipeline.

    uv run python -m benchmarks.call [--speech FOLDER]

The plain pipeline uses the same models and LLM timing, with no transport: it waits for 0.5 s of silence, runs
faster-whisper at its defaults, waits for the first sentence, and synthesizes that.
"""

import argparse
import asyncio
import re
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import psutil
import soxr

from tests.caller import Caller
from tests.fakes.llm_server import FakeLlm
from tests.process import ServerProcess
from tests.speech import model, spoken
from tests.support import until
from tts.audio import RATE, frame_levels
from tts.decode import decode_audio

FIRST_TOKEN_S, TOKEN_S, PLAIN_SILENCE_S = 0.25, 0.02, 0.5
SAID = [
    "I went for a long walk by the sea.",
    "What should I cook for dinner tonight?",
    "My brother is coming to visit on Friday.",
    "Tell me something about the winter.",
    "I could not sleep at all last night.",
    "Do you think it will rain tomorrow?",
    "We finally finished painting the kitchen.",
    "How far away is the nearest star?",
]
REPLIES = [
    "That sounds like a fine way to spend a day. Tell me more.",
    "Honestly, I would make soup and call it a feast.",
    "You must be looking forward to that very much. Are you?",
    "The wind used to sing in the railings all night long.",
]
STORY = "The keeper climbed the long stairs at dusk and counted every step. " * 4


class Pause(asyncio.Event):
    """A step of a fake reply that takes time."""

    def __init__(self, seconds):
        super().__init__()
        self._seconds = seconds

    async def wait(self):
        await asyncio.sleep(self._seconds)


def paced(reply):
    steps = [step for token in re.findall(r"\s*(?:\w+|\S)", reply) for step in (token, Pause(TOKEN_S))]
    return [Pause(FIRST_TOKEN_S), *steps]


def trimmed(samples):
    levels = frame_levels(samples, RATE // 100)
    loud = np.flatnonzero(levels > levels.max() / 30)
    return samples[loud[0] * RATE // 100 : (loud[-1] + 1) * RATE // 100] * (0.5 / np.abs(samples).max())


async def speak(caller, clip):
    """Returns when the clip began and ended."""
    began = time.monotonic()
    caller.play(clip)
    await asyncio.sleep(len(clip) / RATE)
    return began, began + len(clip) / RATE


async def answered(caller, moment):
    return (await until(lambda: caller.audible_since(moment)))[0]


async def measure_call(clips, data_dir):
    async with FakeLlm([paced(reply) for reply in REPLIES]) as llm:
        server = ServerProcess(data_dir, "--llm-url", llm.url, "--llm-model", "fake")
        began = time.monotonic()
        await asyncio.to_thread(server.start)
        start = time.monotonic() - began
        gaps, stops = [], []
        try:
            async with (
                httpx.AsyncClient(base_url=server.url, trust_env=False) as http,
                Caller(http, requestData={"resume": True}) as caller,
            ):
                for clip in clips:
                    await asyncio.sleep(1)
                    _, ended = await speak(caller, clip)
                    gaps.append(await answered(caller, ended) - ended)
                    await until(lambda: caller.received("state")[-1]["state"] == "idle")
                latencies = caller.received("latency")
                llm.replies = [paced(STORY)]
                _, ended = await speak(caller, clips[0])
                for clip in clips[1:6]:
                    await answered(caller, ended)
                    await asyncio.sleep(1)
                    began, ended = await speak(caller, clip)
                    stops.append(max(caller.audible_since(began), default=began) - began)
                resident = psutil.Process(server.process.pid).memory_info().rss
        finally:
            await asyncio.to_thread(server.stop)
    stages = {name: median(each["stages"][name] for each in latencies) for name in latencies[0]["stages"]}
    return median(gaps), stages, median(stops), resident, start


def measure_plain(clips):
    from faster_whisper import WhisperModel
    from piper import PiperVoice

    whisper = WhisperModel(str(model("whisper-base")), device="cpu", compute_type="int8")
    voice = PiperVoice.load(model("en_US-kristin-medium"))
    gaps = []
    for index, clip in enumerate([clips[0], *clips]):
        sentence = REPLIES[index % len(REPLIES)].partition(". ")[0]
        began = time.monotonic()
        list(whisper.transcribe(soxr.resample(clip, RATE, 16_000), language="en")[0])
        list(voice.synthesize(sentence))
        gaps.append(time.monotonic() - began + PLAIN_SILENCE_S + FIRST_TOKEN_S + TOKEN_S * len(sentence.split()))
    return median(gaps[1:])  # the first one warms the models


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--speech", type=Path, help="a folder of English sentences; Piper speaks some if there is none")
    folder = parser.parse_args().speech
    files = sorted(path for path in folder.iterdir() if path.suffix in (".wav", ".flac", ".ogg")) if folder else []
    clips = [decode_audio(file, RATE, 30) for file in files] or [spoken(text, RATE) for text in SAID]
    clips = [trimmed(clip) for clip in clips]
    with tempfile.TemporaryDirectory() as data_dir:
        gap, stages, stop, resident, start = asyncio.run(measure_call(clips, Path(data_dir)))
    plain = measure_plain(clips)
    print(f"median gap      {gap * 1000:5.0f} ms, {gap / plain:.2f} of the plain pipeline's {plain * 1000:.0f} ms")
    for name, milliseconds in stages.items():
        print(f"  {name:13} {milliseconds:5.0f} ms")
    print(f"median stop     {stop * 1000:5.0f} ms")
    print(f"resident memory {resident / 1e6:5.0f} MB")
    print(f"start           {start:5.1f} s")


if __name__ == "__main__":
    main()
