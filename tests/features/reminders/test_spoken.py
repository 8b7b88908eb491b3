"""Requests spoken through a call by Piper voices, and heard by the real VAD and Whisper."""

import asyncio

import numpy as np
import soxr

from tests.fakes.engines import FakeSpeaker
from tests.speech import model, spoken
from tts import audio
from voice_agent import asr
from voice_agent.call.session import Session
from voice_agent.dialogue.events import UserWords
from voice_agent.features.reminders.feature import reminders_of

BLOCK = asr.RATE // 50
JOHN, KRISTIN = "en_US-john-medium", "en_US-kristin-medium"
# Who says what, and the minutes to each one that is then pending, with * if it repeats
SCRIPT = [
    (JOHN, "Set a timer for ten minutes, no wait, twenty.", "20"),
    (KRISTIN, "Add five minutes.", "25"),
    (KRISTIN, "Um, wake me every day at seven.", "25 1020*"),
    (JOHN, "Don't wake me tomorrow.", "25 2460*"),
]


async def test_untidy_requests_and_a_stop_over_the_ringing(app, clock):
    await app.recognizer.load(model("whisper-base"))
    events, reminders = [], reminders_of(app)
    call = Session(await app.conversation(), app.recognizer, lambda *_: FakeSpeaker(), app.calls.add, events.append)
    call.start(greet=False)

    async def play(sound, echo=0.0):
        """The microphone hears `sound`, and some of the loudspeaker."""
        for start in range(0, len(sound) - BLOCK, BLOCK):
            loudspeaker = soxr.resample(call.speak(audio.RATE // 50), audio.RATE, asr.RATE)
            call.hear(sound[start : start + BLOCK] + echo * loudspeaker)
            await asyncio.sleep(0)

    async def say(voice, text, echo=0.0):
        events.clear()
        await play(spoken(text, asr.RATE, voice=voice), echo)
        async with asyncio.timeout(60):
            while not (heard := [each.text for each in events if isinstance(each, UserWords) and each.final]):
                await play(np.zeros(3 * BLOCK, np.float32), echo)
                await asyncio.sleep(0.02)
        await quiet()
        pending = await reminders.pending("local")
        return heard, " ".join(f"{each.left(clock.now) / 60:.0f}{'*' * bool(each.repeat)}" for each in pending)

    async def quiet():
        async with asyncio.timeout(60):
            while call.quiet_seconds < 1:
                await play(np.zeros(10 * BLOCK, np.float32))
                await asyncio.sleep(0.002)

    try:
        for voice, text, expected in SCRIPT:
            heard, pending = await say(voice, text)
            assert pending == expected, heard
        clock.move(minutes=25)
        while not call.reply:
            await play(np.zeros(2 * BLOCK, np.float32))
        await play(np.zeros(5 * BLOCK, np.float32))
        await quiet()
        assert call.chime.ringing
        heard, pending = await say(JOHN, "Okay, stop.", echo=0.3)
        assert pending == "2435*", heard
    finally:
        await call.close()
