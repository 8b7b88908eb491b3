"""The days themselves, with no model."""

from collections import Counter
from copy import deepcopy
from datetime import timedelta
from itertools import pairwise

import pytest

from tests.features.town.lived import LIBRARY, make_world, ticks
from voice_agent.features.town import living, phrases
from voice_agent.features.town.environment import FOUL, sky_at
from voice_agent.features.town.planning import slot_at
from voice_agent.features.town.talk import lines_of
from voice_agent.features.town.tick import Decision, TickInput
from voice_agent.persona.file import validate

DAYS = 10


@pytest.fixture(scope="module")
def days(world):
    """Each tick's time and entries, and each resident's place, step of the plan and fondness."""
    return [
        (
            tick.now,
            tick.entries,
            {
                id: (None if mind.walk else mind.place, slot_at(mind.plan, tick.now), dict(mind.fondness))
                for id, mind in tick.state.residents.items()
            },
        )
        for tick in ticks(world, DAYS)
    ]


@pytest.fixture(scope="module")
def entries(days):
    return [entry for _, some, _ in days for entry in some]


def test_the_seed_decides_the_days(world):
    once, again, other = ([entry for each in ticks(world, 1, seed) for entry in each.entries] for seed in (5, 5, 6))
    assert once == again != other


def test_the_shopkeeper_is_in_his_shop_whenever_it_is_open(days):
    hours = [(now, where["barnaby"][0]) for now, _, where in days]
    open_hours = [place for now, place in hours if now.hour in (range(10, 16) if now.weekday() == 6 else range(8, 20))]
    assert set(open_hours) == {"shop"}
    assert {place for now, place in hours if now.weekday() == 6 and now.hour > 16} - {"shop", None}


def test_everyone_is_home_at_night_and_walks_to_get_anywhere(world, days):
    for id, member in world.members.items():
        assert {where[id][0] for now, _, where in days if now.hour in (1, 2, 3)} == {member.home}
        places = [where[id][0] for _, _, where in days]
        assert not [pair for pair in pairwise(places) if None not in pair and pair[0] != pair[1]]


def test_nobody_takes_a_pastime_out_of_doors_in_the_rain(world, days):
    wet = [slot for now, _, where in days if sky_at(1, now) in FOUL for _, slot, _ in where.values() if slot]
    pastimes = [slot for slot in wet if slot.kind == "pastime"]
    assert pastimes
    assert not [slot for slot in pastimes if world.layout.places[slot.place].outdoors]


def test_plans_follow_from_yesterday_and_bend_for_events_and_mentions(days, entries):
    slots = [slot for _, _, where in days for _, slot, _ in where.values() if slot]
    events = {(entry.time.date(), entry.place) for entry in entries if entry.kind == "event"}
    looks = [slot for slot in slots if slot.why == phrases.CURIOUS]
    assert looks
    assert all((slot.start.date() - timedelta(days=1), slot.place) in events for slot in looks)
    assert {(slot.start.date(), slot.place) for slot in slots if slot.kind == "event"} & events
    assert any(slot.why and "mentioned" in slot.why["en"] for slot in slots)


def test_no_event_or_stroke_of_luck_comes_twice_in_these_days(entries):
    notable = Counter(
        entry.text["en"] for entry in entries if entry.kind in ("event", "moment") and not entry.tells_when
    )
    assert len(notable) > 3 * DAYS
    assert max(notable.values()) == 1


def test_talk_is_in_each_ones_style_and_about_what_happened(world, entries):
    talks = [entry for entry in entries if entry.lines]
    assert len(talks) > 2 * DAYS
    for talk in talks:
        for language in ("en", "zh"):
            said = [line.text[language] for line in talk.lines]
            assert len(set(said)) == len(said)
            assert "{" not in "".join(said)
        opening, (first, second) = talk.lines[0], talk.own
        hellos = world.members[first].routine.lines["hello"]
        assert opening.text["en"] in [line.replace("{name}", world.members[second].name["en"]) for line in hellos]
    by_id = {entry.id: entry for entry in entries}
    heard = [entry for entry in entries if entry.kind == "heard"]
    assert heard
    assert all(by_id[entry.about].time < entry.time for entry in heard)
    assert max(Counter((*entry.own, entry.about) for entry in heard).values()) == 1


def test_a_quarrel_cools_a_friendship_until_they_make_up(days):
    def change(kind):
        for (_, _, before), (_, some, after) in pairwise(days):
            for first, second in (entry.own for entry in some if entry.kind == kind):
                yield after[first][2][second] - before[first][2][second]

    assert max(change("tiff")) < 0 < min(change("mended"))


def test_a_persona_with_no_routine_and_a_night_owl_both_have_days():
    plain = validate({"id": "mira", "name": "Mira"})
    owl = validate({"id": "owl", "name": "Owl", "routine": {"wake": "18:00", "sleep": "04:00", "home": "nowhere"}})
    world = make_world(plain, owl)
    entries, hours = [], set()
    for tick in ticks(world, 1.5):
        entries += tick.entries
        hours |= {tick.now.hour} if slot_at(tick.state.residents["owl"].plan, tick.now) else set()
    assert world.members["mira"].home == world.members["owl"].home == "inn"
    assert any(entry.lines for entry in entries if "mira" in entry.own)
    assert hours == {*range(18, 24), *range(4)}


def until_dilemma(world, kind):
    return next((m.state, each) for m in ticks(world, 3) for each in m.pending_choices if each.kind == kind)


def test_a_models_choice_decides_whether_to_go_and_look(world):
    state, pending = until_dilemma(world, "react")
    for choice, goes in ((0, True), (1, False)):
        mind = living.step(world, deepcopy(state), TickInput({pending.id: Decision([choice])})).state.residents[
            pending.resident
        ]
        assert any(slot.why == pending.situation for slot in mind.plan) == goes
        assert mind.thoughts[-1].by == "model"


def test_a_models_choices_enter_the_plan(world):
    state, pending = next(
        (m.state, each) for m in ticks(world, 1) for each in m.pending_choices if each.resident == "wren"
    )
    planned = [slot.doing["en"] for slot in state.residents["wren"].plan]
    new = [i for i, option in enumerate(pending.options) if not any(option["en"].startswith(each) for each in planned)]
    living.step(world, state, TickInput({pending.id: Decision(new[:2])}))
    fancied = [slot for slot in state.residents["wren"].plan if slot.why == phrases.FANCIED]
    assert pending.options[new[0]]["en"].startswith(fancied[0].doing["en"])


def test_the_bundled_residents_have_every_line_in_both_languages(world):
    for id in world.members:
        own = LIBRARY.get(id).routine.lines
        for move in phrases.LINES:
            assert {*lines_of(world.members[id], move, "en"), *lines_of(world.members[id], move, "zh")} == set(
                own[move]
            )
