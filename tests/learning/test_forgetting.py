"""Forgetting by request."""

import asyncio
import json
import sys

import pytest

from tests.dialogue.phone import Phone
from tests.process import environment
from tests.support import until
from tests.talk import chat, have_said, texts
from tests.wiring import open_http
from voice_agent.dialogue import pipeline
from voice_agent.dialogue.events import MessageRemoved


async def history(conversation):
    return [message.text for message in await conversation.log.latest(100)]


def on_disk(folder, text):
    return any(text.encode() in file.read_bytes() for file in folder.glob("voice-agent.db*"))


@pytest.mark.parametrize(
    ("secret", "told", "asked", "yes"),
    [
        ("Zanzibar", "I live in Zanzibar.", "Forget that.", "Yes."),
        ("Zanzibar", "I live in Zanzibar.", "Forget what I said about Zanzibar.", "Yes please."),
        ("景德镇", "我住在景德镇。", "忘掉刚才的话", "是的"),
        ("景德镇", "我住在景德镇。", "忘掉我说的关于景德镇的事。", "好"),
    ],
)
async def test_a_yes_leaves_the_words_nowhere(app, llm, tmp_path, secret, told, asked, yes):
    llm.replies = ["Hello there.", f"Ah, {secret}!", "Hello there."]
    conversation, events = await app.conversation(), []
    conversation.listeners.append(events.append)
    await chat(conversation, "I like jazz.")
    await chat(conversation, told)
    assert told in await chat(conversation, asked)
    assert on_disk(tmp_path, secret)
    doomed = [message.id for message in await conversation.log.latest(4)]
    done = await chat(conversation, yes)
    assert await history(conversation) == ["I like jazz.", "Hello there.", yes, done]
    assert {event.id for event in events if isinstance(event, MessageRemoved)} == set(doomed)
    assert await texts(app, "fact", superseded=None) == ["I like jazz."]
    assert not on_disk(tmp_path, secret)
    await chat(conversation, "Where do I live?")
    assert len(llm.requests) == 3
    assert secret not in str(llm.requests[-1])


async def test_a_topic_takes_later_echoes_and_leaves_the_rest(app, llm):
    llm.replies = ["Noted.", "It is sunny.", "Give Marisol my best.", "Jazz is fine."]
    conversation, other = await app.conversation(), await app.conversation("bob")
    for text in ("My sister is called Marisol.", "How is the weather?", "I'm off now.", "I like jazz."):
        await chat(conversation, text)
    await have_said(other, "My sister is tall.")
    await chat(conversation, "Forget what I told you about my sister.")
    await chat(conversation, "Yes.")
    kept = ["How is the weather?", "It is sunny.", "I'm off now.", "I like jazz.", "Jazz is fine."]
    assert (await history(conversation))[:-2] == kept
    assert await history(other) == ["My sister is tall.", "I see."]


async def test_nothing_goes_without_a_yes_in_the_next_turn(app):
    for answers in (["No.", "Yes."], ["It is raining.", "Yes."], ["Yes, but wait."], ["Forget that."]):
        conversation = await app.conversation(answers[0])
        for text in ("I live in Zanzibar.", "Forget that.", *answers):
            await chat(conversation, text)
        assert (await history(conversation))[0] == "I live in Zanzibar."


async def test_asking_again_after_a_no_takes_the_first_question_too(app):
    conversation = await app.conversation()
    for text in ("I live in Zanzibar.", "Forget that.", "No.", "Forget that.", "Yes."):
        await chat(conversation, text)
    assert await history(conversation) == ["Yes.", "All right, I'm forgetting it."]


@pytest.mark.parametrize("skills", ["on", "off"])
async def test_everything_goes_after_a_yes_and_the_skill_log_keeps_no_words(app, tmp_path, skills):
    await app.change_settings({"skills": skills})
    conversation, other = await app.conversation(), await app.conversation("bob")
    await have_said(other, "I keep bees.")
    for text in ("I live in Zanzibar.", "I like jazz.", "Wipe your memory.", "No."):
        await chat(conversation, text)
    assert "everything" in await chat(conversation, "Forget everything I've ever told you.")
    assert on_disk(tmp_path, "Zanzibar")
    done = await chat(conversation, "Sure, go ahead.")
    assert (await history(conversation), await texts(app, "fact")) == ([done], [])
    assert not on_disk(tmp_path, "Zanzibar")
    assert [(run.skill, run.details) for run in await app.skills.runner.runs("local", 9)] == [("forget", None)]
    assert await history(other) == ["I keep bees.", "I see."]


