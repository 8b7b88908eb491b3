"""Voice controls in calls: with scripted words, and then with real speech both ways."""

import asyncio
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.dialogue.phone import Phone
from tests.speech import spoken
from tests.support import until
from tests.wiring import open_app
from tts.audio import RATE, frame_levels
from voice_agent.dialogue.events import ClauseStarted, ListeningChanged, UserWords


@pytest.fixture
async def dial(app):
    phones = []

    async def dial(greet=False):
        phones.append(Phone(await app.conversation(), app.calls))
        phones[-1].call.start(greet=greet)
        return phones[-1]

    yield dial
    for phone in phones:
        await phone.call.close()


async def turn(phone, text):
    await phone.say(text)
    await phone.run_until("speaking")
    await phone.run_until("idle")
    return (await phone.history())[-1][1]


async def overhear(phone, text):
    await phone.say(text)
    await phone.run(3)


async def test_a_quiet_spell_keeps_nothing_across_calls_until_the_name_is_said(app, dial, llm):
    first = await dial()
    await turn(first, "Be quiet for an hour, I have a meeting.")
    before = await first.history()
    await overhear(first, "Let's begin with the budget.")
    await first.call.close()
    second = await dial(greet=True)
    second.call.wake()  # as the page does when a call is started
    await overhear(second, "What time is it?")
    await overhear(second, "Stop.")
    assert (await second.history(), second.levels, second.seen(UserWords)) == (before, set(), [])
    assert [words.text for words in first.seen(UserWords) if "budget" in words.text] == []
    assert second.seen(ListeningChanged) == [ListeningChanged("open", awake=False, muted=False)]

    app.announcer.say("local", "The washing is done.")
    async with asyncio.timeout(30):
        while not second.seen(ClauseStarted):
            await second.run(0.1)
    assert not second.seen(ClauseStarted)[0].spoken

    assert await turn(second, "Wren, we're finished.") == "Just chat."
    assert await turn(second, "That went well.") == "Just chat."
    assert not (await app.preferences.of("local").load()).quiet


async def test_a_timer_rings_in_a_quiet_spell_and_stopping_it_does_not_end_the_spell(app, dial):
    phone = await dial()
    await turn(phone, "Set a timer for one second.")
    await app.preferences.of("local").change(quiet_until=datetime.now(UTC) + timedelta(hours=1))
    await phone.run_until("speaking")
    await phone.run_until("idle")
    assert phone.call.chime.ringing
    await overhear(phone, "Sorry, everyone.")
    await turn(phone, "Okay, stop.")
    await until(lambda: not phone.call.chime.ringing)
    assert [text for role, text in await phone.history() if role == "user"][1:] == ["Okay, stop."]
    assert phone.call.hushed


async def test_a_quiet_spell_runs_out(app, dial):
    await app.preferences.of("local").change(quiet_until=datetime.now(UTC) - timedelta(seconds=1))
    assert await turn(await dial(), "Hello.") == "Just chat."


async def test_what_was_cut_off_is_repeated_whole(dial, llm):
    llm.replies = [whole := "First you go left. Then you go right. Then you cross the long bridge and you are there."]
    phone = await dial()
    await phone.say("How do I get there?")
    await phone.run_until("speaking")
    await phone.synthesized(3)
    await phone.run(1.5)
    await phone.say("Sorry, say that again?")
    await phone.run_until("idle")
    (_, cut), _, (_, again) = (await phone.history())[-3:]
    assert (len(cut) < len(whole), again) == (True, whole)


def level(sound):
    frames = frame_levels(sound, RATE // 100)
    return 20 * np.log10(np.sqrt(np.mean(frames[frames > frames.max() / 10] ** 2)))


def pitch(sound):
    frames = sound[: len(sound) // 2400 * 2400].reshape(-1, 2400)
    loud = frames[np.argsort(frames.std(axis=1))[-20:]]
    likeness = np.fft.irfft(np.abs(np.fft.rfft(loud, 4800)) ** 2)
    return RATE / np.median(120 + likeness[:, 120:600].argmax(axis=1))


async def test_spoken_requests_change_the_sound(tmp_path, llm):
    llm.replies = ["The old mill stands beside the river and the road runs along the wall."]
    flags = {"llm_url": llm.url, "llm_model": "fake", "embeddings": "off", "asr_model": "whisper-base"}
    async with open_app(tmp_path, language="en", **flags) as app:
        await app.load_recognizer(app.settings)
        call = (await app.call_factory())(lambda _: None)
        call.start(greet=False)

        async def reply_to(text, aloud=True):
            """The clock runs only as fast as the call has use for it."""
            sound = []
            if aloud:
                speech = spoken(text, 16_000).astype(np.float32)
                for at in range(0, len(speech), 320):
                    call.hear(speech[at : at + 320])
            else:
                call.write(text)
            async with asyncio.timeout(60):
                while not sound or call.reply:
                    call.hear(np.zeros(320, np.float32))
                    played = call.reply.playout.played if call.reply else 0
                    out = call.speak(9600)
                    fresh = call.reply.playout.played - played if call.reply else 0
                    sound += [out[:fresh]] if fresh > 0 else []
                    await asyncio.sleep(0 if fresh else 0.02)
            return np.trim_zeros(np.concatenate(sound))

        try:
            usual = await reply_to("Tell me about the mill", aloud=False)
            await reply_to("Could you turn the volume all the way up, please?")
            await reply_to("And speak much more slowly.")
            assert app.preferences.of("local").current.speech_rate == 0.6
            changed = await reply_to("Tell me about the mill", aloud=False)
            soft = await reply_to("Set the volume to three.")
        finally:
            await call.close()
    assert 5 < level(changed) - level(usual) < 9
    assert np.abs(changed).max() <= 0.991
    assert level(soft) - level(usual) == pytest.approx(-12, abs=2)
    assert 1.25 < len(changed) / len(usual) < 1.9
    assert pitch(changed) / pitch(usual) == pytest.approx(1, abs=0.15)
