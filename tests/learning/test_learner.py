import asyncio
from datetime import timedelta

import pytest

from tests.dialogue.phone import Phone
from tests.fakes.llm_server import FakeLlm, error
from tests.support import until
from tests.talk import chat, have_said, notes, texts
from tests.wiring import open_app
from voice_agent.memory.learning import ModelChain, idle
from voice_agent.memory.learning.learner import STOPPED

CELLO = "Cello lessons started on Monday, with a teacher named Petra."
SUMMARY = "The user started cello lessons."
FIVE = (CELLO, "Hello.", "Thanks.", "Okay.", "Good night.")


async def catch_up(app):
    while await app.learner.step():
        pass


async def test_five_exchanges_give_a_summary_and_the_models_facts(app, scribe):
    scribe.replies = [
        [f"Summary: {SUMMARY}\nFacts:\n- general: The user's cello teacher is Petra.\n- The user is rich."]
    ]
    conversation = await app.conversation()
    await have_said(conversation, *FIVE[:4])
    assert not await app.learner.step()
    await have_said(conversation, FIVE[4], "The sixth exchange is about volcanoes.")
    await catch_up(app)
    said = await conversation.log.latest(99)
    ((summary,), (fact,)) = await notes(app, "summary"), await notes(app, "fact")
    assert (summary.text, summary.sources) == (SUMMARY, tuple(message.id for message in said[:10]))
    assert (fact.text, fact.scope, fact.sources) == ("The user's cello teacher is Petra.", "general", (said[0].id,))
    assert await app.memory.pending("local", "wren") == said[10:]
    assert len(scribe.requests) == 1


async def test_small_talk_yields_nothing_and_costs_no_call(app, scribe):
    await have_said(await app.conversation(), "Hi there!", "今天天气不错。", "Tell me a joke.", ago=STOPPED)
    await catch_up(app)
    assert (scribe.requests, await texts(app, "summary"), await app.memory.pending("local", "wren")) == ([], [], [])


async def test_the_backup_follows_an_error_and_the_excerpt_follows_both(app, llm, scribe):
    await app.change_settings({"backup_model": "spare"})
    scribe.replies, llm.replies = [error(402, "No credit.")], [SUMMARY, error(402, "No credit.")]
    for _ in range(2):
        await have_said(await app.conversation(), *FIVE)
        await catch_up(app)
    assert await texts(app, "summary") == [SUMMARY, f"The user said: {CELLO}"]
    assert [request["model"] for request in llm.requests] == ["spare", "spare"]


async def test_the_backup_follows_fifteen_seconds_of_waiting(app, llm, scribe, monkeypatch):
    await app.change_settings({"backup_model": "spare"})
    scribe.replies, llm.replies = [[asyncio.Event()]], [SUMMARY]
    await have_said(await app.conversation(), *FIVE)
    working = asyncio.create_task(app.learner.step())
    await until(lambda: scribe.requests)
    loop = asyncio.get_running_loop()
    monkeypatch.setattr(loop, "time", lambda clock=loop.time: clock() + 15)
    await working
    assert await texts(app, "summary") == [SUMMARY]


async def test_with_no_summary_model_the_chat_model_writes_and_is_warmed_again(tmp_path, no_leaked_tasks):
    async with FakeLlm([SUMMARY], flavour="lmstudio") as llm, open_app(tmp_path, llm_url=llm.url) as app:
        conversation = await app.conversation()
        await have_said(conversation, *FIVE)
        await catch_up(app)
        assert await texts(app, "summary") == [SUMMARY]
        await chat(conversation, "Hello.")
        _, warming, turn = llm.requests
        assert (warming["messages"][:-1], warming["max_tokens"]) == (turn["messages"][:-1], 1)


async def test_pending_work_survives_a_restart_and_one_process_does_it(tmp_path, flags, scribe):
    async with open_app(tmp_path, **flags) as app:
        await have_said(await app.conversation(), *FIVE)
    scribe.replies = [[go_on := asyncio.Event(), SUMMARY]]
    async with open_app(tmp_path, **flags) as first, open_app(tmp_path, **flags) as second:
        working = asyncio.create_task(first.learner.step())
        await until(lambda: scribe.requests)
        assert not await second.learner.step()
        go_on.set()
        assert await working
        assert not await second.learner.step()
        assert (await texts(second, "summary"), len(scribe.requests)) == ([SUMMARY], 1)


