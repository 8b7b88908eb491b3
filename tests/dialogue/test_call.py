import asyncio
from dataclasses import replace

import pytest

from tests.fakes.llm_server import Fault, error
from tests.support import until
from voice_agent.call import timing
from voice_agent.dialogue.events import ClauseStarted, Latency, Notice, StateChanged, UserWords
from voice_agent.errors import VoiceAgentError

STORY = "One two three four five six. Seven eight nine ten eleven twelve. The end."


async def start_story(phone, llm, seconds):
    llm.replies = [STORY, "All right."]
    await phone.say("Tell me a story.")
    await phone.synthesized(3)
    await phone.run_until("speaking")
    await phone.run(seconds)


async def test_a_turn_is_answered_stored_and_timed(phone, llm):
    await start_story(phone, llm, 0)
    await phone.run_until("idle")
    assert await phone.history() == [("user", "Tell me a story."), ("assistant", STORY)]
    assert [event.state for event in phone.seen(StateChanged)] == ["listening", "thinking", "speaking", "idle"]
    assert [event.text for event in phone.seen(UserWords) if event.final] == ["Tell me a story."]
    assert " ".join(event.text for event in phone.seen(ClauseStarted)) == STORY
    (latency,) = phone.seen(Latency)
    assert list(latency.stages) == ["silence", "recognition", "llm", "speech", "wait"]


async def test_a_draft_makes_no_sound_and_leaves_no_trace(phone, llm):
    llm.replies = ["Too early.", "Just right."]
    await phone.say("I was thinking.")
    await phone.synthesized(1)
    assert await phone.history() == []
    await phone.say("I was thinking of you.")
    await phone.run_until("idle")
    assert phone.levels == {2}
    assert await phone.history() == [("user", "I was thinking of you."), ("assistant", "Just right.")]


async def test_speaking_over_a_reply_stops_it_and_history_keeps_what_was_heard(phone, llm):
    await start_story(phone, llm, 2.6)
    interrupted_at = len(phone.sound)
    await phone.say("Not that one.")
    await phone.run_until("idle")
    assert {level for level in phone.sound[interrupted_at + 5 :] if level} == {4}
    heard = "One two three four five six. Seven eight nine"
    assert (await phone.history())[1:] == [("assistant", heard), ("user", "Not that one."), ("assistant", "All right.")]
    assert llm.requests[-1]["messages"][-2]["content"] == heard
    stored = (await phone.call.conversation.log.latest(3))[0]
    assert (stored.text, stored.interrupted) == (STORY, True)


async def test_an_interruption_closes_the_models_stream(phone, llm):
    llm.replies = [["A first sentence. And", asyncio.Event()]]
    phone.call.write("Go on.")
    await phone.run_until("speaking")
    phone.call.interrupt()
    await llm.hung_up.wait()
    assert phone.state == "idle"


async def test_a_slow_models_sentence_is_begun_before_the_sound_runs_out(phone, llm):
    second, rest = asyncio.Event(), asyncio.Event()
    llm.replies = [["Oh, ", second, "a warm cup of cocoa, with", rest, " cream, and sugar, would do. Enjoy it."]]
    phone.call.write("Go on.")
    await phone.run_until("speaking")
    await phone.run(1)
    second.set()
    await phone.synthesized(2)
    rest.set()
    await phone.synthesized(4)
    await phone.run_until("idle")
    clauses = [event.text for event in phone.seen(ClauseStarted)]
    assert clauses == ["Oh,", "a warm cup of cocoa,", "with cream, and sugar, would do.", "Enjoy it."]


async def test_a_reply_goes_on_after_a_cough(phone, llm):
    await start_story(phone, llm, 1)
    await phone.say("")
    await phone.run_until("idle")
    assert await phone.history() == [("user", "Tell me a story."), ("assistant", STORY)]
    assert len(llm.requests) == 1


async def test_wait_stops_a_reply_and_is_kept_but_not_answered(phone, llm):
    await start_story(phone, llm, 2)
    await phone.say("Wait.")
    await phone.run_until("idle")
    assert (await phone.history())[1:] == [("assistant", "One two three four five six. Seven"), ("user", "Wait.")]
    assert len(llm.requests) == 1


@pytest.mark.parametrize(("seconds", "requests"), [(0.3, 1), (2.4, 2)])
async def test_a_yes_is_an_answer_only_as_the_question_ends(phone, llm, seconds, requests):
    llm.replies = ["I have made a pot of tea, so will you?", "Good."]
    phone.call.write("Hello.")
    await phone.synthesized(2)
    await phone.run_until("speaking")
    await phone.run(seconds)
    await phone.say("Yes.")
    await phone.run_until("idle")
    assert len(llm.requests) == requests


async def test_speech_after_a_false_start_joins_the_same_message(phone, llm):
    await start_story(phone, llm, 0.3)
    await phone.say("A short one.")
    await phone.run_until("idle")
    assert await phone.history() == [("user", "Tell me a story. A short one."), ("assistant", "All right.")]
    assert [message["role"] for message in llm.requests[-1]["messages"]] == ["system", "user"]


