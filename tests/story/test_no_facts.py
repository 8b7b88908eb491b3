from tests.skills.rig import say
from voice_agent.memory import Selection
from voice_agent.persona.editing import update_persona


async def test_a_story_yields_no_facts_about_the_user(app):
    async def facts():
        return [each.text for each in await app.memory.browse("local", "mira", Selection(["fact"]), 10)]

    await say(app, "I work as a blacksmith, and I am allergic to silver.")
    assert await facts() == []
    update_persona(app.personas, "mira", {"story": False})
    await say(app, "In real life I work as a nurse.")
    assert await facts() == ["In real life I work as a nurse."]
