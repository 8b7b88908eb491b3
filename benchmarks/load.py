"""Calls at once: four with local Whisper and Piper, then one and twenty with every engine faked at a URL.

    uv run python -m benchmarks.load [--local 4] [--remote 20] [--seconds 30] [--servers N]

Each caller is another user, on WebRTC, who speaks, hears the reply out, waits up to two seconds and speaks again.
The language model is always a fake, and the town is off. The callers and the fakes share this machine with the server.
With --servers, that many share one PostgreSQL, and the callers are dealt out among them. A proxy would carry no sound.
"""

import argparse
import asyncio
import itertools
import random
import tempfile
import time
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import cache
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks.call import REPLIES, SAID, paced, trimmed
from tests.fakes.llm_server import FakeLlm
from tests.fakes.speech_server import FakeHttpServer
from tests.fakes.transcription_server import FakeTranscriptionServer
from tests.light_caller import LightCaller, encoded
from tests.postgres import durable_database
from tests.process import ServerProcess, running
from tests.speech import spoken
from tts.audio import RATE, Audio

RECOGNITION_S = SYNTHESIS_S = 0.1
PATIENCE_S = 20


@cache
def wav_of(words):
    """Real speech, since a tone would cost the server less to encode."""
    return Audio(np.resize(trimmed(spoken(REPLIES[0], 24_000)), 7000 * words), 24_000).wav()


class FakeVoice(FakeHttpServer):
    async def answer(self, request, reply):
        await asyncio.sleep(SYNTHESIS_S)
        reply.whole(200, wav_of(len(request.body["input"].split())), "audio/wav")


async def turn(caller, clip):
    """The gap before the reply, or None if there was none."""
    ended = await caller.say(clip)
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE_S):
            while True:
                await asyncio.sleep(0.2)
                if caller.sounds and caller.sounds[-1] > ended and caller.received("state")[-1]["state"] == "idle":
                    return next(at for at in caller.sounds if at > ended) - ended
    states = [each["state"] for each in caller.received("state")[-5:]]
    print(f"   unanswered: {caller.peer.connectionState}, {len(caller.sounds)} packets of sound, last states {states}")
    return None


async def converse(caller, clips, number, seconds, least):
    chance, gaps, end = random.Random(number), [], time.monotonic() + seconds
    await asyncio.sleep(chance.uniform(0, 4))
    while time.monotonic() < end or len(gaps) < least:
        gaps.append(await turn(caller, clips[(number + len(gaps)) % len(clips)]))
        await asyncio.sleep(chance.uniform(0.5, 2))
    return gaps


def cpu_seconds(servers):
    return sum(sum(psutil.Process(each.process.pid).cpu_times()[:2]) for each in servers)


async def measure(servers, label, count, clips, seconds):
    """Prints a row, and returns the median gap."""
    async with AsyncExitStack() as calls:
        clients = (httpx.AsyncClient(base_url=each.url, trust_env=False, timeout=60) for each in servers)
        dealt = itertools.cycle([await calls.enter_async_context(each) for each in clients])
        callers = [await calls.enter_async_context(LightCaller(next(dealt), f"{label} {n}")) for n in range(count)]
        # A first turn loads what is loaded on demand, such as the voice to fall back on, and is not counted.
        await asyncio.gather(*(turn(caller, clips[0]) for caller in callers[: len(servers)]))
        began, used, own = time.monotonic(), cpu_seconds(servers), time.process_time()
        least = len(clips) // count  # the sentences differ in their gaps, so a lone caller says them all
        # Over the time in which every caller is still taking turns.
        talks = asyncio.gather(*(converse(caller, clips, n, seconds, least) for n, caller in enumerate(callers)))
        await asyncio.sleep(seconds)
        wall = time.monotonic() - began
        cores, own = (cpu_seconds(servers) - used) / wall, (time.process_time() - own) / wall
        turns = [gap for gaps in await talks for gap in gaps]
        await asyncio.gather(*(caller.peer.close() for caller in callers))
    gaps = [gap for gap in turns if gap is not None]
    middle, slow = np.percentile(gaps or [np.nan], (50, 90))
    print(
        f"{count:2} {label:6} {len(gaps):3} of {len(turns):3} turns answered, gap {middle * 1000:4.0f} ms "
        f"(90th percentile {slow * 1000:.0f}), {cores / count:.1%} of a core a call, so {count / cores:.1f} calls "
        f"a core; callers and fakes {own:.0%}"
    )
    for text in {notice["text"] for caller in callers for notice in caller.received("notice")}:
        print(f"   notice: {text}")
    return middle


@asynccontextmanager
async def serving(data_dir, llm, count, **settings):
    """`count` servers on PostgreSQL or, for 0, one on SQLite."""
    async with AsyncExitStack() as stack:
        settings |= {"town": "off", "database_url": stack.enter_context(durable_database()) if count else ""}
        env = {f"VOICE_AGENT_{name.upper()}": value for name, value in settings.items()}
        flags, servers = ("--llm-url", llm.url, "--llm-model", "fake", "--max-calls", 1000), []
        for _ in range(count or 1):
            servers.append(await stack.enter_async_context(running(ServerProcess(data_dir, *flags, env=env))))
        yield servers
    for server in servers:
        if "Traceback" in server.output:
            print(server.output)


async def run(arguments, folder, clips):
    async with (
        FakeLlm([paced(reply) for reply in REPLIES]) as llm,
        FakeTranscriptionServer(SAID[1], delay=RECOGNITION_S) as asr,
        FakeVoice() as voice,
    ):
        if arguments.local:
            async with serving(folder / "local", llm, arguments.servers) as servers:
                await measure(servers, "local", arguments.local, clips, arguments.seconds)
        if arguments.remote:
            (far := folder / "remote" / "voices" / "far").mkdir(parents=True)
            (far / "voice.toml").write_text(f'engine = "openai"\nurl = "{voice.url}"\nmodel = "m"\nvoice = "v"\n')
            engines = {"asr_url": asr.url, "asr_model": asr.model, "voice": "far"}
            async with serving(folder / "remote", llm, arguments.servers, **engines) as servers:
                lone = await measure(servers, "remote", 1, clips, arguments.seconds)
                many = await measure(servers, "remote", arguments.remote, clips, arguments.seconds)
            print(f"the median gap of {arguments.remote} calls is {many / lone:.2f} times a lone call's")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("--local", 4), ("--remote", 20), ("--seconds", 30), ("--servers", 0)):
        parser.add_argument(name, type=int, default=default)
    clips = [encoded(trimmed(spoken(text, RATE))) for text in SAID]
    wav_of(1)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(run(parser.parse_args(), Path(folder), clips))


if __name__ == "__main__":
    main()