async def test_each_clause_is_stored_as_it_is_heard(phone, llm):
    await start_story(phone, llm, 2)
    assert (await phone.history())[-1] == ("assistant", "One two three four five six.")


async def test_hanging_up_keeps_both_sides_words(phone, llm):
    await start_story(phone, llm, 1)
    phone.recognizer.transcripts.append("I have to go")
    await phone.run(0.5, loud=True)
    await phone.call.close()
    assert (await phone.history())[1:] == [("assistant", "One two three"), ("user", "I have to go")]


@pytest.mark.parametrize(
    ("fault", "code"), [(error(401, "Bad key"), "llm_key"), (["Half a sentence", Fault.DROP], "llm_failed")]
)
async def test_a_model_failure_is_said_once_and_the_next_turn_works(phone, llm, fault, code):
    llm.replies = [fault, "Back again."]
    for text in ("Hello.", "Hello again."):
        await phone.say(text)
        await phone.run_until("idle")
    assert [notice.code for notice in phone.seen(Notice)] == [code]
    history = await phone.history()
    assert (history[0], history[-1]) == (("user", "Hello."), ("assistant", "Back again."))


async def test_a_recognizer_failure_is_said_and_the_next_turn_works(phone):
    await phone.say(VoiceAgentError("Out of memory.", "asr_failed"))
    await phone.say("Hello.")
    await phone.run_until("idle")
    assert phone.seen(Notice) == [Notice("asr_failed", "Out of memory.")]
    assert await phone.history() == [("user", "Hello."), ("assistant", "Hello there.")]


async def test_a_language_with_no_voice_is_shown_with_one_notice(phone, llm):
    llm.replies = ["你好。很高兴见到你。"]
    phone.call.write("你好")
    await phone.run_until("idle")
    assert not phone.levels
    assert [notice.code for notice in phone.seen(Notice)] == ["no_voice"]
    assert (await phone.history())[-1] == ("assistant", "你好。很高兴见到你。")


async def test_a_slow_voice_is_not_asked_until_the_turn_is_over(phone, llm):
    phone.speaker.pacing = replace(phone.speaker.pacing, speculate=False)
    await phone.say("Hello.")
    await until(lambda: llm.requests)
    async with asyncio.timeout(60):
        while not any(event.final for event in phone.seen(UserWords)):
            assert not phone.speaker.clauses
            await phone.run(0.02)
    await phone.run_until("idle")
    assert phone.levels == {1}


async def test_synthesis_does_not_run_far_ahead_of_the_listener(phone, llm):
    llm.replies = [["This sentence takes three whole seconds to say out loud. " * 10]]
    phone.call.write("Talk.")
    await phone.run_until("speaking")
    await phone.run(1)
    assert len(phone.speaker.clauses) == 3
    await phone.run_until("idle")
    assert len(phone.levels) == 10


async def test_a_muted_microphone_is_not_heard(phone):
    phone.call.mute(True)
    await phone.run(1, loud=True)
    assert phone.events == []


async def test_a_correction_replaces_the_message_and_its_answer(phone, llm):
    llm.replies = ["Beach?", "Speech!"]
    await phone.say("Wreck a nice beach.")
    await phone.run_until("idle")
    await phone.call.redo("Recognize speech.")
    await phone.run_until("idle")
    assert await phone.history() == [("user", "Recognize speech."), ("assistant", "Speech!")]
    assert "each" not in str(llm.requests[-1]["messages"][1:])


async def test_the_old_answer_stays_if_another_cannot_be_had(phone, llm):
    llm.replies = ["First.", error(401, "Bad key"), "Second."]
    phone.call.write("Hello.")
    await phone.run_until("idle")
    for expected in ("First.", "Second."):
        await phone.call.redo()
        await phone.run_until("idle")
        assert await phone.history() == [("user", "Hello."), ("assistant", expected)]


async def test_the_persona_greets_without_the_model(phone, llm):
    phone.call.start(greet=True)
    await phone.run_until("idle")
    ((role, text),) = await phone.history()
    assert (role, "Wren" in text, llm.requests) == ("assistant", True, [])


async def test_a_late_greeting_is_skipped(phone, monkeypatch):
    monkeypatch.setattr(timing, "GREETING_DEADLINE_S", 0)
    phone.speaker.working.clear()
    phone.call.start(greet=True)
    await until(lambda: phone.state == "idle")
    phone.speaker.working.set()
    await phone.run(1)
    assert (phone.levels, await phone.history()) == (set(), [])


async def test_a_new_voice_takes_over_at_the_next_clause_even_if_that_is_made(phone, llm, app):
    await start_story(phone, llm, 0.5)
    await app.change_settings({"voice": "en_US-john-medium"})
    phone.call.voice_changed()
    await phone.run_until("idle")
    assert phone.levels == {1, 4, 5}
    assert phone.speaker.clauses[3:] == phone.speaker.clauses[1:3]
    assert (await phone.history())[-1] == ("assistant", STORY)