async def test_that_may_be_the_words_before_it_in_the_same_breath(app):
    conversation = await app.conversation()
    await chat(conversation, "I like jazz.")
    assert await chat(conversation, "Forget that. How are you today?") == "Hello there."
    assert "Zanzibar" in await chat(conversation, "I have a secret flat in Zanzibar. Oh no, forget I said that.")
    await chat(conversation, "Yes.")
    assert (await history(conversation))[:-2:2] == ["I like jazz.", "Forget that. How are you today?"]


async def test_a_word_in_the_quotation_does_not_turn_a_no_into_a_yes(app):
    conversation = await app.conversation()
    for text in ("I must stop smoking.", "Forget that.", "Stop."):
        await chat(conversation, text)
    assert (await history(conversation))[0] == "I must stop smoking."


async def test_with_nothing_to_forget_it_says_so(app):
    conversation = await app.conversation()
    assert "can't find" in await chat(conversation, "Forget that.")
    assert "没有找到" in await chat(conversation, "忘掉我说的关于成都的事")
    assert await chat(conversation, "Yes.") == "Hello there."


async def test_aloud_a_yes_counts_only_once_it_is_committed(app):
    conversation = await app.conversation()
    await chat(conversation, "I live in Zanzibar.")
    phone = Phone(conversation)
    await phone.say("Forget that.")
    await phone.run_until("speaking")
    await phone.run_until("idle")
    draft = pipeline.ask(conversation, "Yes.")
    waiting = asyncio.Event()
    draft.on_waiting = waiting.set
    reply = asyncio.ensure_future(anext(pipeline.respond(draft)))
    await waiting.wait()
    reply.cancel()
    assert len(await history(conversation)) == 4
    await phone.say("Yes.")
    await phone.run_until("speaking")
    await until(lambda: len(phone.seen(MessageRemoved)) == 4)
    await phone.call.close()
    assert "Zanzibar" not in str(await history(conversation))


async def test_a_page_with_no_call_is_told_in_the_stream(app):
    async with open_http(app) as http:
        first = (await http.post("/api/chat", json={"message": "I live in Zanzibar."})).json()["messages"]
        second = (await http.post("/api/chat", json={"message": "Forget that."})).json()["messages"]
        stream = await http.post("/api/chat", json={"message": "Yes."}, headers={"Accept": "text/event-stream"})
    events = [json.loads(line.removeprefix("data: ")) for line in stream.text.split("\n\n") if line]
    removed = {event["id"] for event in events if event["type"] == "message-removed"}
    assert removed == {message["id"] for message in (*first, *second)}


async def test_the_terminal_exports_and_resets_only_on_a_yes(app, llm, tmp_path):
    await chat(await app.conversation(), "I live in Zanzibar.")
    flags = ["--persona", "wren", "--llm-url", llm.url, "--embeddings", "off", "--data-dir", str(tmp_path)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    terminal = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "voice_agent", "chat", *flags, env=environment(), cwd=tmp_path, **pipes
    )
    typed = "/reset\nno\n/export My Past.jsonl\n/reset\nyes\n/export My Past.jsonl\n/export\n/reset\n"
    _, err = await terminal.communicate(typed.encode())
    assert (terminal.returncode, b"already exists" in err) == (0, True)
    assert "Zanzibar" in (tmp_path / "My Past.jsonl").read_text(encoding="utf-8")
    assert len((tmp_path / "memory.jsonl").read_text(encoding="utf-8").splitlines()) == 1
    assert (await history(await app.conversation()), len(llm.requests)) == ([], 1)


async def test_the_models_cache_is_renewed_in_the_next_lull(app, monkeypatch):
    renewed = []

    async def renew(prefix):
        renewed.append(str(prefix))

    monkeypatch.setattr(app.llm, "renew", renew)
    conversation = await app.conversation()
    for text in ("I like jazz.", "I live in Zanzibar.", "Forget that.", "Yes."):
        await chat(conversation, text)
    while await app.learner.step():
        pass
    assert [("jazz" in prefix, "Zanzibar" in prefix) for prefix in renewed] == [(True, False)]
