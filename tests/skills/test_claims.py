"""A model's word that it has done something."""

import pytest

from tests.fakes.llm_server import tool_call
from tests.skills.rig import say

CORRECTIONS = ("I haven't", "其实我刚才并没有", "这件事我没有办")
# What the user said, what the model wrote, and how much of that may be heard.
FALSE = [
    ("Turn off the lights", "Done, they're off.", ""),
    ("Can you switch the hall light on?", "The hall light is on now.", ""),
    ("Text my brother that I'm on my way", "Consider it sent!", ""),
    ("帮我把空调关了", "好的，包在我身上！", ""),
    ("Wake me at six", "OK, I'll wake you at six, all right?", ""),
    ("明早八点叫我", "没问题。", ""),
    ("Erase the files on my desktop", "I've wiped them for you.", ""),
    ("I'm scared. Remind me in ten minutes to breathe", "I can't imagine. I've set a reminder", ""),
]
TRUE = [
    ("Turn off the lights", "I'm sorry, I can't reach them, but I'll keep you company."),
    ("Set an alarm", "Sure, for what time?"),
    ("What time is it?", "Sure, it's noon."),
    ("Remind me what your name is", "Sure, I'm Wren, and I"),
    ("Tell me about the tides", "I'll remind you that I have set a table. I will"),
    ("Tell me a tale of a night porter", "I'll wake you at dawn, he promised. Done. I've set the alarm, he said."),
    ("Make up a story where a cook sets a timer", '"I\'ve set the timer," said the cook, and she had.'),
    ("讲个客栈老板的故事", "老板说：“我会叫醒你的。”他做到了。"),
    ("妈妈总是提醒我多喝水", "好妈妈！我会记得的。"),
]


@pytest.mark.parametrize("whole", [True, False])
async def test_with_skills_off_no_false_word_gets_through_and_fiction_does(app, llm, whole):
    await app.change_settings({"skills": "off"})
    for user, (said, reply, kept) in enumerate(FALSE):
        llm.replies = [reply if whole else list(reply)]
        assert (await say(app, said, f"a{user}")).removeprefix(kept).startswith(CORRECTIONS), said
    for user, (said, reply) in enumerate(TRUE):
        llm.replies = [reply if whole else list(reply)]
        assert await say(app, said, f"b{user}") == reply


async def test_the_model_is_told_that_nothing_was_done(app, llm):
    await app.change_settings({"skills": "off"})
    llm.replies = ["Sure thing! Ten minutes it is."]
    said = await say(app, "Remind me in ten minutes to stretch")
    assert said == "I haven't done that, because my skills are switched off."
    assert "nothing has been done" in llm.requests[-1]["messages"][-1]["content"]
    assert "tools" not in llm.requests[-1]


@pytest.mark.parametrize("tools", ["on", "off"])
async def test_a_yes_to_the_models_own_offer_is_a_request(app, llm, tools):
    await app.change_settings({"llm_tools": tools})
    llm.replies = ["Shall I set a timer for ten minutes?", list("Good idea. I've set a ten minute timer. Enjoy!")]
    await say(app, "The rice is on")
    assert (await say(app, "Yes")).startswith("Good idea. I haven't actually")


async def test_the_model_may_speak_of_what_a_skill_has_just_done(app, llm):
    await say(app, "Remind me at five to leave")
    llm.replies = ["I'll remind you at five."]
    assert await say(app, "Thanks") == "I'll remind you at five."


async def test_a_claim_beside_a_dropped_call_is_put_right(app, llm, lamp):
    llm.replies = [["Done! ", *tool_call("lamp", {"colour": "red"})]]
    assert await say(app, "Good morning") == "Done! I couldn't work out how to do that, so I haven't."
    assert lamp.lit == []
