"""Facts stay true as a life changes, with a model and without."""

import json
from datetime import timedelta

import pytest

from tests.releases.readings import RELEASES
from tests.talk import chat, have_said, notes, texts
from voice_agent.memory.learning.learner import STOPPED

US = "local", "wren"


async def tell(app, *said, ago=STOPPED, persona="wren"):
    conversation = await app.conversation("local", persona)
    for text in said:
        await have_said(conversation, text, ago=ago)
        await app.memory.learn_from("local", persona, (await conversation.log.latest(2))[0])


async def recall(app, text, budget=480, persona="wren"):
    return "\n".join((await app.memory.recall("local", persona, text, budget=budget)).lines)


async def review(app, scribe, outdated=(), facts=()):
    changes = [{"note": number, "because": words} for number, words in outdated]
    scribe.replies = [json.dumps({"summary": "NONE", "outdated": changes, "facts": [{"text": each} for each in facts]})]
    while await app.learner.step():
        pass


@pytest.mark.parametrize("budget", [100, 480])
@pytest.mark.parametrize(
    ("first", "later", "asked"),
    [
        ("I work at the Crown.", "They fired me.", "Hello."),
        ("Our cat is called Mabel.", "Mabel ran away.", "Should I buy cat food?"),
        ("My wife is called Ines.", "Ines and I are no longer together.", "What would my wife like?"),
        ("The allotment takes all my Sundays.", "I gave up the allotment.", "Who has all my Sundays?"),
        ("I drive a Skoda.", "I sold the car.", "Is my Skoda due a service?"),
        ("我的猫叫汤圆。", "汤圆上周去世了。", "我想给猫买个玩具。"),
        ("我住在苏州。", "我搬到宁波了。", "你好"),
    ],
)
async def test_what_changed_comes_along(app, first, later, asked, budget):
    await tell(app, first, "The kettle is loud.", "Bricks are heavy.", later, "Rivers are long.")
    found = await recall(app, asked, budget)
    assert found.index(first) < found.index(later)


async def test_a_stale_line_never_goes_alone(app):
    await tell(app, "I work at the Crown.", "Bricks are heavy.", "I quit the Crown after one row too many.")
    for budget in range(10, 80, 3):
        found = await recall(app, "Hello.", budget)
        assert "work at" not in found or "quit" in found


async def test_a_second_thought_in_the_next_message_comes_along(app):
    await tell(app, "My niece is called Freya.", "Sorry, Frida.")
    assert "Frida" in await recall(app, "What is my niece called?")


async def test_what_bears_on_safety_outlasts_any_budget(app):
    await tell(app, "I take warfarin.", "My name is Ada.", "我对海鲜过敏。", "Sesame brings me out in hives.")
    found = await recall(app, "How far is the moon?", 20)
    assert all(word in found for word in ("warfarin", "海鲜", "Sesame"))


async def test_a_plan_lapses_after_its_date(app):
    await tell(app, "I have an audition tomorrow.", ago=timedelta(days=3))
    await tell(app, "I'm flying to Oslo next week.")
    plans = await recall(app, "What are my plans?")
    assert ("Oslo" in plans, "audition" in plans) == (True, False)
    assert "now past, the user: I have an audition" in await recall(app, "When was my audition?")


async def test_make_believe_gives_no_facts_until_it_ends(app):
    await tell(app, "Let's pretend I'm a pirate.", "I live on a galleon.")
    assert "in a story, the user: I live on a galleon." in await recall(app, "Where is my galleon?")
    await tell(app, "Okay, enough pretending.", "Write a story about me. I work as a spy.", "I live in Bath.")
    assert await texts(app, "fact") == ["I live in Bath."]
    assert "galleon" not in await recall(app, "Where do I live?")
    pending = await app.memory.pending(*US)
    assert [each.text for each in pending if each.role == "user"] == ["Okay, enough pretending.", "I live in Bath."]


async def test_a_date_in_the_future_does_not_outrank_later_truth(app):
    line = {"kind": "fact", "key": "home", "scope": "general"}
    for time, text in (("2150-01-01", "Lives in Leeds."), ("2026-01-01", "Lives in York.")):
        await app.memory.import_lines(*US, json.dumps(line | {"time": time, "text": text}).encode())
    assert await texts(app, "fact") == ["Lives in York."]
    await tell(app, "I work at the Crown.", ago=timedelta(days=-900))
    await tell(app, "I quit the Crown.")
    found = await recall(app, "Hello.")
    assert found.index("Some time ago, the user: I work at") < found.index("I quit")


