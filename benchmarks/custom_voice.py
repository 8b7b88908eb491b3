"""The time from a GPT-SoVITS server's first audible bytes to a reply's playout queue.

    uv run python -m benchmarks.custom_voice

The server is the fake one, at a real-time factor of 0.05. A bare httpx stream from it is timed in the same run.
"""

import asyncio
import tempfile
from pathlib import Path
from statistics import median

import httpx
import numpy as np

from tests.fakes.gpt_sovits import FakeGptSovits
from tests.fakes.llm_server import FakeLlm
from tests.wiring import open_app
from tts.speaker import Speaker
from voice_agent.call.reply import Reply
from voice_agent.dialogue.pipeline import ask
from voice_agent.voices.drafts import gpt_sovits_draft

TRIES = 30
TEXT = "The tide is coming in quickly tonight."
REFERENCE = "/clips/mia.wav"


def fail(error):
    raise error


async def through_a_reply(conversation, speaker, server):
    loop = asyncio.get_running_loop()
    queued = loop.create_future()

    def note(reply):
        if not queued.done() and any(np.abs(each.samples).max(initial=0) > 0.01 for each in reply.playout.segments):
            queued.set_result(loop.time())

    reply = Reply(ask(conversation, "Hello."), speaker, lambda _: None, note)
    reply.exchange.commit()
    delay = await queued - server.syntheses[-1].first_audio
    reply.cancel()
    await asyncio.wait([reply.task])
    return delay


async def bare(http, server):
    request = server.syntheses[-1]
    async with http.stream("POST", server.url + request.path, json=request.body) as response:
        async for _ in response.aiter_bytes():
            return asyncio.get_running_loop().time() - server.syntheses[-1].first_audio
    raise RuntimeError("the server sent nothing")


async def measure(api, data_dir):
    async with (
        FakeGptSovits(api, factor=0.05, files={REFERENCE: 5}) as server,
        FakeLlm([TEXT]) as llm,
        open_app(data_dir, llm_url=llm.url) as app,
        httpx.AsyncClient(trust_env=False) as http,
    ):
        app.voices.add(gpt_sovits_draft("Mia", server.url, None, "This is my voice.", server_path=REFERENCE))
        speaker = Speaker(app.voices, lambda: ["Mia"], fail, strict=True)
        await speaker.warm()
        ours, floor = [], []
        for _ in range(TRIES):
            ours.append(await through_a_reply(await app.conversation(), speaker, server))
            await asyncio.sleep(0.15)
            floor.append(await bare(http, server))
            await asyncio.sleep(0.15)
    print(
        f"{api:8} median {median(ours) * 1000:.1f} ms, worst {max(ours) * 1000:.1f} ms; "
        f"{median(ours) / median(floor):.1f} times a bare stream's {median(floor) * 1000:.1f} ms"
    )


if __name__ == "__main__":
    for api in ("current", "tagged", "legacy"):
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(measure(api, Path(folder)))
