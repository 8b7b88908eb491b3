"""Volume, speed, names, quiet spells, repeating and the clock, in untidy words and by wording alone."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.fakes.llm_server import tool_call
from tests.skills.rig import redo, say
from tests.wiring import open_app, open_http
from voice_agent.storage.preferences import Preferences

NOW = datetime.fromisoformat("2026-03-04T14:05:00+00:00")  # a Wednesday
SETTINGS = {
    "Um, could you, like, turn it down a bit?": {"volume": 5},
    "You're way too loud, turn it down": {"volume": 4},
    "volume to seven, no wait, eight please": {"volume": 8},
    "Put the volume at 35 percent": {"volume": 4},
    "turn it up by three": {"volume": 9},
    "Turn it all the way down": {"volume": 1},
    "That's not loud enough": {"volume": 8},
    "Not so loud!": {"volume": 4},
    "volume 3 out of 10": {"volume": 3},
    "嗯，你声音太大了，小声一点": {"volume": 4},
    "音量调到百分之三十": {"volume": 3},
    "音量调到五，不对，七": {"volume": 7},
    "talk at one point five times speed": {"speech_rate": 1.5},
    "Speak 30% faster": {"speech_rate": 1.3},
    "you're talking too slowly": {"speech_rate": 1.2},
    "Don't talk so fast": {"speech_rate": 0.8},
    "语速调到一点五倍": {"speech_rate": 1.5},
    "你说得太快了": {"speech_rate": 0.8},
    "Speak up and slow down": {"volume": 8, "speech_rate": 0.8},
    "Actually, from now on just call me Dr. Jones, please": {"name": "Dr. Jones"},
    "Don't call me Bob, call me Robert": {"name": "Robert"},
    "call me captain": {"name": "Captain"},
    "以后叫我船长吧": {"name": "船长"},
}
TALK = """Don't turn it up|Turn up the heating|I need to slow down|She talks too fast|Call me a taxi|call me later
Call me crazy, but I love Mondays|Call me when the pasta's done|They call me Red|叫我怎么办|Hello again|Thanks again
So what?|What did you say about Paris?|Shut up, that's amazing!|You're so quiet
What time is the match?|Take that back|And now?|Tomorrow|Talk.|Slowly.|Again."""
QUIET = {
    "Be quiet for an hour, I have a meeting": "04 15:05",
    "Hey, uh, don't talk until 3:30": "04 15:30",
    "Shut up for like ten minutes": "04 14:15",
    "I'm on a call until four, please be quiet": "04 16:00",
    "Don't disturb me for the rest of the day": "05 00:00",
    "Leave me alone until tomorrow morning": "05 09:00",
    "Stay quiet until I call you": "05 14:05",
    "三点之前别打扰我": "04 15:00",
    "安静半小时，不对，两个小时": "04 16:05",
}
CLOCK = {
    "What's the time in, uh, São Paulo?": "It's 11:05 AM in São Paulo.",
    "Give me the current time": "It's 2:05 PM.",
    "what time is it in kenya": "It's 5:05 PM in Kenya.",
    "What's the time difference with Delhi?": "It's 7:35 PM in Delhi. That's 5.5 hours ahead of us.",
    "what time will it be in 90 minutes": "It will be 3:35 PM.",
    "What's the date in three weeks?": "That's Wednesday, March 25th, 2026.",
    "What day is it two weeks from Friday?": "That's Friday, March 20th, 2026.",
    "What's the date three weeks from today?": "That's Wednesday, March 25th, 2026.",
    "What day is a week from tomorrow?": "That's Thursday, March 12th, 2026.",
    "What's the date two months from today?": "That's Monday, May 4th, 2026.",
    "What was the date three days before yesterday?": "That was Saturday, February 28th, 2026.",
    "What's the date ten days after April 3?": "That's Monday, April 13th, 2026.",
    "从明天起三个星期后是几号": "那天是2026年3月26日，星期四。",
    "What was the date two months ago?": "That was Sunday, January 4th, 2026.",
    "What day was last Friday?": "That was Friday, February 27th, 2026.",
    "What's the date of the last Friday of this month?": "That's Friday, March 27th, 2026.",
    "What day is the twenty second?": "That's Sunday, March 22nd, 2026.",
    "what day of the week was July 20th 1969": "That was Sunday, July 20th, 1969.",
    "Is today Monday?": "It's Wednesday, March 4th, 2026.",
    "How many days until Christmas?": "It's 296 days until Friday, December 25th, 2026.",
    "When is Easter next year?": "That's Sunday, March 28th, 2027.",
    "What day is the 30th of February?": "There's no such day.",
    "一百天以后是几月几号": "那天是2026年6月12日，星期五。",
    "离国庆节还有几天": "还有211天，那天是2026年10月1日，星期四。",
    "三天前是几号": "那天是2026年3月1日，星期日。",
}


async def decided(app, text):
    request = app.skills.request(text, "local", app.personas.get("wren"), NOW, "en")
    for choice, *_ in (await app.skills.understand(request)).readings:
        return await choice.skill.consider(choice.request, choice.arguments)
    return None


async def test_each_request_sets_its_values_for_that_user_and_is_undone(app):
    found = {}
    for user, text in enumerate(SETTINGS):
        await say(app, text, str(user))
        found[text] = app.preferences.of(str(user)).current
        await say(app, "Undo that", str(user))
        assert await app.preferences.of(str(user)).load() == Preferences(), text
    assert found == {text: Preferences(**values) for text, values in SETTINGS.items()}
    assert await app.preferences.of("local").load() == Preferences()


async def test_talk_is_left_alone(app):
    said = {text: await say(app, text) for text in TALK.replace("\n", "|").split("|")}
    assert {text: reply for text, reply in said.items() if reply != "Just chat."} == {}


async def test_the_clock_and_the_end_of_a_quiet_spell(app):
    assert {text: getattr(await decided(app, text), "line", None) for text in CLOCK} == CLOCK
    ends = {text: datetime.fromisoformat((await decided(app, text)).arguments["until"]) for text in QUIET}
    assert {text: f"{end:%d %H:%M}" for text, end in ends.items()} == QUIET


async def test_what_is_unclear_is_asked_about(app):
    assert await say(app, "Turn it up to eleven") == "My volume goes from 1 to 10. Which would you like?"
    assert await say(app, "Sorry, what was that?") == "My volume goes from 1 to 10. Which would you like?"
    assert await say(app, "ten") == "The volume is 10 out of 10."
    assert await say(app, "How loud are you set?") == "My volume is 10 out of 10."
    assert await say(app, "Change how fast you talk") == "Faster or slower?"
    assert await say(app, "Louder") == "That's as loud as I go."
    assert await say(app, "Be quiet for three days") == "I can stay quiet for up to 24 hours. How long shall it be?"
    assert await say(app, "What time is it in Canada?") == "Canada has more than one time zone. Which city?"
    assert (await say(app, "Calgary")).endswith("in Calgary.")
    assert await say(app, "call me paulo") == "Shall I call you Paulo from now on?"
    assert await say(app, "No") == "All right, I won't."
    assert await app.preferences.of("local").load() == Preferences(volume=10)


async def test_a_reply_is_repeated_more_slowly_and_kept_out_of_the_log(app):
    assert await say(app, "Say that again") == "There's nothing for me to repeat yet."
    await say(app, "Tell me a joke")
    assert await say(app, "Could you say that again more slowly?") == "Just chat."
    assert app.preferences.of("local").current.speech_rate == 0.8
    assert [run.details.line for run in await app.skills.runner.runs("local", 5)] == ["Done."]
    assert await say(app, "Undo that") == "I'm back at my normal speed."


async def test_a_name_reaches_that_users_prompt_after_a_restart_until_the_setting_changes(tmp_path, llm):
    flags = {"llm_url": llm.url, "llm_model": "fake", "embeddings": "off"}
    async with open_app(tmp_path, **flags) as app:
        await say(app, "Call me Captain")
    async with open_app(tmp_path, **flags) as app:

        async def head(user=None):
            await say(app, "Hello", user)
            return llm.requests[-1]["messages"][0]["content"]

        assert "Captain" in await head()
        assert "Captain" not in await head("ada")
        await app.change_settings({"user_name": "Morgan"})
        assert "Captain" not in await head()


async def test_a_quiet_spell_answers_nothing_else_and_typing_ends_it(app, llm):
    reply = await say(app, "Be quiet for an hour, I have a meeting with the auditors")
    assert (reply.endswith("will still sound."), llm.requests) == (True, [])
    await redo(app)
    assert (await app.preferences.of("local").load()).quiet
    assert await say(app, "That's over") == "Just chat."
    assert not (await app.preferences.of("local").load()).quiet
    assert not Preferences(quiet_until=datetime.now(UTC) + timedelta(days=300)).quiet  # the clock was set back


async def test_a_models_calls_need_the_users_words(app, llm):
    await say(app, "Set the volume to 3")
    for name, arguments in [("undo", {}), ("repeat", {}), ("quiet", {}), ("volume", {"to": 9}), ("clock", {})]:
        llm.replies = [["Nice.", *tool_call(name, arguments)]]
        assert await say(app, "I had soup for lunch") == "Nice.", name
    llm.replies = [tool_call("undo", {})]
    assert await say(app, "Hmm, I'd honestly sooner you could undo that silly business") == (
        'Earlier I said, "The volume is 3 out of 10." Undo that?'
    )


@pytest.mark.parametrize(
    "body", [{"volume": 11}, {"volume": "3"}, {"speech_rate": 0}, {"name": "x" * 41}, {"name": "a\nb"}, {"pitch": 1}]
)
async def test_the_route_refuses_a_bad_value_and_changes_nothing(app, body):
    async with open_http(app) as http:
        assert (await http.patch("/api/preferences", json={"quiet_minutes": 5} | body)).status_code == 422
        assert await app.preferences.of("local").load() == Preferences()
