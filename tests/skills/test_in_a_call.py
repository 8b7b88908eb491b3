"""Skills on the call's clock: drafts, false starts, interruptions and hanging up."""

import pytest

from tests.dialogue.phone import Phone
from tests.skills.rig import outcomes, say
from tests.support import until
from voice_agent.dialogue.events import PersonaChanged


@pytest.fixture
async def phone(app):
    phone = Phone(await app.conversation(), app.calls)
    phone.call.start(greet=False)
    yield phone
    await phone.call.close()


async def test_a_draft_does_nothing_and_the_result_follows_the_action(phone, lamp):
    await phone.say("Light the lamp in red.")
    await phone.say("Light the lamp in blue.")  # the same speech, transcribed again after it went on
    assert lamp.keys == []
    lamp.gate.clear()
    await until(lambda: phone.call._machine.phase.name == "READY")
    await phone.run(1)
    await until(lambda: lamp.keys)
    assert phone.speaker.clauses == []
    lamp.gate.set()
    await phone.run_until("idle")
    assert await phone.history() == [("user", "Light the lamp in blue."), ("assistant", "It is blue.")]
    assert lamp.lit == ["blue"]


async def test_an_interrupted_action_finishes_and_the_model_is_told(app, phone, lamp, llm):
    lamp.gate.clear()
    phone.call.write("Light the lamp in red")
    await until(lambda: lamp.keys)
    phone.call.interrupt()
    lamp.gate.set()
    await (await app.conversation()).skills.latest
    assert await outcomes(app) == [("lamp", "done")]
    for told in (True, False):
        await say(app, "Well?")
        assert ("It is red." in llm.requests[-1]["messages"][-1]["content"]) is told


async def test_a_request_before_hanging_up_is_carried_out_and_a_mere_note_is_not(app, phone, lamp):
    await phone.call.note("Light the lamp in green")
    phone.recognizer.transcripts.append("Light the lamp in red")
    await phone.run(1, loud=True)
    await phone.call.close()
    await app.skills.runner.close()
    assert lamp.lit == ["red"]


async def test_a_false_start_that_goes_on_to_call_it_off_leaves_nothing(phone, lamp):
    lamp.gate.clear()
    await phone.say("Light the lamp in red.")
    while not lamp.keys:
        await phone.run(0.02)
    await phone.say("No, never mind.")
    lamp.gate.set()
    await phone.run_until("idle")
    assert await phone.history() == [
        ("user", "Light the lamp in red. No, never mind."),
        ("assistant", "The red is out."),
    ]
    assert lamp.lit == []


async def test_the_persona_changes_once_the_old_one_has_said_so(app, phone):
    wren = phone.call.conversation
    phone.call.write("Let me talk to Barnaby")
    await phone.run_until("speaking")
    assert not phone.seen(PersonaChanged)
    while not phone.seen(PersonaChanged):
        await phone.run(0.02)
    assert (await wren.log.latest(1))[0].heard_text == "All right, here's Barnaby."
    assert phone.call.conversation.profile().persona.id == app.settings.persona == "barnaby"
