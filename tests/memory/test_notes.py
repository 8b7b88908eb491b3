from dataclasses import replace

import pytest

from tests.memory.rig import NOW, US, on_disk, open_rig, record
from tests.support import until
from voice_agent.errors import VoiceAgentError
from voice_agent.memory import Note


def reworded(message, text):
    return replace(message, text=text, heard=len(text))


async def test_the_later_fact_supersedes_and_a_correction_brings_the_earlier_back(rig):
    york, bath = await rig.say("I live in York.", 9), await rig.say("I moved to Bath.", 2)
    await rig.note("fact", "Lives in Bath.", bath, key="home", scope="general")
    assert (await rig.note("fact", "Lives in York.", york, key="home", scope="general")).superseded
    assert await rig.recall("hello") == "2026-04-15 Wed: Lives in Bath."
    await rig.log.save(reworded(bath, "I had a bath."))
    assert await rig.recall("hello") == "2026-04-08 Wed: Lives in York."


async def test_the_survivors_of_a_summary_are_pending_again_after_a_restart(rig, tmp_path):
    one, two, three = [await rig.say(text) for text in ("One.", "Two.", "Three.")]
    await rig.note("summary", "Counting.", one, two)
    await rig.note("summary", "More counting.", three)
    await rig.note("diary", "A day of counting.", one, two, three)
    assert await rig.memory.pending(*US) == []
    await rig.log.save(three, remove=[two.id])
    async with open_rig(tmp_path) as later:
        assert await later.texts("summary", "diary") == ["More counting."]
        assert await later.memory.pending(*US) == [one]


async def test_a_note_of_words_that_have_changed_is_not_stored(rig):
    kept, misheard = await rig.say("Hello."), await rig.say("I am Eda.")
    await rig.log.save(reworded(misheard, "I am Ada."))
    notes = [Note("summary", "A greeting.", NOW, [kept]), Note("fact", "Is Eda.", NOW, [misheard])]
    assert not await rig.memory.add_notes(*US, notes, digested=[kept])
    assert await rig.texts("summary", "fact") == []
    assert len(await rig.memory.pending(*US)) == 2


async def test_seeds_load_by_difference_and_respect_the_user(rig):
    assert await rig.memory.load_given(*US, "seed", ["gulls", "storms", "lamps"]) == 3
    ids = {text: (await rig.memory.search(*US, text))[0].item.id for text in ("gulls", "storms")}
    await rig.memory.forget(*US, [ids["gulls"]])
    await rig.memory.edit(*US, ids["storms"], text="gales")
    assert await rig.memory.load_given(*US, "seed", ["gulls", "storms", "tides"]) == 1
    assert sorted(await rig.texts("seed")) == ["gales", "tides"]


async def test_a_forgotten_fact_takes_its_history_and_is_not_learnt_again(rig):
    await rig.note("fact", "Lives in York.", await rig.say("York.", 9), key="home")
    fact = await rig.note("fact", "Lives in Bath.", await rig.say("Bath.", 2), key="home")
    assert await rig.memory.forget(*US, [fact.id]) == 2
    assert await rig.texts() == ["Bath.", "York."]
    assert await rig.memory.pending(*US) == []


@pytest.mark.parametrize("way", ["message", "fact", "correct", "all"])
async def test_forgetting_leaves_no_byte(tmp_path, server, way):
    async with open_rig(tmp_path, "any", server.url) as rig:
        await rig.memory.start()
        await rig.load(*(record(f"filler {n}") for n in range(60)))
        secret = await rig.say("My cat's password is xqzvrk, 龘靐. " + "Padding. " * 600)
        fact = await rig.note("fact", "It is xqzvrk.", secret, key="xqzvrk", situation=["xqzvrk"])
        await rig.note("summary", "She said xqzvrk and 龘靐.", secret)
        await rig.load(*(record(f"more filler {n}") for n in range(60)))
        await rig.reaches("ready")
        assert "xqzvrk" in await rig.recall("xqzvrk")
        assert on_disk(tmp_path, "xqzvrk")
        await {
            "message": lambda: rig.memory.forget(*US, [secret.id]),
            "fact": lambda: rig.memory.forget(*US, [fact.id], sources=True),
            "correct": lambda: rig.memory.edit(*US, secret.id, text="Never mind."),
            "all": lambda: rig.memory.forget_all(*US),
        }[way]()
        # The index stores a word without the letters that it shares with the one before.
        assert not any(on_disk(tmp_path, word) for word in ("zvrk", "龘", "靐"))
        assert await rig.recall("What was my cat's xqzvrk?") == ""
        assert ("filler 7" in await rig.search("filler 7", 2)) == (way != "all")


async def test_a_scrub_that_failed_is_done_at_the_next_start(tmp_path, monkeypatch):
    def fail():
        raise VoiceAgentError("The disk is full.", "storage")

    async with open_rig(tmp_path) as rig:
        secret = await rig.say("xqzvrk")
        monkeypatch.setattr(rig.database, "rewrite", fail)
        with pytest.raises(VoiceAgentError, match="until the next start"):
            await rig.memory.forget(*US, [secret.id])
    assert on_disk(tmp_path, "zvrk")
    async with open_rig(tmp_path) as rig:
        await rig.memory.start()
        await until(lambda: not on_disk(tmp_path, "zvrk"))