async def test_a_shared_fact_reaches_every_persona_until_it_is_overtaken(app):
    await tell(app, "I live in Bath.", "I like jazz.")
    home, _ = await notes(app, "fact")
    assert await recall(app, "Hello.", persona="barnaby") == ""
    await app.memory.edit(*US, home.id, shared=True)
    assert (await recall(app, "Do I like jazz?", persona="barnaby")).endswith(", the user: I live in Bath.")
    assert (await app.memory.recall("bob", "barnaby", "Hello.", budget=480)).lines == ()
    await tell(app, "I have left Bath.")
    assert await recall(app, "Hello.", persona="barnaby") == ""


async def test_a_model_sees_the_older_facts_and_retires_one(app, scribe):
    await tell(app, "I work at the Crown.", "My name is Ada.", ago=timedelta(hours=3))
    await review(app, scribe)
    await tell(app, "I quit the Crown.")
    await review(app, scribe, [(1, "I quit the Crown."), (2, "I quit the Crown."), (99, "")])
    assert "1. I work at the Crown." in scribe.requests[-1]["messages"][-1]["content"]
    assert await texts(app, "fact") == ["My name is Ada.", "I quit the Crown."]
    assert await texts(app, "fact", superseded=True) == ["I work at the Crown."]
    await app.memory.forget(*US, (await notes(app, "fact"))[1].sources)
    assert await texts(app, "fact") == ["I work at the Crown.", "My name is Ada."]


async def test_a_model_updates_in_its_own_words_but_may_lose_nothing(app, scribe):
    await tell(app, "I work at the Crown.", "I'm allergic to wasps, badly.", "I live in Bath.", "I quit the Crown.")
    written = ["The user no longer works at the Crown.", "The user is allergic to wasps.", "The user lives in Bath."]
    await review(app, scribe, facts=written)
    assert await texts(app, "fact") == ["I'm allergic to wasps, badly.", "The user lives in Bath.", "I quit the Crown."]


async def test_a_model_cannot_retire_on_no_grounds(app, scribe):
    said = ["I live in Bath.", "I'm allergic to wasps.", "I live in a flat with a view.", "I stopped jogging."]
    await tell(app, *said)
    await review(app, scribe, [(1, said[2]), (1, "I moved to Rome."), (2, said[3]), (3, said[0])])
    assert await texts(app, "fact") == said


async def test_the_first_releases_paraphrases_give_way_to_the_users_words(app):
    def message(id, text):
        return {"id": id, "time": f"2026-03-0{id}T10:00:00Z", "role": "user", "text": text}

    def fact(source, text, key):
        values = {"kind": "fact", "id": f"f{source}", "key": key, "scope": "general", "sources": [source]}
        return message(source, text) | values

    said = ["I live in Dundee.", "I moved to Debian.", "I work at the Crown.", "I quit the Crown.", "My name is Eda."]
    lines = [message(str(id), text) for id, text in enumerate(said, 1)]
    lines += [fact("1", "The user lives in Dundee.", "home"), fact("2", "The user lives in Debian.", "home")]
    lines += [fact("3", "The user works at the Crown.", "employer"), fact("5", "The user's name is Ada.", "name")]
    await app.memory.import_lines(*US, "\n".join(map(json.dumps, lines)).encode())
    await app.memory.examine()
    assert await texts(app, "fact") == [*said[:4], "The user's name is Ada."]
    assert len(await texts(app, "fact", superseded=True)) == 3
    assert "Eda" not in await recall(app, "What is my name?")


async def test_a_released_export_is_examined_whole(app):
    await app.memory.import_lines(*US, (RELEASES / "0.1.0" / "memory.jsonl").read_bytes())
    before = await texts(app, "fact", superseded=None)
    await app.memory.examine()
    assert set(before) < set(await texts(app, "fact", superseded=None))
    assert all(fact.origin == "quote" or fact.pinned for fact in await notes(app, "fact"))


