import json
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy.exc import OperationalError

from voice_agent.features.reminders import store as store
from voice_agent.features.reminders.book import MOST_PENDING
from voice_agent.features.reminders.feature import reminders_of


async def pending(http, **params):
    return [(each["due"][5:16], each["text"]) for each in (await http.get("/api/reminders", params=params)).json()]


async def test_a_complete_request_is_set_at_once_in_its_own_language(tell, http, llm):
    assert (
        await tell("Remind me in ten minutes to take my pills.")
        == "Okay, I'll remind you in 10 minutes: take my pills."
    )
    assert await tell("明早八点叫我") == "好的，明天早上8点叫你。"
    assert await tell("Set a timer for 90 seconds") == "Timer set for 90 seconds."
    assert await tell("Wake me at 7 every weekday") == "Okay, your alarm will ring every weekday at 7 AM."
    assert await tell("Wake me at 7 every weekday") == "You already have the alarm every weekday at 7 AM."
    listed = (await http.get("/api/reminders")).json()
    assert [(each["due"], each["text"], each["kind"], each["repeat"]) for each in listed] == [
        ("2026-03-04T14:01:30+08:00", "90-second timer", "timer", None),
        ("2026-03-04T14:10:00+08:00", "take my pills", "reminder", None),
        ("2026-03-05T07:00:00+08:00", "Alarm", "alarm", {"time": "07:00", "weekdays": [1, 2, 3, 4, 5]}),
        ("2026-03-05T08:00:00+08:00", "闹钟", "alarm", None),
    ]
    assert (await pending(http, user="ada"), llm.requests) == ([], [])
    assert (await http.delete(f"/api/reminders/{listed[0]['id']}?user=ada")).status_code == 404
    assert [(await http.delete(f"/api/reminders/{listed[0]['id']}")).status_code for _ in "12"] == [204, 404]


async def test_details_are_asked_for(tell, http, llm):
    llm.replies = ["Good for you."]
    for said, reply in [
        ("Set a reminder.", "What should I remind you about?"),
        ("To pay the rent.", "When should I remind you?"),
        ("On Friday.", "At what time?"),
        ("Four.", "Okay, I'll remind you on Friday, March 6th at 4 PM: pay the rent."),
        ("今天上午九点提醒我喝水", "这个时间已经过去了。要定在什么时候？"),
        ("半小时", "好的，30分钟后提醒你：喝水。"),
        ("Set a timer", "For how long?"),
        ("5", "Timer set for 5 minutes."),
        ("Remind me to rest", "When should I remind you?"),
        ("You know, I had a long nap at three.", "Good for you."),
    ]:
        assert await tell(said) == reply
    assert [text for _, text in await pending(http)] == ["5-minute timer", "喝水", "pay the rent"]


async def test_listing_cancelling_and_undoing(tell, http, clock, llm):
    llm.replies = ["Of what?", "Fine."]
    assert await tell("How long is left?") == "Of what?"
    assert await tell("Cancel the timer") == "You have no timers."
    for request in ("Set a pasta timer for 10 minutes", "Remind me at 5 to stretch", "Remind me at 6 to feed the cat"):
        await tell(request)
    clock.move(seconds=90)
    assert await tell("How long is left?") == "8 minutes and 30 seconds left on your 10-minute timer: pasta."
    assert (await tell("What reminders do I have?")).startswith(
        "You have 3. The 10-minute timer that ends in 8 minutes"
    )
    assert await tell("Cancel the reminder to feed the dog and swim") == "I can't find that reminder."
    assert (await tell("Cancel my reminder")).endswith("Which one should I cancel?")
    assert await tell("Not at all") == "Fine."
    await tell("Cancel my reminder")
    assert await tell("The second one") == "I've cancelled the reminder today at 6 PM: feed the cat."
    assert "feed the cat" in await tell("Undo that")
    assert await tell("取消五点的提醒") == "已经取消了，今天下午5点的提醒：stretch。"
    assert await tell("Cancel all my reminders") == "I've cancelled both."
    await tell("Remind me at 7 to read")
    await tell("Undo that")
    assert await pending(http) == []


