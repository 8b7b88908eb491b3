"""How the town reaches the user, and what of the user reaches the town."""

import pytest

from tests.fakes.llm_server import tool_call
from tests.features.town.lived import LIBRARY, WEDNESDAY, everything, state_of, wait
from tests.wiring import open_http
from voice_agent.features.town import record
from voice_agent.features.town.feature import TownFeature
from voice_agent.features.town.questions import parse_question
from voice_agent.features.town.state import Entry
from voice_agent.features.town.words import say
from voice_agent.language import estimate_tokens

WREN = LIBRARY.get("wren")
ASKED = {
    "day": ["What did you do today?", "Wren, what have you been up to?", "how was your day", "What's new?",
            "Anything interesting happen today?", "你今天干什么了", "你今天都做了些什么？", "今天過得怎麼樣"],
    "now": ["What are you doing?", "where are you right now", "你在干嘛", "你现在在哪儿"],
    "plans": ["What are you doing tonight?", "Any plans for today?", "你今晚有什么安排", "你打算做什么"],
    "neighbour": ["Have you seen Barnaby?", "Where is Tuanzi?", "巴纳比今天怎么样"],
    "weather": ["What's the weather like there?", "你那边天气怎么样"],
}  # fmt: skip
UNRELATED = [
    "Hello!", "How are you?", "I baked bread today.", "What did I do yesterday?", "What is the capital of France?",
    "What did you do that for?", "What can you do?", "Why is the sky blue?", "Tell me a joke.",
    "Who won the World Cup?", "What's new in Python?", "What did you say?",
    "你能做什么", "我今天做了什么", "北京在哪", "你是做什么的", "讲个笑话",
]  # fmt: skip


async def prompt_for(app, llm, message, **body):
    async with open_http(app) as http:
        (await http.post("/api/chat", json={"message": message} | body)).raise_for_status()
    return llm.requests[-1]["messages"][-1]["content"]


def test_questions_about_its_life_are_recognised(world):
    for subject, questions in ASKED.items():
        for question in questions:
            asked = parse_question(question, world, "wren", WEDNESDAY.replace(tzinfo=None))
            assert asked and asked.subject == subject, question


async def test_unrelated_turns_get_nothing(app):
    assert {
        text: notes
        for text in UNRELATED
        if (notes := await app.feature(TownFeature).reporter.inform("local", WREN, text, 150))
    } == {}


async def test_an_event_reaches_the_prompt_when_it_is_asked_about(app, llm):
    event = next(entry for entry in await everything(app) if entry.kind == "event")
    topic = " ".join(event.text["en"].split()[:3])
    assert event.text["en"] in await prompt_for(app, llm, f"What happened with {topic}?")
    assert event.text["zh"] in await prompt_for(app, llm, f"{event.text['zh'][:6]}是怎么回事？", persona="tuanzi")


@pytest.mark.parametrize(("question", "day"), [("What did you do today?", 11), ("你昨天干什么了", 10)])
async def test_a_day_is_told_from_its_own_record_within_the_budget(app, question, day):
    language = "en" if question.isascii() else "zh"
    entries = [entry for entry in await everything(app) if "wren" in entry.own and entry.kind in ("moment", "saw")]
    for budget in (90, 150):
        (note,) = await app.feature(TownFeature).reporter.inform("local", WREN, question, budget)
        assert estimate_tokens(note) <= budget
        assert {entry.time.day for entry in entries if entry.own["wren"][language][1:] in note} == {day}
    assert not await app.feature(TownFeature).reporter.inform("local", WREN, question, 10)


async def test_the_embedded_model_is_not_trusted_with_a_plain_question(app):
    app.configuration.settings = app.settings.model_copy(update={"llm_url": None, "llm_model": None})
    async with open_http(app) as http:
        reply = (await http.post("/api/chat", json={"message": "What are you doing?", "persona": "barnaby"})).json()
    assert reply["reply"].startswith("I'm at Odds and Ends, minding the counter.")


async def test_a_model_may_ask_the_town_what_the_user_put_another_way(app, llm):
    for said, told in (("Did the hours treat you kindly?", True), ("I like jazz.", False)):
        llm.replies = [tool_call("town", {"question": "What did you do today?"}), "Well enough."]
        assert ("True of your life" in await prompt_for(app, llm, said)) == told


async def test_news_is_brought_up_once_for_each_user(app):
    line, heard = await app.feature(TownFeature).reporter.news("local", WREN, "en")
    fresh = (await state_of(app)).residents["wren"].fresh
    assert any(entry.own.get("wren", entry.text)["en"] in line for entry in fresh)
    assert (await app.feature(TownFeature).reporter.news("local", WREN, "en"))[0] == line
    await heard()
    assert (await app.feature(TownFeature).reporter.news("local", WREN, "en"))[0] != line
    assert (await app.feature(TownFeature).reporter.news("ada", WREN, "en"))[0] == line


async def test_what_the_user_says_stays_out_of_town_unless_allowed_and_can_be_taken_back(app, llm):
    async def heard_by(user, listener):
        return await app.feature(TownFeature).reporter.inform(
            user, LIBRARY.get(listener), "What did you do today?", 150
        )

    await prompt_for(app, llm, "I plan to visit Lisbon in May.")
    await wait(app, hours=12)
    met = (await state_of(app)).residents["wren"].met
    while (await state_of(app)).residents["wren"].met == met:
        await wait(app, minutes=55)
    assert not [entry for entry in await everything(app) if entry.confided]
    await app.change_settings({"town_sharing": "on"})
    while not (talks := [entry for entry in await everything(app) if entry.confided]):
        await wait(app, minutes=55)
    listener = list(talks[0].own)[1]
    assert "Lisbon" in str(await heard_by("local", listener))
    assert "Lisbon" not in str([await heard_by("ada", listener), await everything(app), await state_of(app)])
    await app.memory.forget("local", "wren", [talks[0].confided])
    assert "Lisbon" not in str(await heard_by("local", listener))


async def test_a_resident_gives_a_group_call_its_own_account_of_an_event_that_is_spoken_of(app, monkeypatch):
    state = await state_of(app)
    own = say("I saw a seal steal a herring", "我看见海豹偷鱼")
    state.residents["wren"].fresh = [Entry(1, state.time, "event", own, 0.8, own={"wren": own})]
    monkeypatch.setattr(record, "load", lambda _: state)
    witnessed = app.features["town"].witnessed
    assert await witnessed("wren", "I hear that a seal took a herring.", "en") == own["en"]
    assert await witnessed("wren", "I like a good herring.", "en") is None
