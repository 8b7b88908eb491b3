from datetime import UTC, timedelta, timezone
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.life.world import LONDON, SHOP, at
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.life.schedule import Schedule
from voice_agent.persona.life.timeline import catch_up, move
from voice_agent.persona.scenes import Scenes
from voice_agent.storage.life import SceneEvent

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def bar(*hours, **more):
    states = {"shut": {"next": "setup"}, "setup": {"next": "busy"}, "busy": {"next": "shut"}}
    return Scenes(states=states, schedule=[{"state": "busy", **each} for each in hours], **more)


def scene_at(text, scenes=SHOP):
    return catch_up(scenes, None, [], at(text)).scene


def event(state, start, minutes=None, note=""):
    time = at(start).astimezone(UTC)
    return SceneEvent(start, state, time, minutes and time + timedelta(minutes=minutes), note)


def story(course):
    return [(f"{change.time.astimezone(LONDON):%a %H:%M}", change.state, change.cause) for change in course.changes]


def test_a_week_of_opening_hours():
    course = catch_up(SHOP, scene_at("2026-01-10 12:00"), [], at("2026-01-12 08:00"))
    assert [entry[:2] for entry in story(course)] == [
        *(("Sat 20:00", "closed"), ("Sun 10:00", "open"), ("Sun 16:00", "closed")),
        *(("Mon 07:00", "restocking"), ("Mon 08:00", "open")),
    ]


def test_overnight_hours_run_into_the_next_week_by_allowed_moves():
    scenes = bar({"days": "sun", "start": "22:00", "end": "02:00"})
    course = catch_up(scenes, scene_at("2026-01-10 12:00", scenes), [], at("2026-01-13 12:00"))
    assert [entry[:2] for entry in story(course)] == [
        ("Sun 22:00", "setup"),
        ("Sun 22:00", "busy"),
        ("Mon 02:00", "shut"),
    ]


def test_the_personas_time_zone_outranks_the_users():
    scenes = bar({"start": "08:00", "end": "09:00"}, timezone="Asia/Shanghai")
    assert [scene_at(f"2026-01-06 {clock}", scenes).state for clock in ("00:30", "08:30")] == ["busy", "shut"]


@pytest.mark.parametrize(
    ("day", "opens", "closes"),
    [("2026-03-29", "01:00", "02:00"), ("2026-10-25", "00:30", "03:00")],
    ids=["a skipped time is the jump", "a repeated time is the first"],
)
def test_clock_changes(day, opens, closes):
    schedule = Schedule(bar({"start": "01:30", "end": "03:00"}), LONDON)
    changes = schedule.changes(at(f"{day} 00:00", UTC), at(f"{day} 12:00", UTC))
    assert [(f"{time:%H:%M}", state) for time, state in changes] == [(opens, "busy"), (closes, "shut")]
    assert schedule.state_at(at(f"{day} 01:10", UTC)) == "busy"


def test_a_change_is_not_missed_when_the_zone_is_only_an_offset():
    saturday = catch_up(SHOP, None, [], at("2026-03-28 19:30", UTC)).scene
    assert catch_up(SHOP, saturday, [], at("2026-03-29 09:00", timezone(timedelta(hours=1)))).scene.state == "closed"


@pytest.mark.parametrize("year", [2027, 2527])
def test_a_long_absence_replays_only_its_end(year):
    events = [event("event", "2026-02-01 12:00", 60)]
    course = catch_up(SHOP, scene_at("2026-01-06 12:00"), events, at(f"{year}-01-06 23:00"))
    assert course.scene.state == "closed"
    assert len(course.changes) < 80
    assert ("Sun 13:00", "open", "event_end") in story(course)


def test_a_manual_move_stands_until_the_next_scheduled_change():
    late = move(SHOP, scene_at("2026-01-06 21:00"), "restocking", "page", at("2026-01-06 21:00")).scene
    assert catch_up(SHOP, late, [], at("2026-01-07 07:59")).scene == late
    assert story(catch_up(SHOP, late, [], at("2026-01-07 08:00"))) == [("Wed 08:00", "open", "schedule")]


