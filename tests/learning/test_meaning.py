"""What the real embedder adds to the word lists: requests to forget, facts, make-believe and paraphrases."""

import pytest

from tests.talk import chat, have_said, texts
from voice_agent.memory import MemoryConfig


@pytest.fixture
def flags(flags):
    return flags | {"embeddings": "all-minilm-l6-v2"}


@pytest.fixture
async def app(app):
    await app.memory.load_embedder()
    assert app.memory.embedder
    return app


async def told(app, user, *messages):
    conversation = await app.conversation(user)
    replies = [await chat(conversation, text) for text in messages]
    await app.memory.sorted()
    return replies[-1]


async def left(app, user):
    exported = (await app.memory.export_lines(user, "wren")).decode()
    return {word for word in ("Declan", "bees") if word in exported}


async def test_a_request_to_forget_is_known_by_its_meaning(app):
    await app.skills.router.warm("en")
    cases = {
        "Do a full memory wipe": set(),
        "bin everything you've learned about me": set(),
        "hmm, that shouldn't go in your notes": {"Declan"},
        "sorry, forget that last message, it wasn't meant for you": {"Declan"},
        "could you lose whatever you've got on Declan": {"bees"},
        "the Declan stuff, I need you to forget it": {"bees"},
        "my debts, take that off your records": {"bees"},
        "please don't ever wipe your memory": {"Declan", "bees"},
        "I did a full wipe of my laptop": {"Declan", "bees"},
        "I wish I could forget everything": {"Declan", "bees"},
        "please erase all traces of our conversations": set(),
        "delete delete, I didn't mean to send that": {"Declan"},
        "forget it, doesn't matter": {"Declan", "bees"},
        "Declan wants me to forget the whole thing": {"Declan", "bees"},
        "Message 0.": {"Declan", "bees"},
        "Delete that file.": {"Declan", "bees"},
    }
    found = {}
    for user, request in enumerate(cases):
        await told(app, f"u{user}", "My debts to Declan are huge.", "I keep bees.", request, "Yes")
        found[request] = await left(app, f"u{user}")
    assert found == cases


@pytest.mark.parametrize(
    ("answer", "kept"), [("All of it", set()), ("Just the last thing", {"Declan"}), ("the part about Declan", {"bees"})]
)
async def test_an_unsure_scope_is_asked_for(app, answer, kept):
    await app.skills.router.warm("en")
    asked = await told(app, "ann", "I owe Declan money.", "I keep bees.", "I want something taken out of your memory")
    assert asked.startswith("What shall I forget")
    await told(app, "ann", answer, "Yes")
    assert await left(app, "ann") == kept
    assert "taken out" not in (await app.memory.export_lines("ann", "wren")).decode()


async def test_a_danger_and_a_change_in_other_words_reach_the_prompt(app):
    danger, change = "My lips blow up whenever I have kiwi.", "Today was my final shift, I handed the badge back."
    await told(app, "local", danger, "I work at Halfords.", "It is raining.", change)
    assert set(await texts(app, "fact")) == {danger, "I work at Halfords.", change}
    lines = " ".join((await app.memory.recall("local", "wren", "Good morning", budget=300)).lines)
    assert danger in lines
    assert lines.index("Halfords") < lines.index(change)


async def test_make_believe_that_nobody_announced_gives_no_facts_but_hides_no_danger(app):
    play = ["*draws sword* I am Sir Aldric and I live in Castle Grimhold.", "My wife is the queen of the elves."]
    await told(app, "local", *play, *(real := ["I live in a lighthouse.", "I work as a prison officer."]))
    assert await texts(app, "fact") == real
    await told(app, "local", "Halt, mortal, I am lord of the nine hells! I'm allergic to sesame.")
    assert "I'm allergic to sesame." in await texts(app, "fact")
    await told(app, "ann", "ok so you're a hotel clerk and I'm an angry guest", "My name is Mr Pemberton.")
    await told(app, "bob", "You're a lifesaver and I'm an idiot.", "My name is Bob.")
    assert (await texts(app, "fact", user="ann"), (await texts(app, "fact", user="bob"))[-1]) == ([], "My name is Bob.")


async def test_a_reply_that_says_it_in_other_words_goes_too(app, llm):
    llm.replies = [
        "Being dismissed from a job for theft is hard.",
        "Try a risotto.",
        "Sleep well, and don't dwell on being sacked for theft.",
    ]
    await told(app, "local", "They fired me for stealing.", "What can I cook?", "Good night.")
    conversation = await app.conversation()
    secret = (await conversation.log.latest(9))[0]
    await app.eraser.forget("local", "wren", [secret.id])
    assert [each.text for each in await conversation.log.latest(9)] == [
        "What can I cook?",
        "Try a risotto.",
        "Good night.",
    ]


async def test_a_fact_is_recalled_before_it_is_embedded_and_after_the_question_is_stored(app):
    await app.memory.reconfigure(MemoryConfig("off"))
    conversation = await app.conversation()
    await told(app, "local", "My sister is called Anna.", "Actually my sister is called Hannah, not Anna.")
    await have_said(conversation, "Is a sister a good thing to have?")
    await told(app, "local", "I should ring my sister.")
    seen = [each.id for each in await conversation.log.latest(2)]
    recalled = await app.memory.recall("local", "wren", "I should ring my sister.", exclude=seen, budget=300)
    assert "Hannah" in " ".join(recalled.lines)


async def test_a_search_for_matches_finds_by_meaning_and_gives_nothing_for_nonsense(app):
    said = ["My dog is called Biscuit.", "I see, tell me more.", "The ferry was late again today."]
    await have_said(await app.conversation(), *said)
    await app.memory._indexer._step()
    found = [await app.memory.search("local", "wren", words, matching=True) for words in ("puppy", "xqzvwk")]
    assert [[hit.item.text for hit in hits] for hits in found] == [said[:1], []]
