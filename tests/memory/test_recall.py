import asyncio
import threading
from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.memory_chinese import measure
from tests.memory.rig import NOW, US, open_rig, record
from voice_agent.language import estimate_tokens
from voice_agent.memory import Names
from voice_agent.memory.query import read_query


async def test_a_match_comes_dated_with_its_surroundings(rig):
    await rig.say("What did you name the puppy?", role="assistant")
    await rig.say("Biscuit!")
    await rig.say("The boiler is broken.", 29)
    found = await rig.recall("What are my puppies called?", names=Names(user="Countess"))
    assert found == "2026-03-18 Wed, Wren: What did you name the puppy?\n2026-03-18 Wed, Countess: Biscuit!"


async def test_small_talk_recalls_nothing_but_search_still_ranks(rig):
    for text in ("Hello Wren!", "Tell me a joke.", "Thanks, that was a good one.", "I bought a kayak."):
        await rig.say(text)
    await rig.say("Good morning, Ada.", role="assistant")
    for text in ("hello", "Hello, Wren", "tell me a joke", "thanks!", "How are you today?", "Who wrote Hamlet?", "?"):
        assert await rig.recall(text) == ""
    assert len(await rig.search("zebra", 3)) == 3
    assert "joke" in await rig.recall("What was that joke I asked for?")
    assert "kayak" in await rig.recall("What did I buy?")


async def test_nothing_crosses_users_or_personas(rig):
    await rig.say("My kayak is red.", owners=("bob", "wren"))
    await rig.say("My kayak is blue.", owners=("ada", "barnaby"))
    assert await rig.search("kayak") == []
    await rig.say("Nice weather.")
    assert await rig.recall("What colour is my kayak?") == ""


async def test_the_working_context_and_unheard_words_are_left_out(rig):
    seen = await rig.say("I bought a kayak.")
    await rig.note("summary", "Ada has a kayak.", seen)
    await rig.say("Try the lake. Or the volcano.", 9, "assistant", heard=13)
    assert await rig.recall("my kayak", exclude=[seen.id]) == ""
    assert await rig.recall("the volcano") == ""
    assert (await rig.recall("the lake")).endswith("Try the lake.")


async def test_facts_come_by_their_scope(rig):
    await rig.note("fact", "Her name is Ada.", scope="general")
    await rig.note("fact", "She avoids peanuts.", scope="scenario", situation=["restaurant", "点菜"])
    episode = await rig.note("fact", "She climbed Snowdon.", scope="episodic")
    assert await rig.recall("hello") == "2026-04-17 Fri: Her name is Ada."
    assert "peanuts" in await rig.recall("We are trying two restaurants")
    assert "peanuts" in await rig.recall("帮我点菜")
    assert "Snowdon" in await rig.recall("What have I climbed?")
    await rig.memory.edit(*US, episode.id, pinned=True)
    assert "Snowdon" in await rig.recall("hello")


async def test_a_plan_is_found_without_its_words(rig):
    await rig.say("I'm flying to Lisbon in June.")
    await rig.say("The soup was salty.", 20)
    assert (await rig.recall("What are my plans?")).endswith("I'm flying to Lisbon in June.")


async def test_the_limits_hold_and_one_memory_always_fits(rig):
    await rig.load(*(record(f"kayak {n}", f"2026-01-{n:02}T09:00:00Z") for n in range(1, 30)))
    await rig.load(*(record(f"kayak trip {n}", kind="summary") for n in range(9)))
    await rig.load(*(record(f"She owns hat number {n}.", kind="fact", scope="general") for n in range(30)))
    await rig.say("It rained. " * 200 + "The lighthouse was green. " + "It rained. " * 200)
    kinds = [item.kind for item in await rig.memory.get(*US, (await rig.memory.recall(*US, "kayak", budget=9999)).ids)]
    assert [kinds.count(kind) for kind in ("message", "summary", "fact")] == [13, 5, 30]
    for budget in (80, 150, 600):
        lines = (await rig.memory.recall(*US, "the lighthouse", budget=budget)).lines
        assert sum(map(estimate_tokens, lines)) <= budget
        assert "hat" in lines[0]
        assert "The lighthouse was green." in lines[-1]


