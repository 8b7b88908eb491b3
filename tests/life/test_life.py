import asyncio

import pytest

from tests.life.world import KEEPER, PET, PLAIN, SHOP
from voice_agent.errors import VoiceAgentError
from voice_agent.language import has_han
from voice_agent.persona.life import Life, pace_of
from voice_agent.storage import life as store


async def say(life, persona, text, action=None, language="en"):
    moment = await life.consider("ann", persona, text, language, action)
    return moment, await life.commit("ann", persona, moment)


async def test_only_a_commit_has_an_effect_and_only_for_that_user_and_persona(life):
    before = await life.status("ann", PET)
    moment = await life.consider("ann", PET, "我们一起玩吧", "auto")
    assert (moment.action, moment.emotion, moment.pace) == ("play", "excited", pace_of("excited"))
    assert has_han(moment.script)
    assert await life.status("ann", PET) == before
    assert tuple(dict((await life.commit("ann", PET, moment)).vitals).values()) == (100, 60, 30, 75)
    assert (await life.status("bob", PET)).vitals == (await life.status("ann", KEEPER)).vitals == before.vitals


async def test_talk_costs_energy_and_words_move_the_mood(life):
    moment, status = await say(life, PET, "You're so cute.")
    assert (moment.script, moment.notes) == (None, ("You feel happy.",))
    assert (status.vitals.energy, status.vitals.happiness, status.emotion) == (69.75, 63, "happy")


async def test_reactions_vary_and_the_model_hears_of_the_care_once(life):
    scripts = [(await say(life, PET, "", "feed"))[0].script for _ in range(12)]
    assert all(scripts[turn] != scripts[turn + 1] for turn in range(11))
    told = ["snack" in " ".join((await say(life, PET, "Hello."))[0].notes) for _ in range(2)]
    assert told == [True, False]


async def test_care_with_a_question_is_applied_and_left_to_the_model(life):
    moment, status = await say(life, PET, "Have a snack. What did you do today?")
    assert (moment.script, moment.notes, status.vitals.hunger) == (None, ("You were just given a snack.",), 10)


async def test_a_restart_finds_it_resting_and_talk_wakes_it(life, neighbour, clock):
    await say(life, PET, "", "play")
    clock.advance(hours=9)
    assert (await neighbour.status("ann", PET)).activity == "resting"
    moment, status = await say(neighbour, PET, "Hello.")
    assert ("nap" in moment.notes[0], status.activity) == (True, "awake")


async def test_two_processes_lose_no_update(life, neighbour):
    await asyncio.gather(*(say(each, PET, "Hello.") for each in (life, neighbour) * 8))
    assert (await life.status("ann", PET)).vitals.energy == 66


async def test_a_tag_sets_the_emotion_even_without_vitals(life, clock):
    assert (await life.express("ann", PLAIN, "surprised")).emotion == "surprised"
    clock.advance(hours=15)
    status = await life.status("ann", PLAIN)
    assert (status.emotion, status.vitals, status.care_actions, status.warnings) == ("calm", None, (), ())
    with pytest.raises(VoiceAgentError, match="no emotion"):
        await life.express("ann", PLAIN, "smug")


async def test_a_plain_persona_is_considered_without_the_database(clock):
    life = Life(None, clock)
    moment = await life.consider("ann", PLAIN, "Have a snack.", "en")
    assert (moment.action, moment.script, moment.notes) == (None, None, ())
    for action, code in (("feed", "conflict"), ("buy", "invalid")):
        with pytest.raises(VoiceAgentError) as raised:
            await life.consider("ann", PLAIN, "", "en", action)
        assert raised.value.code == code


async def test_the_scene_refuses_in_character_and_with_no_effect(life):
    moment, _ = await say(life, KEEPER, "Can I buy some bread?")
    assert (moment.action, moment.script, moment.notes) == ("buy", None, (SHOP.states["open"].note,))
    await life.stage(KEEPER).move("restocking")
    before = await life.status("ann", KEEPER)
    assert before.care_actions == ("feed", "pet")
    refusals = SHOP.states["restocking"].refusals
    for text, pressed, language, lines in (
        ("Have a snack. I love you. Can I buy some bread?", None, "en", refusals["buy"][:2]),
        ("我想买面包", None, "zh", refusals["buy"][2:]),
        ("", "play", "en", refusals["play"][:1]),
    ):
        moment, status = await say(life, KEEPER, text, pressed, language)
        assert (moment.refused, moment.script in lines, status) == (True, True, before)


async def test_the_scene_is_checked_again_at_commit(life, neighbour):
    spoken = await life.consider("ann", KEEPER, "Let's play!", "en")
    pressed = await life.consider("ann", KEEPER, "", "en", "play")
    await neighbour.stage(KEEPER).move("restocking")
    assert (await life.commit("ann", KEEPER, spoken)).vitals.happiness == 60
    with pytest.raises(VoiceAgentError) as raised:
        await life.commit("ann", KEEPER, pressed)
    assert raised.value.code == "conflict"


async def test_a_due_event_reaches_the_prompt_and_is_recorded_once(life, neighbour, clock):
    await life.stage(KEEPER).queue("event", clock.now.replace(hour=13), 30, "Cider tasting.")
    clock.advance(minutes=70)
    assert "Cider tasting." in (await life.consider("ann", KEEPER, "Hello.", "en")).notes
    await asyncio.gather(life.status("ann", KEEPER), neighbour.status("bob", KEEPER))
    assert [change.cause for change in await life.stage(KEEPER).changes(10)] == ["event"]


async def test_old_changes_are_pruned(life, clock, monkeypatch):
    monkeypatch.setattr(store, "MAX_CHANGES", 5)
    await life.status("ann", KEEPER)
    clock.advance(days=365)
    changes = await life.stage(KEEPER).changes(100)
    assert (len(changes), changes[-1].time) == (5, clock.now.replace(hour=8))
