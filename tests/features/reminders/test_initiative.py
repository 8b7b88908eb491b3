"""Speaking first: the greeting, the topics, and the tact."""

import asyncio
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from voice_agent.call import proactive
from voice_agent.call.session import Session
from voice_agent.dialogue.greeting import absence, greet
from voice_agent.memory.learning.facts import classified
from voice_agent.memory.learning.plans import plan_in
from voice_agent.settings import Settings
from voice_agent.storage.items import Selection

NOW = datetime(2026, 3, 4, 14, tzinfo=ZoneInfo("Asia/Shanghai"))


@pytest.fixture(autouse=True)
def short_idle(monkeypatch):
    """A second of a call's sound counts as five minutes."""
    real = Session.quiet_seconds.fget
    monkeypatch.setattr(Session, "quiet_seconds", property(lambda call: 300 * real(call)))


@pytest.fixture
def remark(app):
    """What it says of its own accord after that much quiet, if anything."""

    async def remark(phone, minutes=5.5):
        await phone.run(minutes / 5)
        before = await phone.history()
        looking = asyncio.create_task(app.initiative.consider(phone.call))
        while not looking.done():
            await (phone.run(0.1) if phone.state != "idle" else asyncio.wait([looking], timeout=0.002))
        await looking
        return " ".join(text for _, text in (await phone.history())[len(before) :])

    return remark


@pytest.fixture
def news(app):
    heard = []

    async def broken(*_):
        raise RuntimeError

    async def source(user, persona, language):
        async def note():
            heard.append((user, persona.name, language))

        return "News.", note

    app.initiative.sources[:] = [broken, source]
    return heard


@pytest.mark.parametrize(
    ("away", "english", "chinese"),
    [
        ({"minutes": 2}, "That was quick.", "这么快又见面了。"),
        ({"hours": 1}, "", ""),
        ({"hours": -5}, "", ""),
        ({"hours": 5}, "It's been a few hours.", "几个小时没见了。"),
        ({"hours": 16}, "We last talked yesterday.", "上次聊天还是昨天呢。"),
        ({"days": 2}, "It's been two days.", "两天没见了。"),
        ({"days": 9}, "It's been about a week.", "差不多一个星期没见了。"),
        ({"days": 365}, "It's been about twelve months.", "差不多十二个月没见了。"),
        ({"days": 400}, "It's been over a year.", "一年多没见了。"),
    ],
)
def test_absence(away, english, chinese):
    assert [absence(NOW - timedelta(**away), NOW, language) for language in ("en", "zh")] == [english, chinese]


async def test_the_greeting_is_the_personas_in_the_language_last_spoken(app, tell, clock):
    await app.change_settings({"language": "auto"})
    await tell("我有哪些提醒")
    clock.move(days=3)
    line = greet(await app.conversation()).moment.script
    assert "三天没见了。" in line
    assert line.replace("三天没见了。", "") in app.profile().persona.greetings


async def test_it_waits_for_a_welcome_moment(app, dial, remark, news, clock, tell):
    phone = await dial()
    assert await remark(phone, minutes=4) == ""
    phone.call.mute(True)
    assert await remark(phone) == ""
    phone.call.mute(False)
    for setting in (
        {"initiative": "never"},
        {"quiet_hours": "13-15"},
        {"quiet_hours": "22-14:01"},
        {"listening": "wake"},
    ):
        await app.change_settings(setting)
        other = await dial()
        assert await remark(other) == "", setting
        await other.call.close()
        await app.change_settings(dict.fromkeys(setting))
    await tell("List my timers")
    assert await remark(phone) == ""
    clock.move(minutes=5)
    assert (await remark(phone), news) == ("News.", [("local", "Wren", "en")])


async def test_it_speaks_less_when_ignored_even_in_a_new_call(app, dial, remark, news, clock, tell):
    await app.change_settings({"initiative": "often"})
    assert await remark(await dial()) == "News."
    for minutes, answer in ((30, False), (60, True), (15, False)):
        phone = await dial()
        clock.move(minutes=minutes - 1)
        assert await remark(phone) == ""
        clock.move(minutes=1)
        assert await remark(phone) == "News."
        if answer:
            await tell("List my timers")


async def test_a_call_looks_for_remarks_by_itself(dial, news, monkeypatch):
    monkeypatch.setattr(proactive, "LOOK_EVERY_S", 0.002)
    phone = await dial()
    await phone.run_until("speaking")
    await phone.run_until("idle")
    assert await phone.history() == [("assistant", "News.")]


async def test_a_plan_is_asked_about_once_unless_forgotten_or_told(app, dial, remark, clock, tell, llm):
    llm.replies = ["Oh!"] * 4
    for plan in (
        "I have a job interview tomorrow.",
        "I plan to paint my fence tomorrow.",
        "I'm flying to Oslo tomorrow.",
    ):
        await tell(plan)
    owner = "local", app.profile().persona.id
    facts = await app.memory.browse(*owner, Selection(["fact"]))
    await app.memory.forget(*owner, [fact.id for fact in facts if "Oslo" in fact.text])
    phone = await dial()
    clock.move(days=1)
    assert await remark(phone) == ""
    await tell("The fence got painted at last.")
    clock.move(days=1)
    assert await remark(phone) == 'You told me, "I have a job interview tomorrow." How did it go?'
    # Not even if the question itself is forgotten.
    await app.memory.forget(*owner, [phone.call.conversation.latest.id])
    clock.move(days=2)
    assert await remark(phone) == ""


@pytest.mark.parametrize(
    ("said", "over", "deed"),
    [
        ("I plan to visit my aunt in May.", "06-01 00", "visit my aunt"),
        ("Next week I'm going to Lisbon.", "03-16 00", "going to Lisbon"),
        ("I have an exam on Friday at 9.", "03-06 12", "an exam"),
        ("I'm seeing Ada this weekend.", "03-09 00", "seeing Ada"),
        ("我明天要去面试。", "03-06 00", "去面试"),
        ("我下周五有个考试。", "03-14 00", "有个考试"),
        ("我打算下个月带我妈去北京。", "05-01 00", "带我妈去北京"),
        ("I plan to learn the cello.", None, None),
        ("I plan to visit Japan in May next year.", None, None),
    ],
)
def test_a_plan_is_over_after_its_date(said, over, deed):
    (subjects, expires), plan = classified(said, NOW), plan_in(said, NOW)
    assert "plan" in subjects
    assert (expires and f"{expires.astimezone(NOW.tzinfo):%m-%d %H}", plan and plan.deed) == (over, deed)


async def test_a_turn_of_mood_is_remarked_on_once(app, clock):
    (persona, user), mood = (app.personas.get("tuanzi"), "local"), app.initiative.sources[-1]
    assert await mood(user, persona, "zh") is None
    for _ in range(3):
        await app.life.commit(user, persona, await app.life.consider(user, persona, "", "zh", "pet"))
    clock.move(minutes=8)
    line, heard = await mood(user, persona, "zh")
    assert "心" in line
    await heard()
    assert await mood(user, persona, "zh") is None


def test_quiet_hours_as_people_write_them():
    written = ["22:00-08:00", "22-8", "10PM to 8am", " 22：00～8：00 "]
    assert {Settings(quiet_hours=each).quiet_hours for each in written} == {"22:00-08:00"}
    assert {Settings(quiet_hours=each).quiet_hours for each in ("OFF", False, "none")} == {"off"}
    for bad in ("night", "25-8", "8-8", "22:00"):
        with pytest.raises(ValidationError, match="two different times"):
            Settings(quiet_hours=bad)
