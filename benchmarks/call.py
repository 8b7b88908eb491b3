"""A call's gap by stage, beside a plain pipeline; also late in a call, on a bad line, and for speech that is hard.

    uv run python -m benchmarks.call [--speech FOLDER] [--chart FILE.svg] [--language auto]

The real server runs its defaults with 10,000 messages in memory, and a scripted LLM. The plain pipeline uses the same
models and LLM timing, with no transport: it waits for 0.5 s of silence, runs faster-whisper at its defaults, waits for
the first sentence, and synthesizes that.
"""

import argparse
import asyncio
import random
import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import psutil
import soxr

from benchmarks.chart import stacked_bars
from benchmarks.memory_speed import EMBEDDED, lines, reuse_vectors
from tests.caller import Caller
from tests.fakes.llm_server import FakeLlm
from tests.process import ServerProcess
from tests.speech import model, spoken
from tests.support import until
from tts.audio import RATE, frame_levels
from tts.decode import decode_audio
from voice_agent.asr.guards import bare

MESSAGES = 10_000
HALT_S, NO_ANSWER_S = 1.2, 6.0
LOSS, JITTER_S = 0.05, 0.06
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
ANSWERS = [("five", "5"), ("two", "2"), ("nine", "9"), ("tuesday",), ("maybe",), ("coffee",), ("no",), ("later",)]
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


async def turn(caller, clip):
    """The gap. The reply is cut short, to save time."""
    await asyncio.sleep(0.5)
    _, ended = await speak(caller, clip)
    gap = await answered(caller, ended) - ended
    await hush(caller)
    return gap


async def hush(caller):
    caller.send("client-message", {"t": "interrupt"})
    await until(lambda: caller.received("state")[-1]["state"] == "idle")


def spoil_line(caller):
    """Lose, delay and so reorder the microphone's packets, until the function that is returned is called."""
    transport, rng = caller.peer.getSenders()[0].transport, random.Random(0)
    send, sending = transport._send_rtp, set()

    async def late(data):
        await asyncio.sleep(rng.uniform(0, JITTER_S))
        await send(data)

    async def unreliable(data):
        if rng.random() > LOSS:
            sending.add(asyncio.create_task(late(data)))

    transport._send_rtp = unreliable
    return lambda: setattr(transport, "_send_rtp", send)


def words_heard(caller, since):
    return [bare(each["text"]) for each in caller.received("user-transcription", final=True)[since:]]