@pytest.mark.parametrize("aloud", [True, False])
async def test_work_stops_when_the_user_starts_and_is_done_in_the_next_lull(app, scribe, aloud):
    scribe.replies = [["Summary:", asyncio.Event()], SUMMARY]
    conversation = await app.conversation()
    await have_said(conversation, *FIVE)
    phone = Phone(conversation)
    app.memory.idle.seconds = 0
    working = asyncio.create_task(app.memory.idle.run(app.learner.step))
    await until(lambda: scribe.requests)
    if aloud:
        phone.recognizer.transcripts.append("Hello.")
        await phone.run(0.5, loud=True)
    else:
        phone.call.write("Hello.")
    await scribe.hung_up.wait()
    await phone.run_until("speaking")
    assert (len(scribe.requests), await texts(app, "summary")) == (1, [])
    await phone.run_until("idle")
    await working
    assert await texts(app, "summary") == [SUMMARY]
    await phone.call.close()


async def test_once_started_it_works_unasked(app):
    await have_said(await app.conversation(), *FIVE)
    app.memory.idle.seconds = 0
    await app.start_learning()
    async with asyncio.timeout(60):
        while await texts(app, "summary") != [SUMMARY]:
            pass


@pytest.mark.parametrize("embedded", [False, True])
async def test_talk_that_never_stops_holds_up_nobodys_summary(app, monkeypatch, embedded):
    monkeypatch.setattr(ModelChain, "embedded", embedded)
    monkeypatch.setattr(idle, "_BETWEEN_TURNS_S", 0)
    await have_said(await app.conversation(), *FIVE * 4)
    await have_said(await app.conversation("bob"), *FIVE)
    app.learner.patience = 0
    with app.memory.idle.held():
        app.learner.start()
        async with asyncio.timeout(60):
            while len(await notes(app, "summary")) < 4:
                app.memory.idle.note_activity()
        await app.learner.close()
    (summary,) = await notes(app, "summary", "bob")
    assert summary.text == (f"The user said: {CELLO}" if embedded else SUMMARY)
    assert await app.memory.waiting("review") == [("local", "wren"), ("bob", "wren")] * embedded


async def test_users_take_turns(app):
    await have_said(await app.conversation(), *FIVE * 3)
    await have_said(await app.conversation("bob"), *FIVE)
    assert await app.learner.step()
    assert await app.learner.step()
    assert len(await notes(app, "summary")) == len(await notes(app, "summary", "bob")) == 1


async def test_a_backlog_is_paced_and_an_import_costs_nothing(app, scribe):
    app.learner.pace = 3600
    line = '{"time": "2026-01-01T10:%02d:00Z", "role": "user", "text": "Cello lesson number %d went well."}\n'
    await app.memory.import_lines("local", "wren", "".join(line % (n, n) for n in range(20)).encode())
    await catch_up(app)
    assert scribe.requests == []
    await have_said(await app.conversation(), *FIVE * 3)
    await catch_up(app)
    assert (len(scribe.requests), len(await app.memory.pending("local", "wren"))) == (1, 20)


async def test_words_forgotten_while_the_model_writes_leave_no_summary(app, scribe):
    scribe.replies = [[go_on := asyncio.Event(), SUMMARY]]
    conversation = await app.conversation()
    await have_said(conversation, *FIVE)
    working = asyncio.create_task(app.learner.step())
    await until(lambda: scribe.requests)
    await app.memory.forget("local", "wren", [(await conversation.log.latest(10))[0].id])
    go_on.set()
    await working
    assert await texts(app, "summary") == []


async def test_a_finished_day_gets_one_diary_entry_which_follows_its_summaries(app, scribe):
    kiln, entry = "The user bought a kiln.", "The user started cello lessons and bought a kiln."
    scribe.replies = [SUMMARY, kiln, entry, SUMMARY]
    conversation = await app.conversation()
    noon = app.now() - (app.now() - timedelta(days=2)).replace(hour=12)
    await have_said(conversation, *FIVE, "I bought a kiln at the auction.", ago=noon)
    await have_said(conversation, *FIVE, ago=timedelta(hours=-1))
    await catch_up(app)
    (written,) = await notes(app, "diary")
    assert (written.text, len(written.sources), len(scribe.requests)) == (entry, 12, 4)

    await app.memory.forget("local", "wren", [(await notes(app, "summary"))[1].id])
    assert await texts(app, "diary") == []
    await catch_up(app)
    assert (await texts(app, "diary"), len(scribe.requests)) == ([SUMMARY], 4)

    await app.memory.forget("local", "wren", [(await notes(app, "diary"))[0].id])
    await catch_up(app)
    assert await texts(app, "diary") == []


async def test_correcting_a_message_corrects_its_facts_and_a_deleted_fact_stays_deleted(app):
    conversation = await app.conversation()
    await chat(conversation, "My name is Aida. I like olives.")
    await app.memory.edit(
        "local", "wren", (await conversation.log.latest(2))[0].id, text="My name is Ada. I like jazz."
    )
    name, taste = await notes(app, "fact", superseded=None)
    assert (name.text, taste.text) == ("My name is Ada.", "I like jazz.")
    await app.memory.forget("local", "wren", [taste.id])
    await have_said(conversation, *FIVE)
    await catch_up(app)
    assert await texts(app, "fact") == [name.text]
