"""A whole call, with its pipeline and database, under random orderings of everything that can happen to it."""

import asyncio
import itertools
import random

import pytest

from tests.dialogue.phone import Phone
from tests.fakes.llm_server import Fault, error
from voice_agent.asr.whisper import Transcript
from voice_agent.call.reply import Reply
from voice_agent.errors import VoiceAgentError


class Speech:
    """Each word is a loudness of its own, so a transcript holds exactly the words that its sound does."""

    def __init__(self, rng):
        self.rng = rng
        self.failing = False
        self.excused = set()  # words whose transcription failed, which the user is told

    async def transcribe(self, samples, language, names, voice, before="", draft="", hasty=True):
        words = [f"w{round(level * 1000) - 100}x" for level in dict.fromkeys(samples[samples > 0.05].tolist())]
        for _ in range(self.rng.choice([1, 5, 20])):
            await asyncio.sleep(0)
        if self.failing:
            self.excused.update(words)
            raise VoiceAgentError("It failed.", "asr_failed")
        return Transcript(" ".join(words), language, self.rng.uniform(-2, 2), hasty and self.rng.random() < 0.3)


@pytest.mark.parametrize("seed", range(6))
async def test_it_never_sticks_plays_a_cancelled_reply_or_drops_words(app, llm, monkeypatch, seed):
    rng, numbers, said = random.Random(seed), itertools.count(), []
    speech = Speech(rng)
    answers = ["One two. Three four five six.", "Yes.", error(401, "Bad key"), ["Half of it", Fault.DROP]]
    llm.replies = rng.choices(answers, [4, 2, 1, 1], k=300)
    cancel = Reply.cancel

    def cancel_and_watch(reply):
        cancel(reply)
        reply.playout.read = lambda _: pytest.fail("a cancelled reply was played")

    async def dial():
        phone = Phone(await app.conversation())
        phone.recognizer.transcribe, phone.recognizer.has_time = speech.transcribe, True
        return phone

    monkeypatch.setattr(Reply, "cancel", cancel_and_watch)
    phone = await dial()
    for step in rng.choices(range(10), k=60):
        match step:
            case 0 | 1 | 2:
                said.append(f"w{(number := next(numbers))}x")
                await phone.run(rng.choice([0.16, 0.4, 1.4]), loud=(100 + number) / 500)
            case 3 | 4:
                await phone.run(rng.choice([0.08, 0.3, 1]))
            case 5:
                said.append(f"typed{next(numbers)}x")
                phone.call.write(said[-1])
            case 6:
                phone.call.interrupt()
            case 7:
                speech.failing = rng.random() < 0.3
                phone.speaker.failing = rng.random() < 0.3
            case 8:
                await phone.run_until("idle")
            case 9:
                await phone.call.close()
                phone = await dial()
    await phone.run_until("idle")
    await phone.call.close()
    kept = " ".join(text for role, text in await phone.history() if role == "user")
    assert [word for word in said if word not in kept and word not in speech.excused] == []
