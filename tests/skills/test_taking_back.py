"""Correct, Another reply and the page's X act on what the user sees, and claim nothing that is no longer so."""

import pytest

from tests.skills.rig import redo, say, written
from tests.wiring import open_http
from voice_agent.dialogue import asking_again, pipeline
from voice_agent.dialogue.chat import write_reply

CHANGED = "I did that, but it has changed since. Ask me again if you want it back."
ID = "5e" * 16


@pytest.fixture
async def http(app):
    async with open_http(app) as client:
        yield client


async def history(http):
    return [each["text"] for each in (await http.get("/api/history")).json()["messages"]]


async def reminders(http):
    return {each["text"]: each["id"] for each in (await http.get("/api/reminders")).json()}


async def test_only_the_message_that_is_named_is_corrected_or_answered_again(http):
    first, second = [(await http.post("/api/chat", json={"message": text})).json() for text in ("One", "Two")]
    for route in ("correct", "regenerate"):
        body = {"message": "Uno", "message_id": first["messages"][0]["id"]}
        assert (await http.post(f"/api/chat/{route}", json=body)).status_code == 409
    await http.post("/api/chat/correct", json={"message": "Dos", "message_id": second["messages"][0]["id"]})
    assert await history(http) == ["One", "Just chat.", "Dos", "Just chat."]


async def test_a_line_that_was_said_unasked_outlives_a_correction(app, http, lamp):
    await say(app, "Light the lamp")
    await say(app, "Red")
    await written(pipeline.say(await app.conversation(), "Time to stretch."))
    assert await redo(app, "Blue") == await redo(app) == "It is blue."
    assert await history(http) == ["Light the lamp", "Which colour?", "Blue", "Time to stretch.", "It is blue."]


async def test_a_message_gives_its_care_once_however_it_is_reworded(app, http):
    async def hunger_after(route, **body):
        (await http.post(f"/api/{route}", json={"persona": "tuanzi", **body})).raise_for_status()
        return round((await http.get("/api/personas/tuanzi/status")).json()["vitals"]["hunger"])

    assert await hunger_after("chat", message="Have a snake") == 30
    for words in ("Have a snack", "Please have a snack!", "Nice weather", "Have a snack"):
        assert await hunger_after("chat/correct", message=words) == 10, words


async def test_another_reply_does_not_claim_what_has_been_taken_back(app, http, lamp):
    await say(app, "Set a timer for 5 minutes")
    await http.delete(f"/api/reminders/{(await reminders(http))['5-minute timer']}")
    assert (await redo(app), await reminders(http)) == (CHANGED, {})
    assert [each["undoable"] for each in (await http.get("/api/skills/log")).json()["entries"]] == [True, False]
    assert "?" not in await redo(app, "Set a timer for 8 minutes")
    assert list(await reminders(http)) == ["8-minute timer"]

    await say(app, "Add eggs to the shopping list")
    await http.delete("/api/lists/shopping")
    assert await redo(app) == CHANGED

    await say(app, "Call me Captain")
    await http.patch("/api/preferences", json={"name": "Ada"})
    assert await redo(app) == CHANGED

    await say(app, "Light the lamp in red")
    (entry,) = (await http.get("/api/skills/log?limit=1")).json()["entries"]
    await http.post(f"/api/skills/log/{entry['id']}/undo")
    assert (await redo(app), lamp.lit) == (CHANGED, [])


async def test_undo_that_takes_back_the_press_and_nothing_else(app, http):
    for text in ("Remind me tomorrow at 9 to stretch", "Remind me tomorrow at 10 to shop"):
        await say(app, text)
    before = await reminders(http)
    await http.delete(f"/api/reminders/{before['stretch']}")
    assert "stretch" in await say(app, "Undo that")
    assert await reminders(http) == before

    packing = (await http.post("/api/lists/Packing", json={"items": ["Socks", "Hat"]})).json()
    for path in (f"packing/{packing['items'][0]['id']}", "packing"):
        entry = (await http.delete(f"/api/lists/{path}")).headers["Log-Entry"]
        (await http.post(f"/api/skills/log/{entry}/undo")).raise_for_status()
        assert (await http.get("/api/lists")).json()[-1] == packing


async def test_a_message_that_is_sent_twice_is_stored_and_acted_on_once(app, http, lamp):
    body = {"message": "Light the lamp in red", "message_id": ID}
    unanswered = await asking_again.ask_once(await app.conversation(), *body.values())
    unanswered.commit()
    await unanswered.stored()
    assert (await http.post("/api/chat", json=body)).json()["reply"] == "It is red."
    assert (await http.post("/api/chat", json=body)).json()["code"] == "duplicate"
    assert (await history(http), lamp.lit) == (["Light the lamp in red", "It is red."], ["red"])


@pytest.mark.parametrize(
    ("route", "expected"),
    [("chat", ["Tell a story", "Once", "Wait", "Yes?"]), ("chat/regenerate", ["Tell a story", "Yes?"])],
)
async def test_a_reply_that_is_cut_short_keeps_its_place_unless_it_is_replaced(app, http, llm, route, expected):
    llm.replies = [["Once upon a time. ", "There was a fox. ", "It ran."]]
    story = pipeline.ask(await app.conversation(), "Tell a story")
    story.commit()
    reply = write_reply(story)
    shown = await anext(reply) + await anext(reply)
    llm.replies = ["Yes?"]
    await http.post(f"/api/{route}", json={"message": "Wait"})
    assert ("fox" in str(llm.requests[-1]["messages"])) == (route == "chat" and "fox" in shown)
    await reply.aclose()
    assert await history(http) == [shown.strip() if each == "Once" else each for each in expected]
