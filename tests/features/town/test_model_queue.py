"""What the town asks of a model, and what it believes."""

import asyncio
import json
from copy import deepcopy
from dataclasses import replace

import pytest

from tests.features.town.lived import everything, ticks, wait
from tests.support import until
from voice_agent.features.town import prompts, town
from voice_agent.features.town.feature import town_of
from voice_agent.features.town.model_queue import HOUR_S, PATIENCE, ModelQueue, may_ask
from voice_agent.features.town.simulation import START, TICKS_A_DAY, simulate
from voice_agent.settings import Settings


@pytest.fixture(scope="module")
def pending_choices(world):
    found = [deepcopy(each) for tick in ticks(world, 1) for each in tick.pending_choices]
    return {each.kind: each for each in found if not each.entry or any(line.gist for line in each.entry.lines)}


def read(world, pending, reply):
    return prompts.read(world, pending, prompts.question(world, pending, [], "en"), reply, "en")


@pytest.mark.parametrize(
    "reply",
    ["", "1", "I think so.", '{"choices": []}', '{"choices": [0]}', '{"choices": [3]}', '{"choices": ["go"]}',
     '{"choices": [true]}', '{"choices": [1, 2]}', '{"choices": [NUMBER]}', '{"choices": ' + "[" * 5000],
)  # fmt: skip
def test_a_choice_that_was_not_offered_is_refused(world, pending_choices, reply):
    assert read(world, pending_choices["react"], reply) is None


def test_a_choice_may_come_in_a_fence(world, pending_choices):
    assert read(world, pending_choices["react"], 'Sure!\n```json\n{"choices": ["2"]}\n```').choices == [1]


def test_a_reworded_talk_must_keep_its_news_and_make_sense(world, pending_choices):
    pending = pending_choices["talk"]
    drafts = [line.text["en"] for line in pending.entry.lines]
    news = next(index for index, line in enumerate(pending.entry.lines) if line.gist)

    def with_line(index, text):
        return read(world, pending, json.dumps({"lines": [*drafts[:index], text, *drafts[index + 1 :]]}))

    assert with_line(0, "What a pleasure to run into you.").lines[0] == "What a pleasure to run into you."
    assert with_line(news, "Nothing much has happened to me.") is None
    for bad in (
        "",
        "...",
        "la la la la la",
        "你好呀朋友",
        "Hello to Napoleon.",
        "I have 97 hats.",
        "<b>Hi</b>",
        drafts[1],
    ):
        assert with_line(0, bad) is None, bad
    assert read(world, pending, json.dumps({"lines": drafts[1:]})) is None


@pytest.mark.parametrize(
    ("settings", "allowed"),
    [
        ({}, True),
        ({"llm_url": "http://localhost:11434/v1"}, True),
        ({"llm_url": "https://api.example.com/v1"}, False),
        ({"llm_url": "http://192.168.1.9:8080"}, False),
        ({"llm_url": "http://127.0.0.1:4000", "llm_api_key": "secret"}, False),
        ({"llm_url": "http://127.0.0.1:11434", "llm_model": "big:120b-cloud"}, False),
        ({"backup_url": "https://api.example.com/v1"}, False),
        ({"llm_url": "https://api.example.com/v1", "summary_url": "http://[::1]:8080"}, True),
        ({"llm_url": "https://api.example.com/v1", "town_model": "any"}, True),
        ({"town_model": "off"}, False),
    ],
)
def test_a_model_that_may_cost_money_needs_consent(settings, allowed):
    assert may_ask(Settings(**settings)) == allowed


async def test_the_queue_goes_by_importance_within_its_budget_and_rests_a_useless_model(app, world, pending_choices):
    asked, clock, reply = [], [0], ['{"choices": [1]}']

    async def ask(question):
        asked.append(question)
        return reply[0]

    async def drain():
        while await model_queue.consult(world, START, "en"):
            pass

    model_queue = ModelQueue(ask, app.memory, lambda: Settings(town_calls_per_hour=5), lambda: clock[0])
    model_queue.post([replace(pending_choices["react"], id=n, importance=0.6 + n / 100) for n in range(20)], START)
    await drain()
    assert list(model_queue.answers) == [19, 18, 17, 16, 15]
    clock[0], reply[0] = HOUR_S, "nonsense"
    await drain()
    assert (len(asked), model_queue.resting) == (5 + PATIENCE, True)
    clock[0] = 2 * HOUR_S
    await drain()
    assert (len(asked), model_queue.used) == (5 + PATIENCE + 1, 5)


async def test_a_day_with_an_eager_model_takes_few_calls_and_its_words_reach_the_record(world):
    materials = []

    async def ask(question):
        materials.append(question.material)
        if '"lines"' not in question.instruction:
            return '{"choices": [1]}'
        lines = [line.partition(": ")[2] for line in question.material.splitlines() if line[0].isdigit()]
        return json.dumps({"lines": [lines[0], *(f"Aye. {line}" for line in lines[1:])]})

    report = await simulate(world, Settings(), 1, 1, ask=ask)
    assert 0 < report["model_answers_used"] <= report["model_calls"] <= len(world.members) * TICKS_A_DAY / 3
    assert '"Aye. ' in report["story"]["days"][0]["text"]
    assert any("remembers:" in each for each in materials)


async def test_a_live_turn_stops_ticks_and_cancels_a_model_call(app, llm, monkeypatch):
    for name in ("LOOK_EVERY_S", "QUIET_S", "SETTLING_S"):
        monkeypatch.setattr(town, name, 0.01)
    app.memory.idle.seconds, llm.replies = 0.01, [[asyncio.Event()]]
    await wait(app, hours=13, minutes=5)
    town_of(app).start()
    await until(lambda: llm.requests)
    assert "remembers:" in llm.requests[0]["messages"][-1]["content"]  # yesterday
    with app.memory.idle.held():
        await llm.hung_up.wait()
        before, calls = len(await everything(app)), len(llm.requests)
        app.wall = app.wall.replace(hour=10)
        await asyncio.sleep(0.1)  # ten of the town's looks at the clock
        assert (len(await everything(app)), len(llm.requests)) == (before, calls)
    await until(lambda: town_of(app)._clock.time.hour == 10)


async def test_nothing_is_sent_to_a_keyed_server_until_the_user_agrees(app, llm):
    await app.change_settings({"llm_api_key": "secret"})
    await wait(app, hours=13, minutes=5)
    arguments = town_of(app).world, app.wall.replace(tzinfo=None), "en"
    assert not await town_of(app).model_queue.consult(*arguments)
    assert not llm.requests
    await app.change_settings({"town_model": "any"})
    assert await town_of(app).model_queue.consult(*arguments)
    assert llm.requests


@pytest.mark.parametrize(("term", "used"), [("PLEASURE", 0), ("sure", 1)])
async def test_blocked_terms_are_whole_words_as_in_a_reply(app, world, pending_choices, term, used):
    lines = ["What a pleasure to run into you.", *(line.text["en"] for line in pending_choices["talk"].entry.lines[1:])]

    async def ask(_):
        return json.dumps({"lines": lines})

    model_queue = ModelQueue(ask, app.memory, lambda: Settings(blocked_terms=[term]), lambda: 0)
    model_queue.post([pending_choices["talk"]], START)
    await model_queue.consult(world, START, "en")
    assert (model_queue.calls, model_queue.used) == (1, used)
