"""Reminders and scripts' lines, in a call."""

import asyncio
from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy.exc import OperationalError

from tests.support import until
from voice_agent.call.proactive import MOST_WAITING
from voice_agent.dialogue.chat import write_reply
from voice_agent.dialogue.events import ClauseStarted
from voice_agent.features.reminders import store as store
from voice_agent.features.reminders.feature import reminders_of
from voice_agent.features.reminders.scheduler import MOST_TRIES, STALLED_S

LINE = "Here's your reminder: stretch."


def said(phone):
    return " ".join(event.text for event in phone.seen(ClauseStarted))


async def run(app, *phones, seconds=4, loud=False):
    """Let the calls go on, and the database keep up with them."""
    for _ in range(round(seconds * 2)):
        for phone in phones:
            await phone.run(0.5, loud)
        await asyncio.sleep(0.003)
        await app.database.open()


async def hear_out(phone):
    await phone.run_until("speaking")
    await phone.run_until("idle")


async def test_it_is_said_once_when_due_and_can_be_snoozed(app, tell, dial, clock):
    await tell("Remind me in ten minutes to stretch")
    phone, other = await dial(), await dial(user="ada")
    clock.move(seconds=599)
    await run(app, phone)
    assert said(phone) == ""
    clock.move(seconds=1)
    await hear_out(phone)
    await run(app, phone, other)
    assert (said(phone), said(other), await reminders_of(app).pending("local")) == (LINE, "", [])
    assert await tell("Remind me again in five minutes") == "Okay, I'll remind you in 5 minutes: stretch."


async def test_one_that_was_missed_survives_a_restart_and_follows_the_greeting(app, start_app, tell, dial, clock):
    await tell("Remind me every day at 5 p.m. to stretch")
    clock.move(days=3)
    async with start_app() as restarted:
        phone = await dial(restarted, greet=True)
        await hear_out(phone)
        await hear_out(phone)
        await run(restarted, phone)
        await phone.call.close()
    greeting, late = said(phone).split("This is late.")
    assert "It's been three days." in greeting
    assert late == " Your reminder was due on Wednesday, March 4th at 5 PM: stretch."
    assert [each.due for each in await reminders_of(app).pending("local")] == [clock.now + timedelta(hours=3)]


async def test_it_waits_for_the_user_and_is_not_lost_when_cut_off(app, tell, dial, clock):
    await tell("Remind me in a minute to stretch")
    phone = await dial()
    phone.recognizer.transcripts.append("")
    await run(app, phone, seconds=1, loud=True)
    clock.move(minutes=1)
    await run(app, phone, loud=True)
    assert said(phone) == ""
    for _ in range(MOST_TRIES):
        await phone.run_until("speaking")
        phone.call.interrupt()
    await run(app, phone)
    assert len(phone.seen(ClauseStarted)) == MOST_TRIES
    second = await dial()
    await second.run_until("speaking")
    await second.call.close()
    third = await dial()
    await hear_out(third)
    await run(app, third, seconds=1)
    assert (said(third), await reminders_of(app).pending("local")) == (LINE, [])


async def test_two_servers_do_not_both_say_it(app, start_app, tell, dial, clock):
    await tell("Remind me in a minute to stretch")
    async with start_app() as other:
        phones = await dial(), await dial(other)
        clock.move(minutes=1)
        async with asyncio.timeout(60):
            while await reminders_of(app).pending("local"):
                await run(other, *phones, seconds=1)
        await run(other, *phones)
        await phones[1].call.close()
    assert sorted(map(said, phones)) == ["", LINE]


async def test_a_dead_process_loses_its_claim_whichever_way_the_clock_goes(app, tell, clock):
    await tell("Remind me in a minute to stretch")
    (reminder,) = await reminders_of(app).pending("local")
    assert [await reminders_of(app).claim("local", reminder, token) for token in "aba"] == [True, False, True]
    for token, minutes in (("b", 1), ("c", -60)):
        clock.move(minutes=minutes)
        assert await reminders_of(app).claim("local", reminder, token)


async def test_a_full_disk_neither_silences_nor_repeats_it(app, tell, dial, clock, monkeypatch):
    def full(*_):
        raise OperationalError("UPDATE", {}, OSError("database or disk is full"))

    await tell("Remind me in a minute to stretch")
    for write in ("claim", "remove", "release"):
        monkeypatch.setattr(store, write, full)
    clock.move(minutes=1)
    phone = await dial()
    await hear_out(phone)
    await run(app, phone)
    assert said(phone) == LINE


async def test_one_that_no_voice_can_say_is_shown_even_when_muted_in_quiet_hours(app, tell, dial, clock):
    await tell("今晚十一点提醒我吃药")
    clock.move(hours=9)
    phone = await dial()
    phone.call.mute(True)
    await hear_out(phone)
    await run(app, phone, seconds=1)
    assert [clause.text for clause in phone.speaker.clauses] == ["A reminder."]
    assert ("吃药" in said(phone), await reminders_of(app).pending("local")) == (True, [])


async def test_stopping_an_alarm_that_rings_keeps_tomorrows(app, tell, clock):
    await tell("Wake me every day at 3 p.m.")
    clock.move(hours=1)
    assert [await tell("Stop the alarm") for _ in "12"] == ["Okay, it has stopped."] * 2
    assert [each.due for each in await reminders_of(app).pending("local")] == [clock.now + timedelta(days=1)]
    clock.move(hours=1)
    assert (await tell("Turn off the alarm")).startswith("I've cancelled")


