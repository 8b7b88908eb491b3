"""A wrong clock, a change of zone, and what an earlier release stored."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import insert

from voice_agent.features.reminders import store
from voice_agent.features.reminders.feature import reminders_of


async def dues(app):
    return [(each.text, each.due) for each in await reminders_of(app).pending("local")]


async def give_all(app):
    due = await reminders_of(app).due("local")
    for each in due:
        await reminders_of(app).finish("local", each)
    return len(due)


async def test_a_clock_that_leapt_ahead_takes_nothing_with_it(app, start_app, tell, clock):
    await tell("Remind me every day at 5 pm to stretch")
    await tell("Remind me on Friday at 9 to pay")
    await tell("Remind me every hour until 8 pm to drink")
    before = await dues(app)
    clock.move(days=365)
    assert await give_all(app) == 3
    clock.move(days=-365)
    assert await dues(app) == before

    clock.move(days=365)
    await give_all(app)
    clock.move(days=-365)
    async with start_app() as restarted:
        assert await dues(restarted) == [each for each in before if each[0] == "stretch"]


async def test_a_clock_that_fell_back_brings_nothing_back_for_good(app, tell, clock):
    await tell("Remind me every day at 5 pm to stretch")
    await tell("Remind me at 4 to pay")
    clock.move(hours=4)
    await give_all(app)
    before = await dues(app)
    clock.move(days=-400)
    assert await give_all(app) == 0
    clock.move(days=400)
    assert await dues(app) == before


async def test_a_clock_that_is_trimmed_repeats_nothing(app, start_app, tell, clock):
    await tell("Wake me every day at 3 pm")
    clock.move(hours=1)
    await give_all(app)
    clock.move(seconds=-20)
    async with start_app() as restarted:
        assert await dues(restarted) == await dues(app) == [("", clock.now + timedelta(days=1, seconds=20))]


async def test_a_daily_alarm_follows_the_user_to_another_zone_and_keeps_its_skipped_day(app, tell, clock):
    await tell("Wake me every day at 7")
    await tell("Don't wake me tomorrow")
    await tell("Remind me every day at 9 pm Tokyo time to call")
    await tell("Remind me in three hours to land")
    clock.now = clock.now.astimezone(ZoneInfo("Europe/Paris")) + timedelta(minutes=1)
    assert [f"{text} {due.astimezone(clock.now.tzinfo):%d %H:%M}" for text, due in await dues(app)] == [
        *("land 04 10:00", "call 04 13:00", " 06 07:00")
    ]


async def test_repeats_without_a_rule_go_on_as_they_did(app, http, clock):
    row = {"user_id": "local", "kind": "reminder", "language": "en", "created": "2026-03-01T00:00:00.000+00:00"}
    row |= {"due": "2026-03-04T07:00:00.000+00:00"}
    rows = [row | {"id": id, "text": id, "repeat": repeat} for id, repeat in (("a", "15:00 24"), ("b", "5400"))]
    await app.database.write(lambda connection: connection.execute(insert(store.reminders), rows))
    shown = [each["repeat"] for each in (await http.get("/api/reminders")).json()]
    assert shown == [{"time": "15:00", "weekdays": [3, 5]}, {"seconds": 5400}]
    clock.move(hours=1)
    assert await give_all(app) == 2
    assert await dues(app) == [("b", clock.now + timedelta(minutes=90)), ("a", clock.now + timedelta(days=2))]
