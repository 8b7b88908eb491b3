"""The order in which calls get the models that they share."""

import asyncio
import threading

import numpy as np

from tests.fakes.piper import FakePiper
from tests.support import until
from tts.piper_engine import PiperEngine
from tts.voice import PiperVoice
from voice_agent.asr import recognizer
from voice_agent.asr.whisper import Transcript
from voice_agent.worker import Worker


async def test_a_first_pass_overtakes_a_second_opinion_and_abandoned_work_never_runs(monkeypatch):
    order, free = [], threading.Event()

    class Whisper:
        def __init__(self, _): ...

        def transcribe(self, samples, language, names, voice, abandoned, before, hasty, draft):
            order.append(before)
            free.wait()
            return Transcript(before, language)

    def ask(name, hasty):
        return asyncio.create_task(shared.transcribe(np.ones(9, np.float32), "en", [], 1.0, name, hasty=hasty))

    monkeypatch.setattr(recognizer, "Whisper", Whisper)
    shared = recognizer.Recognizer()
    await shared.load(None)
    running = ask("running", True)
    await until(lambda: order)
    waiting = [ask("second opinion", False), ask("abandoned", True), ask("one", True), ask("two", True)]
    await asyncio.sleep(0)
    waiting[1].cancel()
    await asyncio.wait([waiting[1]])
    free.set()
    await asyncio.wait([running, *waiting])
    assert order == ["running", "one", "two", "second opinion"]
    assert not shared.has_time
    await shared.close()


async def test_a_first_clause_is_due_before_a_later_one_that_was_asked_for_earlier(tmp_path, monkeypatch):
    piper, dues, run = FakePiper(tmp_path, monkeypatch), {}, Worker.run

    async def noting(self, job, due):
        dues.setdefault(asyncio.current_task().get_name(), []).append(due)
        return await run(self, job, due)

    async def speak(first):
        voice = PiperVoice(id="amy", name="amy", language="en", model=tmp_path / "en_US-amy-medium.onnx")
        return [audio async for audio in engine.stream(voice, "Hello.", 1.0, patient=True, first=first)]

    monkeypatch.setattr(Worker, "run", noting)
    engine = PiperEngine(piper.catalog, Worker("piper"))
    await asyncio.gather(*(asyncio.create_task(speak(name == "first"), name=name) for name in ("later", "first")))
    await engine.close()
    assert dues["first"][0] < dues["later"][0]
    assert dues["first"][-1] > dues["first"][0]  # what it has in hand buys the others time
