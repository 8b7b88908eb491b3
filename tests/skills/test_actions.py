"""Questions, actions, the log and undo, through the pipeline."""

from dataclasses import replace
from datetime import timedelta

from tests.skills.rig import Lamp, outcomes, redo, say, written
from tests.wiring import open_app, open_http
from voice_agent.dialogue import pipeline
from voice_agent.skills import Answer, Match, Skill, SkillError


async def test_a_question_is_answered_called_off_or_left(app, lamp, llm):
    assert await say(app, "Light the lamp.") == "Which colour?"
    assert await say(app, "Black.") == "Really black?"
    assert lamp.lit == []
    assert await say(app, "Yes please") == "It is black."
    assert await say(app, "Yes") == "Just chat."

    await say(app, "Light the lamp in black")
    assert await say(app, "算了") == "好，那就算了。"
    await say(app, "Light the lamp")
    assert await say(app, "How was your day?") == "Just chat."
    assert await say(app, "Red") == "Just chat."

    await say(app, "Light the lamp")
    conversation = await app.conversation()
    late = conversation.new_message("user", "Red")
    late = replace(late, time=late.time + timedelta(minutes=6))
    assert await written(pipeline.Exchange(conversation, late)) == "Just chat."
    assert (lamp.lit, len(llm.requests)) == (["black"], 4)


async def test_a_message_has_one_effect_however_often_it_is_answered(app, lamp):
    await say(app, "Light the lamp in red")
    assert await redo(app) == await redo(app, "Light the lamp in red!") == "It is red."
    assert len(lamp.keys) == 1
    assert await redo(app, "Light the lamp in blue") == "It is blue."
    assert lamp.lit == ["blue"]
    assert len(set(lamp.keys)) == 2
    assert await redo(app, "Light the lamp in blue, and how are you?") == "It is blue."
    assert await redo(app, "Nice weather") == "The blue is out. Just chat."
    assert await outcomes(app) == [("lamp", "undone")] * 2

    lamp.reversible = False
    await say(app, "Light the lamp in red")
    assert (await redo(app, "Light the lamp in green")).endswith("can't undo it. Do this as well?")
    assert lamp.lit == ["red"]
    assert await say(app, "yes") == "It is green."
    assert await say(app, "Undo that") == "The last thing I did can't be undone."


async def test_a_failure_is_said_and_logged_and_its_retry_has_the_same_key(app, lamp):
    lamp.fault = SkillError("The bulb is gone.")
    assert await say(app, "Light the lamp in red") == "The bulb is gone."
    lamp.fault = KeyError("secret")
    assert await redo(app) == "That didn't work. The server's log says why."
    lamp.fault, lamp.timeout = None, 0.01
    lamp.gate.clear()
    assert "can't tell if it worked" in await redo(app)
    lamp.gate.set()
    del lamp.timeout
    assert await redo(app) == "It is red."
    assert [outcome for _, outcome in await outcomes(app)] == ["failed", "failed", "unknown", "done"]
    assert len(set(lamp.keys)) == 1


async def test_undo_works_after_a_restart_and_for_one_user_only(tmp_path, llm):
    lamp = Lamp()
    async with open_app(tmp_path, llm_url=llm.url) as app:
        app.skills.add(lamp)
        for colour in ("red", "green", "blue"):
            await say(app, f"Light the lamp in {colour}")
    async with open_app(tmp_path, llm_url=llm.url) as app, open_http(app) as http:
        app.skills.add(lamp)
        assert await say(app, "Undo that", "ada") == "There's nothing to undo."
        assert await say(app, "撤销") == "The blue is out."
        assert (await redo(app), lamp.lit) == ("办好了。", ["red", "green"])
        assert await say(app, "undo") == 'Earlier I said, "It is green." Undo that?'
        assert await say(app, "yes") == "The green is out."

        newest = (await http.get("/api/skills/log?limit=4")).json()
        (red,) = (await http.get(f"/api/skills/log?before={newest['entries'][-1]['id']}")).json()["entries"]
        assert (newest["more"], red["arguments"], red["undoable"]) == (True, {"colour": "red"}, True)
        path = f"/api/skills/log/{red['id']}/undo"
        assert (await http.post(f"{path}?user=ada")).status_code == 404
        assert (await http.post(path)).json()["entry"]["outcome"] == "undone"
        assert (await http.post(path)).status_code == 409
    assert lamp.lit == []


async def test_forgetting_any_message_of_a_request_takes_its_words_from_the_log(app, tmp_path):
    for text in ("Light the lamp", "Black", "Yes"):
        await say(app, text)
    conversation = await app.conversation()
    said = await conversation.log.latest(9)
    await conversation.forget([message.id for message in said if "black" in message.text.lower()])
    (run,) = await app.skills.runner.runs("local", 9)
    assert (run.outcome, run.details) == ("done", None)
    assert b"It is black" not in b"".join(path.read_bytes() for path in tmp_path.glob("voice-agent.db*"))


async def test_switches_owners_scenes_and_the_guard_hold_a_skill_back(app, lamp, monkeypatch):
    await app.change_settings({"disabled_skills": ["lamp"]})
    assert await say(app, "Light the lamp in red") == "Just chat."
    await app.change_settings({"disabled_skills": [], "skills": "off"})
    assert await say(app, "Light the lamp in red") == await say(app, "What time is it?") == "Just chat."
    await app.change_settings({"skills": "on"})
    with monkeypatch.context() as patch:
        patch.setattr(app.guard, "before", lambda *_: "Not that.")
        assert await say(app, "Light the lamp in green") == "Not that."

    lamp.owner_only = True
    assert await say(app, "Light the lamp in red", "ada") == "Only the owner can ask me for that."

    barnaby = app.personas.get("barnaby")
    scenes, lamp.scene_action = barnaby.scenes, next(iter(barnaby.scenes.actions))
    shut = next(state for state in scenes.states if lamp.scene_action not in scenes.permitted(state))
    await app.change_settings({"persona": "barnaby"})
    await app.life.stage(barnaby).queue(shut, minutes=10)
    refusals = (*scenes.states[shut].refusals.get(lamp.scene_action, ()), *scenes.actions[lamp.scene_action].refusals)
    assert await say(app, "Light the lamp in red") in refusals
    assert lamp.keys == []


async def test_the_most_confident_skill_that_accepts_wins(app):
    def rated(name, confidence, answer):
        class Rated(Skill):
            def match(self, request):
                return Match(confidence())

            async def consider(self, request, arguments):
                return answer

        Rated.name = name
        return Rated()

    app.skills.add(rated("unsure", lambda: 0.5, Answer("Unsure.")), rated("broken", lambda: 1 / 0, None))
    assert await say(app, "Hm") == "Just chat."
    app.skills.add(rated("fair", lambda: 0.6, Answer("Fair.")), rated("good", lambda: 0.7, Answer("Good.", ["A note"])))
    app.skills.add(rated("declining", lambda: 0.9, None))
    exchange = pipeline.ask(await app.conversation(), "Hm")
    assert (await written(exchange), exchange.skill) == ("Good. Just chat.", "good")
