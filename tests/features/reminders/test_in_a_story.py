import pytest

from tests.features.reminders.test_giving import ringing, run, silent
from voice_agent.features.reminders.feature import reminders_of
from voice_agent.persona.editing import update_persona


@pytest.mark.parametrize(
    ("words", "left"),
    [("Stop.", [1440]), ("Okay, I'm up.", [1440]), ("Snooze", [5, 1440]), ("Ten more minutes", [10, 1440])],
)
async def test_a_ringing_alarm_is_answered_without_leaving_the_story(app, tell, dial, clock, words, left):
    phone = await ringing(app, tell, dial, clock)
    update_persona(app.personas, "wren", {"story": True})
    await phone.say(words)
    await run(app, phone)
    assert await silent(app, phone)
    assert [each.left(clock.now) / 60 for each in await reminders_of(app).pending("local")] == left


@pytest.mark.parametrize("words", ["Stop!", "Stop it.", "Stop the timer!", "Ten more minutes"])
async def test_the_same_words_in_the_story_leave_a_timer_alone(app, tell, clock, words):
    update_persona(app.personas, "wren", {"story": True})
    await tell("OOC: set a timer for an hour")
    await tell(words)
    assert [each.left(clock.now) for each in await reminders_of(app).pending("local")] == [3600]