async def test_questions_about_a_time(rig):
    for days, text in ((10, "The boiler broke."), (4, "I saw a fox."), (1, "I baked bread."), (0, "Morning.")):
        await rig.say(text, days)
    assert await rig.recall("What did we talk about yesterday?") == "2026-04-16 Thu, Ada: I baked bread."
    assert await rig.recall("What did we talk about last time?") == "2026-04-16 Thu, Ada: I baked bread."
    assert await rig.recall("What did I say last Tuesday?") == "2026-04-07 Tue, Ada: The boiler broke."
    assert await rig.recall("上周二我说了什么？") == "2026-04-07 Tue, Ada: The boiler broke."
    assert await rig.recall("I swam yesterday.") == ""


async def test_a_day_is_the_users_own(rig):
    await rig.load(record("Late in London.", "2026-04-15T23:00:00+01:00"), record("Early.", "2026-04-16T17:00:00Z"))
    assert await rig.recall("What did I say yesterday?") == "2026-04-16 Thu, the user: Late in London."


async def test_the_speaker_asked_about_comes_first(rig):
    await rig.say("Jazz is the best.", 5, "assistant")
    await rig.say("Jazz is the worst.", 6)
    assert await rig.search("What does Ada think of jazz?") == ["Jazz is the worst."]
    assert await rig.search("Wren, what did I think of jazz?") == ["Jazz is the worst."]
    assert await rig.search("What did you say about jazz?") == ["Jazz is the best."]


async def test_the_unused_sink_and_the_often_recalled_stay(rig):
    old = await rig.say("The kayak is red.", 400)
    await rig.say("The kayak is blue.", 300)
    assert await rig.search("kayak") == ["The kayak is blue."]
    for reply in "aabcd":
        await rig.memory.note_recalled(*US, reply, [old.id])
    assert not (await rig.memory.get(*US, [old.id]))[0].permanent
    await rig.memory.note_recalled(*US, "e", [old.id])
    rig.now += timedelta(days=3650)
    await rig.say("The kayak is green.", -3650)
    assert await rig.search("kayak", 3) == ["The kayak is red.", "The kayak is green.", "The kayak is blue."]


async def test_another_process_is_seen_at_once(rig, tmp_path):
    await rig.say("Nice weather.")
    assert await rig.recall("my kayak") == ""
    async with open_rig(tmp_path) as other:
        said = await other.say("I bought a kayak.", 3)
        assert "bought" in await rig.recall("my kayak")
        await other.memory.edit(*US, said.id, text="I sold a kayak.")
        assert "sold" in await rig.recall("my kayak")
        await other.memory.forget(*US, [said.id])
    assert await rig.recall("my kayak") == ""


async def test_recall_does_not_wait_for_a_writer(rig):
    await rig.say("I bought a kayak.")
    done = threading.Event()
    writing = rig.database.write(lambda _: done.wait())
    try:
        assert "kayak" in await asyncio.wait_for(rig.recall("my kayak"), 60)
    finally:
        done.set()
        await writing


async def test_search_syntax_is_only_text(rig):
    text = "\"NEAR(kayak OR *) AND terms: ^x'; DROP TABLE memories; -- \0 %"
    await rig.say(text)
    await rig.say("Nice weather.", 1)
    assert await rig.search(text) == [text]


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from([*"十零两0 9月日年周上前天个-/", "99", "2024", " may ", " ago", " years", "0000"])).map(
        "".join
    )
    | st.text()
)
def test_any_text_can_be_a_query(text):
    assert all(start < end for start, end in read_query(text, NOW, ["(", "Ada"]).periods)


async def test_the_chinese_set_by_keywords_alone(tmp_path):
    figures = await measure(tmp_path, "off")
    assert figures["words, recall@10"] == figures["time, recall@10"] == figures["small talk, nothing added"] == 100
    assert min(figures["words, in the prompt"], figures["time, in the prompt"]) >= 95
    assert figures["paraphrase, recall@10"] >= 60