@pytest.mark.parametrize(
    ("said", "echo", "old", "new"),
    [
        ("I live in Leeds.", "How is Leeds?", "Leeds", "I live in York."),
        ("I live in Leeds.", "How is Leeds?", "Leeds", None),
        ("我住在杭州。", "杭州怎么样？", "杭州", "我住在苏州。"),
        ("我住在杭州。", "杭州怎么样？", "杭州", None),
    ],
)
async def test_nothing_brings_back_what_was_corrected_or_deleted(app, llm, scribe, said, echo, old, new):
    conversation, llm.replies = await app.conversation(), ["I see.", echo, "I see.", "I see.", "I see."] * 2
    for text in (said, "I bought a kiln at the auction.", "Hello.", "Thanks.", "Okay."):
        await chat(conversation, text)
    scribe.replies = ["No idea."]
    await app.learner.step()
    assert old in (await texts(app, "summary"))[0]
    (fact,) = await notes(app, "fact")
    expected = await app.memory.fallout(*US, [fact.id], text=new)
    assert {said, echo} <= {item.text for item in expected.withheld.values()}
    await (app.memory.edit(*US, fact.id, text=new) if new else app.memory.forget(*US, [fact.id]))
    assert await app.memory.get(*US, list(expected.removed)) == []
    await have_said(conversation, "Hello.")
    await review(app, scribe, facts=[f"The user lives in {old}."])
    assert "kiln" in str(scribe.requests[-1])
    assert old not in str(scribe.requests[-1])
    assert await texts(app, "fact") == [new] * bool(new)
    assert old not in str(await conversation.log.latest(99, for_model=True))
    await app.memory.import_lines("bob", "wren", await app.memory.export_lines(*US))
    for user in ("local", "bob"):
        assert old not in str(await app.memory.recall(user, "wren", f"{said} {echo}", budget=600))


async def test_deleting_one_fact_leaves_the_rest_of_what_was_said_of_a_name(app):
    await tell(app, "My husband is called Tom.", "Dinner with Tom was at 9.", "I lost a bet to Tom at 9.")
    fallout = await app.memory.fallout(*US, [(await notes(app, "fact"))[-1].id])
    assert [item.text for item in fallout.removed.values()] == ["I lost a bet to Tom at 9."]
    assert [item.text for item in fallout.withheld.values()] == ["I lost a bet to Tom at 9.", "I see."]


async def test_a_deleted_summary_is_not_written_again(app, scribe):
    await tell(app, "Cello lessons started on Monday.", ago=timedelta(days=2))
    while await app.learner.step():
        pass
    assert await texts(app, "diary")
    await app.memory.forget(*US, [(await notes(app, "summary"))[0].id])
    while await app.learner.step():
        pass
    assert await texts(app, "summary") == await texts(app, "diary") == []


@pytest.mark.parametrize("change", [{"pinned": True}, {"text": "I live in Bath, by the weir."}])
@pytest.mark.parametrize("blow", ["edit", "remark", "sibling"])
async def test_a_pinned_or_corrected_fact_survives(app, scribe, change, blow):
    await tell(app, "I live in Bath. I like jazz.")
    home, taste = await notes(app, "fact")
    home = await app.memory.edit(*US, home.id, **change)
    if blow == "edit":
        await app.memory.edit(*US, home.sources[0], text="Never mind.")
    elif blow == "sibling":
        await app.memory.forget(*US, [taste.id], sources=True)
    else:
        await tell(app, "I have moved to Hull.", ago=timedelta(0))
        await have_said(await app.conversation(), *["Hello."] * 5)
        await review(app, scribe, [(1, "I have moved to Hull.")])
    assert home.text in await texts(app, "fact")
    assert (taste.text in await texts(app, "fact")) == (blow == "remark")


@pytest.mark.parametrize(
    ("first", "later", "asked"),
    [
        ("My hamster is called Nib.", "She wasn't moving this morning.", "What should I feed my hamster?"),
        ("我的狗叫豆豆。", "它再也没回来。", "给我的狗买点什么？"),
    ],
)
async def test_a_pronoun_soon_after_comes_along_past_another_remark(app, first, later, asked):
    await tell(app, first, "Lovely sunset.", later)
    assert later in await recall(app, asked, budget=100)


@pytest.mark.parametrize(("user", "label"), [("Ann", "Ann"), ("7f3c9a1e-55d2", "the user"), ("a@b.org", "the user")])
async def test_a_recalled_line_gives_a_name_and_never_an_id(app, llm, user, label):
    await chat(await app.conversation(user), "I live in Hull.")
    await have_said(await app.conversation(user), *["Hm."] * 25)
    await chat(await app.conversation(user), "Where do I live?")
    assert f"{label}: I live in Hull." in llm.requests[-1]["messages"][-1]["content"]
    assert (user in str(llm.requests[-1])) == (user == label)
