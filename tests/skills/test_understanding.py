"""A skill that gives examples: parsing, asking the model, asking the user, and several requests at once."""

import json
import random

import pytest

from tests.fakes.llm_server import error, tool_call
from tests.skills.rig import redo, say
from voice_agent.errors import VoiceAgentError
from voice_agent.nlu.numbers import SMALL, numbers_in
from voice_agent.skills import Act, Answer, Match, Skill, Unparsed


class Kettle(Skill):
    name, description, ability = "kettle", "Boils cups of water.", "boil water"
    samples = (("water for three", {"cups": 3}),)

    def __init__(self):
        self.parameters = {"type": "object", "properties": {"cups": {"type": "integer"}}, "required": ["cups"]}
        self.examples = {
            "boil": ["Boil two cups of water", "Boil me 3 cups", "Make me 5 cups of hot water", "Put the kettle on"],
            "empty": ["Empty the kettle"],
        }
        self.boiled = []

    def parse(self, request, intent):
        numbers = numbers_in(request.words)
        if intent == "empty":
            return Match(0.9, {"cups": 0})
        return Match(0.9, {"cups": int(numbers[0].value)}) if len(numbers) == 1 else Unparsed("How many cups?")

    def follow_up(self, request, arguments):
        numbers = numbers_in(request.words)
        return Match(0.9, {"cups": int(numbers[0].value)}) if len(numbers) == 1 else None

    async def consider(self, request, arguments):
        return Act(arguments, confirm_if_inferred="" if arguments["cups"] else "Empty it?")

    async def act(self, request, arguments, key):
        self.boiled.append(arguments["cups"])
        return Answer(f"Boiled {arguments['cups']}.", undo=arguments)

    async def undo(self, request, data):
        self.boiled.remove(data["cups"])
        return Answer(f"Cooled {data['cups']}.")


@pytest.fixture
def kettle(app):
    app.skills.add(kettle := Kettle())
    return kettle


async def test_the_model_is_asked_and_checked_and_then_the_user(app, llm, kettle):
    assert (await say(app, "Um, could you boil, like, four cups of water?"), llm.requests) == ("Boiled 4.", [])
    llm.replies = ['Here: ```json\n{"cups": 6}\n```']
    assert await say(app, "Boil six cups of water for 2 people") == "Boiled 6."
    shown = [message["content"] for message in llm.requests[0]["messages"]]
    assert shown[1:] == ["water for three", '{"cups": 3}', "Boil six cups of water for 2 people"]
    for llm.replies in (['{"cups": 12}'], ['{"cups": "six"}'], ["Gladly!"], [error(400, "No.")]):
        assert await say(app, "Boil six cups of water for 2 people") == "How many cups?"
    assert await say(app, "Er, seven, no, eight") == "Boiled 8."
    llm.replies = ['{"cups": 2}']
    assert "didn't quite follow" in await say(app, "Boil two cups of water, no wait, the other thing")
    assert kettle.boiled == [4, 6, 8]


async def test_examples_alone_make_a_skill(app, llm):
    class Coin(Skill):
        name = "coin"
        examples = ("Toss a penny for me", "Heads or tails?")

        async def act(self, request, arguments, key):
            return Answer("Heads.")

    app.skills.add(Coin())
    assert [await say(app, text) for text in ("Please toss a penny", "I found a penny")] == ["Heads.", "Just chat."]
    Coin.name, Coin.examples = "other", "Toss a penny"
    with pytest.raises(VoiceAgentError, match="list of sentences"):
        app.skills.add(Coin())


async def test_several_requests_all_run_once_and_are_corrected_one_by_one(app, kettle):
    assert await say(app, "Boil two cups of water, and then make me 5 cups") == "Boiled 2. Boiled 5."
    assert await redo(app) == "Boiled 2. Boiled 5."
    assert await redo(app, "Boil two cups of water, and then make me 6 cups") == "Boiled 2. Boiled 6."
    assert kettle.boiled == [2, 6]
    request = app.skills.request("undo", "local", app.personas.get("wren"), app.now(), "en")
    runner = app.skills.runner
    undone = await runner.undo_together(await runner.last_actions("local"), app.skills.get, request)
    assert ([answer.line for answer in undone], kettle.boiled) == (["Cooled 6.", "Cooled 2."], [])


