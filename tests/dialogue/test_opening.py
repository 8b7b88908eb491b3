"""A voice that begins on the first words of a clause, while the rest is being written."""

import asyncio
from dataclasses import replace

import pytest

from tests.support import until
from voice_agent.call import reply
from voice_agent.dialogue.events import ClauseHeard, ClauseStarted


@pytest.fixture
async def writing(phone, monkeypatch):
    """The model's words are what the test puts in this queue, up to a None."""
    chunks = asyncio.Queue()

    async def respond(_):
        while chunk := await chunks.get():
            yield chunk

    monkeypatch.setattr(reply.pipeline, "respond", respond)
    monkeypatch.setattr(reply.Reply, "_writing_seconds", 0)
    phone.speaker.pacing = replace(phone.speaker.pacing, opens=True)
    phone.call.write("Hello.")
    return chunks


async def finish(phone, writing, rest):
    writing.put_nowait(rest)
    writing.put_nowait(None)
    await phone.run_until("idle")
    return [event.text for event in phone.seen(ClauseStarted)]


@pytest.mark.parametrize(
    ("rest", "clauses"),
    [(" rained, and so on.", ["All day it rained,", "and so on."]), (" 下雨。", ["All day it", "下雨。"])],
)
async def test_it_sounds_at_once_and_each_clause_is_told_of_once_and_whole(phone, writing, rest, clauses):
    writing.put_nowait("All day it")
    await phone.run_until("speaking")
    assert (phone.speaker.openings, phone.seen(ClauseStarted)) == (["All day it"], [])
    assert await finish(phone, writing, rest) == clauses == [event.text for event in phone.seen(ClauseHeard)]
    assert phone.call.conversation.latest.heard_text == f"All day it{rest}"


async def test_a_voice_that_fails_on_the_opening_loses_no_words(phone, writing):
    phone.speaker.failing = True
    writing.put_nowait("All day it ")
    await until(lambda: phone.call.reply.playout.segments)
    assert await finish(phone, writing, "rained.") == ["All day it rained."]


@pytest.mark.parametrize(("start", "seconds"), [("All day it ", 0.3), ("It costs 12 ", 0)])
async def test_it_waits_for_a_slow_model_and_for_a_number(phone, writing, monkeypatch, start, seconds):
    monkeypatch.setattr(reply.Reply, "_writing_seconds", seconds)
    writing.put_nowait(start)
    await phone.run(0.5)
    await finish(phone, writing, "more.")
    assert (phone.speaker.openings, len(phone.speaker.clauses)) == ([], 1)


async def test_a_slow_model_gives_the_voice_a_longer_start(phone, writing, monkeypatch):
    monkeypatch.setattr(reply.Reply, "_writing_seconds", 0.3)
    writing.put_nowait("All day it rain")
    await phone.run_until("speaking")
    assert await finish(phone, writing, "ed here.") == ["All day it rained here."]
    assert phone.speaker.openings == ["All day it rain"]
