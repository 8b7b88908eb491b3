"""What the bundled rules take, and what they leave to chat."""

from dataclasses import replace
from datetime import datetime

import pytest

from tests.skills.rig import say

NOW = datetime.fromisoformat("2026-03-01T14:05:00+00:00")
OURS = ("clock", "undo", "change_voice", "change_persona", "web_search")
ANSWERS = {
    "What time is it?": "It's 2:05 PM.",
    "Hey Wren, could you tell me what time it is, please?": "It's 2:05 PM.",
    "What's the time in New York right now?": "It's 9:05 AM in New York.",
    "what time is it in Sydney": "It's 1:05 AM on Monday in Sydney.",
    "What day is it today?": "It's Sunday, March 1st, 2026.",
    "What's tomorrow's date?": "Tomorrow is Monday, March 2nd, 2026.",
    "What day was yesterday?": "Yesterday was Saturday, February 28th, 2026.",
    "What day is Christmas?": "That's Friday, December 25th, 2026.",
    "现在几点了？": "现在是下午两点5分。",
    "小雀，请问 现在几点": "现在是下午两点5分。",
    "北京现在几点？": "北京现在是晚上10点5分。",
    "今天几号星期几？": "今天是2026年3月1日，星期日。",
    "Switch to Wren": "That's me. I'm right here.",
}
ACTS = {
    "Use John's voice, please.": {"voice": "en_US-john-medium", "name": "John"},
    "Change your voice to Kristen": {"voice": "en_US-kristin-medium", "name": "Kristin"},
    "把声音换成 Bryce": {"voice": "en_US-bryce-medium", "name": "Bryce"},
    "换回你原来的声音": {"voice": None},
    "Can I talk to Barney?": {"persona": "barnaby", "name": "Barnaby"},
    "Switch to Tuanzi": {"persona": "tuanzi", "name": "Tuanzi"},
    "我想和巴纳比聊天": {"persona": "barnaby", "name": "巴纳比"},
    "叫团字出来": {"persona": "tuanzi", "name": "团子"},
    "叫团子出来吧": {"persona": "tuanzi", "name": "团子"},
    "Search the web for C++ std::vector.": {"query": "C++ std::vector"},
    "Can you look up the Eiffel Tower's height?": {"query": "the Eiffel Tower's height"},
    "帮我上网查一下明天的天气": {"query": "明天的天气"},
}
CHAT = """What time do you usually wake up?|I had a great time|What time is it good to go running?
What time is the match?|What time is it in your story?|Do you have time?|Do you have the time to talk?
Time flies|What a day|What day is best for you?|How was your date?|What's the date of the election?
I asked him what time it is|What year was that?|I love your voice
My voice has changed|I want to talk to my mother|Can I talk to you?|I want to switch to decaf
Change is hard|I should change my character in the game|Use your inside voice|I talked to Barnaby
Let me talk to the manager|I can't undo what I said|Undo is my favourite key|How do I undo a commit?
I wish I could undo that|I look up to my sister|Look up at the stars|Google is a big company
I searched the web all day|The search for meaning never ends|Google fired him|你几点起床？|你一般几点睡觉
我们几点见？|明天几点|几点开会|我今天很开心|今天天气怎么样|时间过得真快|你有时间吗|你生日是几号
你的声音真好听|我想和你聊天|我想换个工作|换成你会怎么办|叫外卖过来|团子好吃吗|他撤销了订单|撤销是什么意思
我在网上查了一下|搜索引擎是什么|网上查不到|我要和妈妈说话|别换声音|Don't change your voice
Don't switch to Barnaby"""


def request_of(app, text):
    return app.skills.request(text, "local", app.personas.get("wren"), NOW, "en")


async def plan(app, text):
    request = request_of(app, text)
    for choice, *_ in (await app.skills.understand(request)).readings:
        if choice.skill.name in OURS and (found := await choice.skill.consider(choice.request, choice.arguments)):
            return found
    return None


async def test_requests_are_understood_and_chat_is_left_alone(app):
    await app.change_settings({"web_search": "http://127.0.0.1:9"})
    assert {text: getattr(await plan(app, text), "line", None) for text in ANSWERS} == ANSWERS
    assert {text: getattr(await plan(app, text), "arguments", None) for text in ACTS} == ACTS
    assert (await plan(app, "Let me talk to Bonneby.")).confirm == "Do you mean Barnaby?"
    assert [text for text in CHAT.replace("\n", "|").split("|") if await plan(app, text)] == []


async def test_a_voice_is_chosen_over_several_turns_and_put_back(app, monkeypatch):
    voices = app.voices.list()
    monkeypatch.setattr(app.voices, "list", lambda: [replace(each, installed=False) for each in voices])
    assert await say(app, "Use a different voice") == "Would you like John, Bryce, Norman or Ljspeech?"
    assert await say(app, "Norman, please") == "Norman's voice has to be downloaded. Go ahead?"
    assert await say(app, "OK") == "I've switched to Norman's voice."
    assert app.settings.voice == "en_US-norman-medium"
    assert await say(app, "Switch to Barnaby", "ada") == "Only the owner can ask me for that."
    assert await say(app, "撤销") == "换回之前的声音了。"
    assert (app.settings.voice, app.settings.persona) == (None, "wren")


@pytest.mark.parametrize("filler", ["please ", "换", "几号", "use ", "look "])
async def test_the_longest_message_that_rules_read_matches_none(app, filler):
    assert await plan(app, (filler * 500)[:495] + " of?") is None