async def test_questions_come_in_turn_and_a_request_that_no_skill_meets_is_named(app, kettle):
    assert await say(app, "Put the kettle on. Boil me 3 cups. Put the kettle on.") == "Boiled 3. How many cups?"
    assert await say(app, "One") == "Boiled 1. How many cups?"
    assert await say(app, "Never mind") == "All right, I won't."
    assert await say(app, "Boil me 4 cups. Lock the front door.") == 'Boiled 4. I haven\'t done "Lock the front door".'


async def test_talk_around_a_request_is_answered_by_the_character(app, llm, kettle):
    llm.replies = ["Poor you."]
    assert await say(app, "I lost my job and I feel awful, make me 2 cups of hot water") == "Boiled 2. Poor you."
    assert "Boiled 2." in llm.requests[-1]["messages"][-1]["content"]
    assert await say(app, "I lost my job and I feel awful. Put the kettle on.") == "Poor you. How many cups?"
    kettle.ends_turn = True
    assert await say(app, "Boil me 3 cups, I have a meeting") == "Boiled 3."


async def test_a_call_needs_the_users_words_and_one_that_deletes_is_confirmed(app, llm, kettle):
    for said, call in [
        ("I walked 2 miles", tool_call("kettle", {"cups": 2})),
        ("Hi", tool_call("lamp", {"colour": "red"})),
    ]:
        llm.replies, llm._turn = [call, "Lovely."], 0
        assert await say(app, said) == "Lovely."
    kettle.parse = lambda *_: None
    llm.replies = [[*tool_call("kettle", {"cups": 2}, True), *tool_call("kettle", {"cups": 9}, True)]]
    assert await say(app, "Boil two cups of water") == "Boiled 2."
    llm.replies = [tool_call("kettle", {"cups": 0})]
    assert await say(app, "Empty the kettle to zero") == "Empty it?"
    assert await say(app, "Yes, if it has gone cold") == "I need a plain yes or no. Empty it?"
    assert await say(app, "Sure, why not") == "Boiled 0."
    llm.replies, llm._turn = ["Shall I boil 3 cups of water?", tool_call("kettle", {"cups": 3})], 0
    assert [await say(app, text, "ada") for text in ("I fancy tea", "Yes please")][-1] == "Boiled 3."
    llm.replies = [tool_call("lamp", {"colour": "teal"})]
    assert await say(app, "A lamp would be nice") == "Shall I use lamp, with teal?"


async def test_the_prompt_is_told_what_can_be_done(app, kettle):
    assert "boil water" in app.skills.abilities("local", app.personas.get("wren"))
    await app.change_settings({"skills": "off"})
    assert app.skills.abilities("local", app.personas.get("wren")).startswith("You can only talk")


async def test_generated_speech_gives_what_was_meant_or_a_question(app, llm, kettle):
    rng, right = random.Random(14), 0

    def number():
        value = rng.randint(2, 19)
        return value, rng.choice([str(value), SMALL[value]])

    def request(forms):
        (value, said), (_, slip) = number(), number()
        marker = rng.choice(
            [", no wait, ", ", sorry, ", ", I mean ", ", actually no, make it ", ", um, no, ", " no wait "]
        )
        form = rng.choice(forms)
        text = rng.choice([form.format(said), form.format(slip + marker + said), form.format(slip) + marker + said])
        words = text.split(" ")
        words.insert(rng.randrange(len(words)), rng.choice(["um,", "uh", "er,", "", ""]))
        return value, " ".join(words)

    for user in range(80):
        wanted = [request(["boil {} cups of water", "make me {} cups"])]
        wanted += [request(["make me {} cups of hot water"])] * (rng.random() < 0.4)
        text = rng.choice(["", "Hey Wren, ", "Could you ", "OK so, "])
        text += rng.choice([" and ", ", and then ", ". Also, "]).join(words for _, words in wanted)
        kettle.boiled.clear()
        llm.replies = [json.dumps({"cups": 99})]
        reply, meant = (
            await say(app, text + rng.choice(["", ".", ", please", ", thanks!"]), f"u{user}"),
            [v for v, _ in wanted],
        )
        asked = "?" in reply and all(cups in meant for cups in kettle.boiled)
        assert kettle.boiled == meant or asked, (text, reply)
        right += kettle.boiled == meant
    assert right >= 64