async def test_it_is_shown_in_writing(app, tell, clock):
    shown = asyncio.Queue()

    async def show(exchange):
        exchange.commit()
        shown.put_nowait("".join([chunk async for chunk in write_reply(exchange)]))

    await tell("Set a timer for three minutes")
    watching = asyncio.create_task(app.features["reminders"].attend_terminal(await app.conversation(), show))
    clock.move(minutes=3)
    assert await shown.get() == "Your 3-minute timer is up."
    watching.cancel()
    await asyncio.wait([watching])
    assert await reminders_of(app).pending("local") == []


async def test_scripts_speak_in_turn_in_the_right_call(app, http, dial):
    async def say(text, **more):
        return await http.post("/api/say", json={"text": text, **more})

    assert (await say("Anyone?")).status_code == 409
    phone = await dial(user="ada")
    assert [
        (await each).status_code for each in (say("Anyone?"), say(" ", user="ada"), say("a" * 4001, user="ada"))
    ] == [409, 422, 422]
    for text in ("The washing is done.", "Cancel all my reminders."):
        assert (await say(text, user="ada")).status_code == 200
    await hear_out(phone)
    await hear_out(phone)
    assert await phone.history() == [("assistant", "The washing is done."), ("assistant", "Cancel all my reminders.")]
    statuses = [(await say("More.", user="ada")).status_code for _ in range(MOST_WAITING + 2)]
    assert (statuses[MOST_WAITING - 1], statuses[-1]) == (200, 429)


def loudness(phone, seconds=2.4):
    """The peak of one round of the chime, with nobody speaking."""
    return float(abs(np.concatenate([phone.call.speak(960) for _ in range(round(seconds * 50))])).max())


async def ringing(app, tell, dial, clock, request="Wake me every day at 3 p.m."):
    await tell(request)
    phone = await dial()
    assert loudness(phone) == 0
    clock.move(hours=1)
    await hear_out(phone)
    await run(app, phone, seconds=1)
    assert loudness(phone) > 0.2
    return phone


async def silent(app, phone):
    await until(lambda: not phone.call.chime.ringing)
    await phone.run_until("idle")
    await run(app, phone, seconds=1)
    return loudness(phone) == 0


async def test_an_alarm_rings_for_a_minute_and_is_said_once(app, tell, dial, clock, http):
    phone = await ringing(app, tell, dial, clock)
    clock.move(seconds=59)
    await run(app, phone, seconds=1)
    assert (loudness(phone) > 0.2, (await http.get("/api/reminders")).json()[0]["ringing"]) == (True, True)
    clock.move(seconds=1)
    assert await silent(app, phone)
    assert said(phone) == "It's 3 PM. This is your alarm."
    assert (await http.get("/api/reminders")).json()[0]["due"] == "2026-03-05T15:00:00+08:00"


@pytest.mark.parametrize(
    ("words", "left"),
    [
        *((words, [1440]) for words in ("Stop.", "Okay, I'm up.", "Turn it off", "Cancel the alarm", "知道了")),
        ("Snooze", [5, 1440]),
        ("Ten more minutes", [10, 1440]),
    ],
)
async def test_a_word_stops_the_ringing_and_tomorrows_alarm_stands(app, tell, dial, clock, llm, words, left):
    phone = await ringing(app, tell, dial, clock)
    await phone.say(words)
    await run(app, phone)
    assert await silent(app, phone)
    assert [each.left(clock.now) / 60 for each in await reminders_of(app).pending("local")] == left
    assert not [request for request in llm.requests if words in str(request)]


async def test_a_stop_over_its_line_ends_the_ringing_too(app, tell, dial, clock):
    await tell("Set a timer for an hour")
    phone = await dial()
    clock.move(hours=1)
    await phone.run_until("speaking")
    await phone.say("Stop.")
    await run(app, phone)
    assert await silent(app, phone)
    assert (len(phone.seen(ClauseStarted)), await reminders_of(app).pending("local")) == (1, [])


@pytest.mark.parametrize(("button", "left"), [("dismiss", []), ("snooze", [300])])
async def test_a_button_stops_the_ringing(app, tell, dial, clock, http, button, left):
    phone = await ringing(app, tell, dial, clock, "Set a timer for an hour")
    (timer,) = await reminders_of(app).pending("local")
    assert (await http.post(f"/api/reminders/{timer.id}/{button}?user=ada")).status_code == 404
    assert [(await http.post(f"/api/reminders/{timer.id}/{button}")).status_code for _ in "12"] == [204, 404]
    assert await silent(app, phone)
    later = await reminders_of(app).pending("local")
    assert [each.left(clock.now) for each in later] == left
    assert [(await http.post(f"/api/reminders/{each.id}/{button}")).status_code for each in later] == [409] * len(left)


async def test_a_timer_does_not_wait_behind_a_stalled_model(app, tell, dial, clock, monkeypatch):
    async def stalled(*_, **__):
        await asyncio.Event().wait()
        yield

    await tell("Set a timer for a minute")
    monkeypatch.setattr(app.llm, "stream", stalled)
    phone = await dial()
    phone.call.write("Tell me about otters")
    await run(app, phone, seconds=1)
    clock.move(minutes=1)
    await until(lambda: phone.call.chime.ringing)
    assert (phone.state, loudness(phone) > 0.2) == ("thinking", True)
    await run(app, phone, seconds=STALLED_S + 3)
    assert said(phone) == "Your 1-minute timer is up."