async def monologues(caller, clips):
    """Three of 30 s, which end in different sentences."""
    whole, alone = [], []
    for first in range(3):
        sentences = [np.pad(clip, (RATE // 3, 0)) for clip in (clips * 20)[first:]]
        count = int((np.cumsum([len(each) for each in sentences]) <= 30 * RATE).sum()) + 1
        whole.append(await turn(caller, np.concatenate(sentences[:count])))
        print("A monologue's stages:", caller.received("latency")[-1]["stages"])
        alone.append(await turn(caller, sentences[count - 1]))
    return {"gap after a 30 s monologue": median(whole), "its last sentence alone": median(alone)}


async def single_words(caller, llm):
    llm.replies, gaps, right = [paced(REPLIES[2])], [], 0
    for spellings in ANSWERS:
        count = len(words_heard(caller, 0))
        with suppress(TimeoutError):
            gaps.append(await asyncio.wait_for(turn(caller, trimmed(spoken(f"{spellings[0]}.", RATE))), NO_ANSWER_S))
        right += "".join(words_heard(caller, count)) in spellings
    print(f"Of {len(ANSWERS)} turns of one word, {len(gaps)} were answered and {right} were heard right.")
    llm.replies = [paced(REPLIES[0])]
    return {"gap after one word": median(gaps or [NO_ANSWER_S])}


async def called_by_name(caller):
    gaps = []
    for pace in (0.8, 0.9, 1.0):
        for mode in ("open", "wake"):  # a change of mode sends it back to dozing
            caller.send("client-message", {"t": "listening", "d": {"mode": mode}})
        with suppress(TimeoutError):
            gaps.append(await asyncio.wait_for(turn(caller, trimmed(spoken("Wren.", RATE, pace))), NO_ANSWER_S))
    caller.send("client-message", {"t": "listening", "d": {"mode": "open"}})
    print(f"Called by name 3 times while dozing, it answered {len(gaps)}.")
    return {"gap after its name alone": median(gaps or [NO_ANSWER_S])}


async def in_noise(caller, clips, clean):
    """Hiss 12 dB under the speech, from a second before it."""
    count, rng = len(words_heard(caller, 0)), np.random.default_rng(0)
    for clip in clips:
        hiss = rng.normal(0, clip.std() / 4, RATE + len(clip)).astype(np.float32)
        with suppress(TimeoutError):
            await asyncio.wait_for(turn(caller, hiss + np.pad(clip, (RATE, 0))), NO_ANSWER_S + len(hiss) / RATE)
    same = len(set(clean) & set(words_heard(caller, count)))
    print(f"In noise, {same} of {len(clips)} transcripts were the same as in quiet.")


async def halting(caller, clips):
    """The speaker halts at the quietest point of each sentence's middle third."""
    cut_in, step = 0, RATE // 25
    for clip in clips:
        third = len(clip) // 3
        at = third + int(frame_levels(clip[third : 2 * third], step).argmin()) * step + step // 2
        await asyncio.sleep(0.5)
        began, ended = await speak(caller, np.insert(clip, at, np.zeros(round(HALT_S * RATE))))
        cut_in += bool(caller.audible_since(began))
        await answered(caller, ended)
        await hush(caller)
    print(f"It cut in on {cut_in} of {len(clips)} halts of {HALT_S} s.")


async def converse(caller, llm, clips):
    """Seconds, by name, and the stages of the ordinary turns."""
    llm.replies = [paced(REPLIES[0])]
    early = [await turn(caller, clips[0]) for _ in range(4)]
    llm.replies = [paced(reply) for reply in REPLIES]
    gaps = [await turn(caller, clip) for clip in clips]
    figures = {"gap, median": median(gaps), "gap, 90th percentile": np.percentile(gaps, 90)}
    latencies, clean = caller.received("latency")[4:], words_heard(caller, 4)
    mend = spoil_line(caller)
    figures["gap on a bad line"] = median([await turn(caller, clip) for clip in clips])
    same = sum(map(str.__eq__, clean, words_heard(caller, 4 + len(clips))))
    print(f"On the bad line, {same} of {len(clips)} transcripts were the same as on the good one.")
    mend()
    llm.replies = [paced(REPLIES[0])]
    figures |= await monologues(caller, clips) | await single_words(caller, llm) | await called_by_name(caller)
    while (count := len(caller.received("latency"))) < 99:
        caller.send("send-text", {"content": SAID[count % len(SAID)]})
        await caller.expect("latency", count + 1)
    await hush(caller)
    late = [await turn(caller, clips[0]) for _ in range(3)]
    figures |= {"turn 1": early[0], "turns 2 to 4": median(early[1:]), "turns 100 to 102": median(late)}
    llm.replies, stops = [paced(STORY)], []
    first, (_, ended) = len(caller.frames), await speak(caller, clips[0])
    for clip in clips[1:6]:
        await answered(caller, ended)
        await asyncio.sleep(1.1)
        began, ended = await speak(caller, clip)
        stops.append(max(caller.audible_since(began), default=began) - began)
    figures["stop, median"] = median(stops)
    figures["longest wait for a 20 ms packet"] = np.diff([at for at, _ in caller.frames[first:]]).max()
    llm.replies = [paced(REPLIES[1])]
    await hush(caller)
    await in_noise(caller, clips, clean)
    await halting(caller, clips)  # last, since the server learns to wait longer
    return figures, {name: median(each["stages"][name] for each in latencies) for name in latencies[0]["stages"]}


async def measure_call(clips, data_dir, language):
    async with FakeLlm([paced(reply) for reply in REPLIES]) as llm:
        server = ServerProcess(data_dir, "--llm-url", llm.url, "--llm-model", "fake", "--language", language)
        async with httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=None) as http:
            await asyncio.to_thread(server.start)
            try:
                for content in (lines(0, EMBEDDED), lines(EMBEDDED, MESSAGES)):
                    (await http.post("/api/memory/import", content=content)).raise_for_status()
                await asyncio.to_thread(server.stop)
                reuse_vectors(data_dir / "voice-agent.db")
                began = time.monotonic()
                await asyncio.to_thread(server.start)
                start = time.monotonic() - began
                async with Caller(http, requestData={"resume": True}) as caller:
                    figures, stages = await converse(caller, llm, clips)
                return figures | {"start": start}, stages, psutil.Process(server.process.pid).memory_info().rss
            finally:
                await asyncio.to_thread(server.stop)


def measure_plain(clips):
    from faster_whisper import WhisperModel
    from piper import PiperVoice

    whisper = WhisperModel(str(model("whisper-base")), device="cpu", compute_type="int8")
    voice = PiperVoice.load(model("en_US-kristin-medium"))
    turns = []
    for index, clip in enumerate([clips[0], *clips]):
        sentence = REPLIES[index % len(REPLIES)].partition(". ")[0]
        began = time.monotonic()
        list(whisper.transcribe(soxr.resample(clip, RATE, 16_000), language="en")[0])
        heard = time.monotonic()
        list(voice.synthesize(sentence))
        writing = FIRST_TOKEN_S + TOKEN_S * len(sentence.split())
        turns.append((PLAIN_SILENCE_S, heard - began, writing, time.monotonic() - heard))
    # The first one warms the models.
    return dict(zip(("silence", "recognition", "llm", "speech"), 1000 * np.median(turns[1:], axis=0), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--speech", type=Path, help="a folder of English sentences; Piper speaks some if there is none")
    parser.add_argument("--chart", type=Path, help="where to draw the stages")
    parser.add_argument("--language", choices=("en", "auto"), default="en", help="what the server listens for")
    arguments = parser.parse_args()
    folder = arguments.speech
    files = sorted(path for path in folder.iterdir() if path.suffix in (".wav", ".flac", ".ogg")) if folder else []
    clips = [decode_audio(file, RATE, 30) for file in files] or [spoken(text, RATE) for text in SAID]
    clips = [trimmed(clip) for clip in clips]
    with tempfile.TemporaryDirectory() as data_dir:
        figures, stages, resident = asyncio.run(measure_call(clips, Path(data_dir), arguments.language))
    gap, plain = 1000 * figures["gap, median"], measure_plain(clips)
    stages["transport"] = gap - sum(stages.values())
    print(f"The median gap is {gap / sum(plain.values()):.2f} of the plain pipeline's {sum(plain.values()):.0f} ms.")
    for name, milliseconds in stages.items():
        print(f"  {name:31} {milliseconds:5.0f} ms, against {plain.get(name, 0):.0f}")
    for name, seconds in figures.items():
        print(f"{name:33} {seconds * 1000:5.0f} ms")
    print(f"{'resident memory':33} {resident / 1e6:5.0f} MB")
    if arguments.chart:
        arguments.chart.write_text(stacked_bars({"voice-agent": stages, "plain pipeline": plain}), encoding="utf-8")


if __name__ == "__main__":
    main()