def test_a_timed_event_outlasts_closing_time():
    events = [event("event", "2026-01-06 19:00", 120, "Cider tasting.")]
    during = catch_up(SHOP, scene_at("2026-01-06 12:00"), events, at("2026-01-06 20:30"))
    assert (during.scene.state, during.scene.note) == ("event", "Cider tasting.")
    after = catch_up(SHOP, during.scene, [], at("2026-01-06 22:00"))
    assert (story(after), after.scene.note) == ([("Tue 21:00", "closed", "event_end")], "")


def test_overlapping_events_return_to_the_state_before_both():
    events = [event("event", "2026-01-06 21:00", 60), event("restocking", "2026-01-06 21:30", 60)]
    course = catch_up(SHOP, scene_at("2026-01-06 20:30"), events, at("2026-01-06 23:00"))
    assert [state for _, state, _ in story(course)] == ["open", "event", "open", "restocking", "closed"]


def test_a_manual_move_ends_an_event():
    during = catch_up(
        SHOP, scene_at("2026-01-06 12:00"), [event("event", "2026-01-06 12:00", 60)], at("2026-01-06 12:10")
    )
    closed = move(SHOP, during.scene, "closed", "api", at("2026-01-06 12:10")).scene
    assert catch_up(SHOP, closed, [], at("2026-01-06 14:00")).scene.state == "closed"


def test_an_edit_may_remove_the_state_and_an_events_state():
    course = catch_up(bar(), scene_at("2026-01-06 12:00"), [event("event", "2026-01-06 12:30")], at("2026-01-06 13:00"))
    assert (story(course), course.spent_events) == ([("Tue 13:00", "shut", "edit")], ("2026-01-06 12:30",))


def test_edited_hours_apply_at_once():
    before = scene_at("2026-01-06 12:00", bar())
    assert catch_up(bar({}), before, [], at("2026-01-06 12:01")).scene.state == "busy"


def test_the_schedule_follows_a_clock_that_was_wrong_by_years():
    corrected = catch_up(SHOP, scene_at("2099-01-06 12:00"), [], at("2026-01-06 12:00")).scene
    assert story(catch_up(SHOP, corrected, [], at("2026-01-06 21:00"))) == [("Tue 20:00", "closed", "schedule")]


START = at("2026-03-26 12:00", UTC)  # the clocks change three days later
states = st.sampled_from(list(SHOP.states))
minutes = st.integers(0, 6 * 24 * 60).map(lambda count: START + timedelta(minutes=count))
queues = st.lists(st.tuples(minutes, states, st.none() | st.integers(1, 2000)), max_size=5).map(
    lambda drawn: [
        SceneEvent(str(number), state, time, length and time + timedelta(minutes=length), f"note {number}")
        for number, (time, state, length) in enumerate(sorted(drawn, key=lambda each: each[0]))
    ]
)


def live(events, visits):
    scene, changes = catch_up(SHOP, None, [], START.astimezone(LONDON)).scene, []
    for time, wish in visits:
        course = catch_up(SHOP, scene, events, time.astimezone(LONDON))
        events = [each for each in events if each.id not in course.spent_events]
        scene, changes = course.scene, [*changes, *course.changes]
        if wish in (scene.state, *SHOP.states[scene.state].next):
            course = move(SHOP, scene, wish, "api", time)
            scene, changes = course.scene, [*changes, *course.changes]
            assert scene.state == wish
        elif wish:
            with pytest.raises(VoiceAgentError, match="cannot go"):
                move(SHOP, scene, wish, "api", time)
    return scene, changes


@seeded
@given(queues, st.lists(st.tuples(minutes, st.none() | states), max_size=12))
def test_every_change_is_an_allowed_move_and_is_recorded(events, visits):
    scene, changes = live(events, visits)  # in any order, so the clock also goes back
    assert all(change.state in SHOP.states[change.previous].next for change in changes)
    path = ["open", *(change.state for change in changes)]
    assert [(change.previous, change.state) for change in changes] == list(pairwise(path))
    assert scene.state == path[-1]


@seeded
@given(queues, st.lists(minutes, min_size=2, max_size=20).map(sorted))
def test_looking_often_changes_nothing(events, times):
    often, often_changes = live(events, [(time, None) for time in times])
    once, once_changes = live(events, [(times[-1], None)])
    assert often_changes == once_changes
    assert (often.state, often.note, often.until, often.since) == (once.state, once.note, once.until, once.since)