async def test_it_claims_nothing_that_it_has_not_stored(app, tell, http, monkeypatch):
    def full(*_):
        raise OperationalError("INSERT", {}, OSError("database or disk is full"))

    with monkeypatch.context() as patch:
        patch.setattr(store, "add", full)
        reply = await tell("Remind me at five to stretch")
    assert reply.startswith("That didn't work.") and "disk is full" in reply
    assert "too long" in await tell(f"Remind me at five to {'stretch ' * 40}")
    assert await pending(http) == []
    await tell("Remind me at five to stretch")
    (one,) = await reminders_of(app).pending("local")
    await reminders_of(app).change("local", put=[replace(one, id=str(n)) for n in range(MOST_PENDING - 1)])
    assert (await tell("Remind me at six to stretch")).startswith("I haven't set it.")


async def test_a_models_call_is_read_and_a_repeated_key_sets_one(app, clock):
    skill = app.skills.get("reminders")
    request = app.skills.request("Don't let the tea stew", "local", app.profile().persona, clock.now, "en")
    for key, time in [
        ("a", "in 4 minutes"),
        ("b", "2026-03-04T14:30:00"),
        ("c", "2026-03-04T07:00Z"),
    ]:
        decided = await skill.consider(request, {"action": "set", "text": key, "time": time})
        for _ in "12":
            await skill.act(request, decided.arguments, key)
    assert [each.due - clock.now for each in await reminders_of(app).pending("local")] == [
        timedelta(minutes=n) for n in (4, 30, 60)
    ]
    assert (await skill.consider(request, {"action": "set", "text": "tea", "time": "soonish"})).question


UNREAD = "Whack the timer on for 9 minutes"


@pytest.mark.parametrize(
    ("written", "reply"),
    [
        ({"action": "set", "kind": "timer", "time": "nine minutes"}, "Timer set for 9 minutes."),
        ({"action": "set", "kind": "timer", "time": "90 minutes"}, "?"),
        ({"action": "set", "kind": "timer", "time": "9 minutes", "text": "the roast"}, "?"),
        ({"action": "set", "kind": "timer"}, "?"),
        ("Of course!", "?"),
    ],
)
async def test_the_models_reading_is_checked_against_what_was_said(tell, http, llm, written, reply):
    llm.replies = [written if isinstance(written, str) else json.dumps(written)]
    assert (await tell(UNREAD)).endswith(reply)
    assert (len(llm.requests), len(await pending(http))) == (1, reply != "?")


async def test_a_proposal_is_set_after_a_yes_or_with_another_time(tell, http, llm):
    llm.replies = ["I do not write JSON."]
    for answer in ("No", "Yes", "At 8"):
        assert (await tell("Remind me at 7 to water the lawn unless it rains")).startswith("Shall I")
        await tell(answer)
        if answer == "Yes":
            assert [due for due, _ in await pending(http)] == ["03-04T19:00"]
            await tell("Cancel it")
    assert [due for due, _ in await pending(http)] == ["03-04T20:00"]


async def test_a_model_can_ask_for_each_action_and_what_loses_one_is_confirmed(app, tell, clock):
    await tell("Set a rice timer for 10 minutes")
    skill = app.skills.get("reminders")
    request = app.skills.request("Do something", "local", app.profile().persona, clock.now, "en")
    for arguments, line, confirmed in [
        ({"action": "add_time", "time": "5 minutes"}, "Okay, that leaves 15 minutes: rice.", False),
        (
            {"action": "take_off_time", "time": "a minute", "which": "rice"},
            "Okay, that leaves 14 minutes: rice.",
            False,
        ),
        ({"action": "pause", "kind": "timer"}, "Paused, with 14 minutes left.", True),
        ({"action": "resume"}, "It's running again, with 14 minutes left.", False),
        ({"action": "move", "time": "20 minutes"}, "Timer set for 20 minutes: rice.", False),
        ({"action": "restart"}, "Timer set for 20 minutes: rice.", False),
        ({"action": "rename", "text": "barley"}, "Okay, it's now called barley.", False),
        ({"action": "cancel", "which": "all"}, "I've cancelled the 20-minute timer: barley.", True),
    ]:
        decided = await skill.consider(request, arguments)
        assert bool(decided.confirm_if_inferred) == confirmed
        assert (await skill.act(request, decided.arguments, str(arguments))).line == line
