"""Lists by voice, by route and by command."""

import json

import pytest
from typer.testing import CliRunner

from tests.fakes.llm_server import FakeLlm, tool_call
from tests.skills.rig import redo, say
from tests.wiring import open_app, open_http
from voice_agent.features.lists import store
from voice_agent.features.lists.commands import cli
from voice_agent.features.lists.feature import lists_of

ADDED = {
    "Add, um, eggs, milk and some mac and cheese to my shopping list": {"shopping": ["eggs", "milk", "mac and cheese"]},
    "Put call Mum and Dad and book the dentist on my to-do list": {"todo": ["call Mum and Dad", "book the dentist"]},
    "We're out of olive oil, put it on the shopping list": {"shopping": ["olive oil"]},
    "add clear the garage to my list of things to do": {"todo": ["clear the garage"]},
    "Add sort my notes to the to do list": {"todo": ["sort my notes"]},
    "Make a note that the code is 4412, and Sam has a key": {"notes": ["the code is 4412, and Sam has a key"]},
    "Could you put sunscreen and two towels on my Beach Trip list?": {"Beach Trip": ["sunscreen", "two towels"]},
    "Create a list called gifts with socks and a scarf": {"gifts": ["socks", "a scarf"]},
    "把牛奶和鸡蛋加到购物清单": {"shopping": ["牛奶", "鸡蛋"]},
    "待办里加一条给妈妈和爸爸打电话": {"todo": ["给妈妈和爸爸打电话"]},
    "记一下，车停在三楼": {"notes": ["车停在三楼"]},
    "把护照放进旅行清单": {"旅行": ["护照"]},
    "My to-do list is a mile long": {},
    "Add salt": {},
    "Don't add milk to the shopping list": {},
}


@pytest.fixture
async def llm(no_leaked_tasks):
    async with FakeLlm(["Just chat."]) as server:
        yield server


@pytest.fixture
async def app(tmp_path, llm):
    async with open_app(tmp_path, llm_url=llm.url, llm_model="fake", embeddings="off") as app:
        yield app


async def held(app, user="local"):
    lists = await lists_of(app).all(user)
    return {each.name: [f"{'-' * item.done}{item.text}" for item in each.items] for each in lists if each.items}


async def test_items_are_kept_in_the_users_words_for_that_user(app):
    found = {}
    for user, text in enumerate(ADDED):
        await say(app, text, str(user))
        found[text] = await held(app, str(user))
    assert found == ADDED
    assert await held(app) == {}


async def test_a_list_is_worked_through(app):
    await say(app, "Add eggs, oat milk, whole milk and buttons to the shopping list")
    await redo(app)
    for text, reply in [
        ("Add bread too", "I've added bread to your shopping list."),
        ("Add Bread to my shopping list", "Your shopping list already had Bread."),
        ("Tick off the egg", "I've ticked eggs off your shopping list."),
        ("Take butter off the shopping list", "I can't find butter on your shopping list."),
        ("Take the milk off the list", "Which one: oat milk or whole milk?"),
        ("the oat milk", "I've removed oat milk from your shopping list."),
        ("Is bread on my shopping list?", "Yes, your shopping list has bread."),
        ("What's on my shopping list?", "Your shopping list has whole milk, buttons and bread."),
        ("Take a note", "What shall I note down?"),
        ("Level 3, row F.", "I've put that in your notes: Level 3, row F."),
        ("What's on my packing list?", "You have no packing list."),
    ]:
        assert await say(app, text) == reply
    assert await held(app) == {"shopping": ["-eggs", "whole milk", "buttons", "bread"], "notes": ["Level 3, row F"]}


@pytest.mark.parametrize(
    "text",
    [
        "Clear my packing list",
        "Delete my packing list",
        "Remove the tent from my packing list",
        "Tick off the tent",
        "Add a stove to my packing list and set a timer for five minutes",
        "Add Dune to my reading list",
    ],
)
async def test_undo_puts_it_back_in_order_and_leaves_later_edits(app, text):
    await lists_of(app).add("local", "Packing", ["tent", "map"])
    before = await held(app)
    await say(app, text)
    assert await held(app) != before
    await lists_of(app).add("local", "Packing", ["rope"])
    await say(app, "Undo that")
    assert await held(app) == {"Packing": ["tent", "map", "rope"]}
    assert len(await lists_of(app).all("local")) == 4
    assert await say(app, "Undo that") == "There's nothing to undo."


async def test_a_request_that_leaves_the_item_out_never_deletes_the_list(app):
    await say(app, "把土豆和排骨加到购物清单")
    await say(app, "土豆不用买了，从清单里删掉")
    assert await say(app, "Delete from my shopping list") == "Which item?"
    assert await held(app) == {"shopping": ["排骨"]}


async def test_a_deletion_that_is_a_guess_is_asked_about(app, llm):
    await lists_of(app).add("local", "shopping", ["jam", "tea"])
    await lists_of(app).add("local", "todo", ["mow"])
    assert await say(app, "Clear the list") == "Which one: your shopping list or to-do list?"
    assert await say(app, "the to-do list") == "I've cleared your to-do list."
    llm.replies = [tool_call("lists", {"action": "remove", "list": "shopping", "items": ["jam"]})]
    assert await say(app, "The jam has no business on my shopping list") == "Remove jam from your shopping list?"
    assert await say(app, "No") == "All right, I won't."
    assert await held(app) == {"shopping": ["jam", "tea"]}


async def test_limits_and_other_users_items_are_refused_and_nothing_changes(app, monkeypatch):
    monkeypatch.setattr(store, "MOST_ITEMS", 2)
    monkeypatch.setattr(store, "MOST_LISTS", 1)
    async with open_http(app) as http:
        item = (await http.post("/api/lists/Trip", json={"items": ["a", " A ", "b"]})).json()["items"][1]["id"]
        for method, path, body, status in [
            ("POST", "trip", {"items": ["c"]}, 413),
            ("POST", "other", {}, 413),
            ("POST", "todo", {"items": ["fine", "x" * 501]}, 422),
            ("POST", "x" * 41, {}, 422),
            ("PATCH", f"trip/{item}", {"text": " "}, 422),
            ("PATCH", f"trip/{item}?user=ada", {"done": True}, 404),
            ("DELETE", f"trip/{item}?user=ada", None, 404),
            ("DELETE", f"trip/{10**30}", None, 404),
            ("DELETE", "nowhere", None, 404),
        ]:
            assert (await http.request(method, f"/api/lists/{path}", json=body)).status_code == status, path
    assert await say(app, "Add a hat to my trip list") == "A list holds up to 2 items, so some have to go first."
    assert await held(app) == {"Trip": ["a", "b"]}


def test_the_command(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(cli, [*arguments, "--data-dir", str(tmp_path)])

    run("add", "groceries", "eggs", "牛奶", "tea")
    run("tick", "shopping", "1")
    run("remove", "shopping", "3")
    assert "no item 9" in str(run("remove", "shopping", "2", "9").exception)
    assert run("show", "shopping").stdout == "shopping\n     1 [x] eggs\n     2 [ ] 牛奶\n"
    run("clear", "shopping")
    assert [each["items"] for each in json.loads(run("show", "--json").stdout)] == [[], [], []]
