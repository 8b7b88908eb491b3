import random
from dataclasses import replace
from datetime import UTC, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.life.world import at
from voice_agent.persona.life.mood import CARE, Effect, after_care, after_talk, feel, low_vitals, mood_at, shown_emotion
from voice_agent.persona.life.vitals import pass_time

START = at("2026-01-06 12:00", UTC)
MIDDLING = replace(mood_at(None, START), health=50, energy=50, hunger=50, happiness=50)
DAY = 24 * 3600
seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def levels(mood):
    return mood.health, mood.energy, mood.hunger, mood.happiness


def later(minutes, **start):
    return mood_at(replace(MIDDLING, **start), START + timedelta(minutes=minutes))


def test_rates_while_it_is_up():
    assert levels(later(20)) == (51, 48, 51, 50)


@pytest.mark.parametrize(("happiness", "faded"), [(90, 89), (10, 11), (50.5, 50)])
def test_happiness_fades_toward_neutral_after_ten_idle_minutes(happiness, faded):
    assert [later(minutes, happiness=happiness).happiness for minutes in (10, 20)] == [happiness, faded]


def test_health_falls_only_while_starving_or_exhausted():
    assert later(20, hunger=90).health == later(20, energy=10).health == 49
    assert later(20, hunger=88, energy=13).health == 51
    assert later(20, hunger=89.5).health == 50


def test_left_alone_it_eats_rests_and_recovers():
    wretched = {"health": 0, "energy": 0, "hunger": 100}
    assert (later(29, **wretched).resting, later(29, **wretched).hunger) == (False, 100)
    assert (later(31, **wretched).resting, later(31, **wretched).hunger) == (True, 15)
    assert later(3 * 24 * 60, **wretched).health == 100


@pytest.mark.parametrize(
    ("action", "expected", "emotion"),
    [
        ("feed", (50, 65, 30, 55), "sad"),
        ("rest", (50, 75, 50, 50), "calm"),
        ("play", (50, 40, 50, 65), "excited"),
        ("pet", (50, 55, 50, 60), "happy"),
    ],
)
def test_care(action, expected, emotion):
    mood = after_care(feel(MIDDLING, "sad", 0.9), action)
    assert (levels(mood), shown_emotion(mood, True)[0]) == (expected, emotion)


def test_feeding_ends_a_hungry_feeling():
    assert shown_emotion(after_care(feel(MIDDLING, "hungry", 0.9), "feed"), True) == ("calm", 0)


@pytest.mark.parametrize(
    ("vital", "edge", "past", "emotion"),
    [
        ("hunger", 70, 71, "hungry"),
        ("energy", 20, 19, "tired"),
        ("happiness", 30, 29, "sad"),
        ("happiness", 80, 81, "happy"),
    ],
)
def test_vitals_lean_the_emotion(vital, edge, past, emotion):
    within, beyond = (replace(MIDDLING, **{vital: level}) for level in (edge, past))
    assert (shown_emotion(within, True)[0], low_vitals(within)) == ("calm", ())
    assert (shown_emotion(beyond, True)[0], low_vitals(beyond)) == (emotion, () if emotion == "happy" else (vital,))
    assert shown_emotion(beyond, False)[0] == "calm"


def test_an_emotion_decays_to_calm():
    shown = [shown_emotion(later(minutes, emotion="angry", intensity=0.8), True) for minutes in (0, 3, 7)]
    assert shown == [("angry", 0.8), ("angry", 0.4), ("calm", 0)]


def test_a_clock_that_goes_back_changes_nothing_and_time_runs_on_from_there():
    back = later(-100_000)
    assert levels(back) == levels(MIDDLING)
    assert levels(mood_at(back, back.as_of + timedelta(minutes=20))) == levels(later(20))


@pytest.mark.parametrize("spread_minutes", [0, 30, 360])
def test_thirty_days_of_talk_and_no_food_usually_find_it_calm_or_happy(spread_minutes):
    for seed in range(15):
        chance, mood, found = random.Random(seed), mood_at(None, START), []
        for day in range(1, 31):
            now = START + timedelta(days=day, minutes=chance.uniform(-spread_minutes, spread_minutes))
            mood = mood_at(mood, now)
            found.append(shown_emotion(mood, True)[0])
            assert mood.health > 95
            for turn in range(5 + 2 * seed):
                mood = after_talk(mood_at(mood, now + timedelta(seconds=30 * turn)), Effect())
        assert sum(emotion in ("calm", "happy") for emotion in found) >= 22, (seed, found)


level = st.integers(0, 400).map(lambda quarters: quarters / 4)
moods = st.builds(
    lambda **fields: replace(MIDDLING, **fields),
    **dict.fromkeys(("health", "energy", "hunger", "happiness"), level),
    idle_seconds=st.integers(0, 1799),
)
spans = st.integers(0, 600) | st.integers(0, 4 * DAY)


@seeded
@given(moods, st.lists(spans, max_size=25))
def test_many_short_steps_equal_one_long_one(mood, steps):
    stepped = mood
    for seconds in steps:
        stepped = pass_time(stepped, seconds)
    assert stepped == pass_time(mood, sum(steps))


def test_a_year_at_once_equals_a_year_of_days_and_millennia_are_no_harder():
    stepped = wretched = replace(MIDDLING, health=0, energy=0, hunger=100)
    for _ in range(365):
        stepped = pass_time(stepped, DAY)
    assert stepped == pass_time(wretched, 365 * DAY)
    assert pass_time(wretched, 10**18).health == 100


@seeded
@given(moods, st.lists(st.sampled_from([*CARE, "talk"]) | spans | st.integers(-DAY, 0), max_size=30))
def test_vitals_stay_between_0_and_100(mood, steps):
    for step in steps:
        if isinstance(step, int):
            mood = mood_at(mood, mood.as_of + timedelta(seconds=step))
        else:
            mood = after_care(mood, step) if step in CARE else after_talk(mood, Effect(happiness=-5))
        assert all(0 <= each <= 100 for each in levels(mood))
        assert 0 <= shown_emotion(mood, True)[1] <= 1
