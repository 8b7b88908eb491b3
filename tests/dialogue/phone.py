"""One end of a call whose clock moves only when the test says so."""

import asyncio

import numpy as np

from tests.fakes.engines import FakeRecognizer, FakeSpeaker
from tests.support import until
from voice_agent.call.live import LiveCalls
from voice_agent.call.session import Session
from voice_agent.dialogue.events import StateChanged


class Phone:
    def __init__(self, conversation, live=None):
        self.events = []
        self.sound = []  # a level for every 20 ms; it names the clause that was playing
        self.recognizer = FakeRecognizer()
        self.speaker = FakeSpeaker()
        self.call = Session(
            conversation, self.recognizer, lambda *_: self.speaker, (live or LiveCalls()).add, self.events.append
        )

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def state(self):
        return ["idle", *(event.state for event in self.seen(StateChanged))][-1]

    @property
    def levels(self):
        """The clauses that sounded, by number."""
        return {level for level in self.sound if level}

    async def run(self, seconds, loud=False):
        for _ in range(round(seconds * 50)):
            self.call.hear(np.full(320, 0.5 * loud, np.float32))
            self.sound.append(round(100 * float(self.call.speak(960)[-1])))
            await asyncio.sleep(0)

    async def say(self, text):
        """Speak for a second, and pause until it is transcribed."""
        self.recognizer.transcripts.append(text)
        await self.run(1, loud=True)
        await self.run(0.2)
        await until(lambda: not self.recognizer.transcripts)
        await asyncio.sleep(0)

    async def synthesized(self, count):
        await until(lambda: len(self.speaker.clauses) >= count)

    async def run_until(self, state):
        async with asyncio.timeout(60):
            while self.state != state:
                await self.run(0.02)

    async def history(self):
        return [(message.role, message.heard_text) for message in await self.call.conversation.log.latest(100)]
