"""Damaged messages, sent into a whole call, are answered or ignored, and the call goes on."""

import asyncio
import json
import logging
from functools import partial

import numpy as np

from tests.fakes.engines import FakeRecognizer, FakeSpeaker
from tests.fakes.llm_server import FakeLlm
from tests.fuzz.mutation import NO_HANG, cases, mutate_bytes, mutate_json
from tests.support import until
from tests.wiring import open_app
from voice_agent.call.session import Session
from voice_agent.transport.base import Admission, Transport
from voice_agent.transport.controls import ClientState


def rtvi(kind, **data):
    return {"label": "rtvi-ai", "type": kind, "id": "1", "data": data}


def ours(name, **data):
    return rtvi("client-message", t=name, d=data)


SAMPLES = [
    rtvi("client-ready", version="2.1.0"),
    rtvi("send-text", content="I like green tea.", options={"run_immediately": True, "audio_response": True}),
    rtvi("send-text", content="Remind me in 10 minutes to stretch", options={"audio_response": False}),
    rtvi("send-text", content="我叫小明。", options={"run_immediately": False}),
    {"type": "signalling", "message": {"type": "trackStatus", "receiver_index": 0, "enabled": False}},
    *map(ours, ["ping", "interrupt", "wake", "regenerate"]),
    ours("listening", mode="wake"),
    ours("push-to-talk", enabled=True),
    ours("hold", down=True),
    ours("hold", down=False),
    ours("correct", text="What time is it in Tokyo?"),
]


class Wire(Transport):
    def __init__(self, admission):
        self.told = []
        super().__init__("wire", admission, ClientState(), lambda _: None)

    def _begin(self):
        self._connect()

    def _send(self, text):
        self.told.append(json.loads(text.encode()))

    async def _hang_up(self):
        pass

    def tick(self):
        """Whether there was sound."""
        self.call.hear(np.zeros(320, np.float32))
        return self.call.speak(9600).any()

    async def deliver(self, raw):
        """Returns the types of the answers, once a ping behind it has been answered too."""
        self.told.clear()
        self._on_message(raw)
        self._on_message(json.dumps(ours("ping") | {"id": "behind"}))
        while not any(each.get("id") == "behind" for each in self.told):
            assert not self.ended.is_set(), raw
            await asyncio.sleep(0)
        return [each["type"] for each in self.told if each.get("id") != "behind"]


@NO_HANG
async def test_damaged_messages(tmp_path, caplog, no_leaked_tasks):
    async with FakeLlm(replies=["I see."]) as llm, open_app(tmp_path, llm_url=llm.url, llm_model="fake") as app:
        recognizer = FakeRecognizer()
        recognizer.transcripts.extend([""] * 100_000)
        wire = Wire(
            Admission(
                "local",
                partial(Session, await app.conversation(), recognizer, lambda *_: FakeSpeaker(), app.calls.add),
                app.guests,
            )
        )
        running = asyncio.create_task(wire.run())
        with cases(100) as run:
            for rng in run:
                sample = rng.choice(SAMPLES)
                raw = json.dumps(mutate_json(rng, sample) if (way := rng.random()) < 0.7 else sample)
                answers = await wire.deliver(mutate_bytes(rng, raw.encode()) if way > 0.85 else raw)
                run.outcomes["refused" if "error-response" in answers else "answered" if answers else "quiet"] += 1
                for _ in range(rng.choice([0, 1, 10])):
                    wire.tick()
                    await asyncio.sleep(0)
        llm.replies = ["Still here."]
        await wire.deliver(json.dumps(ours("hold", down=False)))  # a reply waits for as long as the button is down
        await wire.deliver(json.dumps(rtvi("send-text", content="Are you well?")))
        await until(lambda: wire.tick() and "Still here." in json.dumps(wire.told))
        wire.ended.set()
        await running
    assert run.outcomes["refused"] and run.outcomes["answered"]
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []
