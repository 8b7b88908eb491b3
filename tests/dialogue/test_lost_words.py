"""Speech that is short, late or hard to make out still gets an answer."""

import pytest

from voice_agent import locales
from voice_agent.asr.whisper import Transcript
from voice_agent.dialogue.events import UserWords

MUMBLE = Transcript("", "en", unclear=True)
ASKING = locales.section("en", "hearing", "lines")["unclear"]


async def answered(phone, text):
    await phone.say(text)
    await phone.run_until("speaking")
    await phone.run_until("idle")


async def test_it_asks_for_words_that_it_cannot_make_out_but_not_for_ever(phone):
    for _ in range(2):
        await answered(phone, MUMBLE)
        assert phone.call.conversation.latest.text in ASKING
    clauses = len(phone.speaker.clauses)
    await phone.say(MUMBLE)
    await phone.run(3)
    assert len(phone.speaker.clauses) == clauses
    await answered(phone, "Hello?")
    await answered(phone, MUMBLE)
    assert phone.call.conversation.latest.text in ASKING


@pytest.mark.parametrize(("mode", "heard"), [("open", ""), ("wake", MUMBLE)])
async def test_it_does_not_ask_about_a_noise_or_while_dozing(phone, mode, heard):
    phone.call.set_mode(mode)
    await phone.say(heard)
    await phone.run(3)
    assert not phone.speaker.clauses


async def test_a_mumble_over_a_reply_lets_it_go_on(phone, llm):
    llm.replies = ["It was a long and rainy day in the hills."]
    await phone.say("How was it?")
    await phone.run_until("speaking")
    await phone.say(MUMBLE)
    await phone.run_until("idle")
    await phone.run(2)
    assert phone.call.conversation.latest.heard_text == "It was a long and rainy day in the hills."


@pytest.mark.parametrize("last", ["Five.", "Right."])
async def test_a_last_word_said_just_as_the_reply_begins_joins_the_message(phone, last):
    await phone.say("I would say.")
    await phone.run_until("speaking")
    await answered(phone, last)
    assert [event.text for event in phone.seen(UserWords) if event.final][-1] == last
    assert [text for role, text in await phone.history() if role == "user"] == [f"I would say. {last}"]
    assert phone.recognizer.lead_ins[-1] == "I would say."


async def test_the_recognizer_is_told_what_was_asked(phone, llm):
    llm.replies = ["Lovely. How many do you want?"]
    await answered(phone, "I like eggs.")
    await phone.say("Five.")
    assert phone.recognizer.lead_ins == ["", "How many do you want?"]


async def test_it_is_reminded_of_sure_turns_until_something_is_forgotten(phone, llm):
    async def lead_in(text, sure):
        await phone.run(0.5)
        await answered(phone, Transcript(text, "en", finality=3, sure=sure))
        return phone.recognizer.lead_ins[-1]

    llm.replies = ["Good."]
    await lead_in("I like a mocha.", sure=True)
    await lead_in("And a lattay.", sure=False)
    assert await lead_in("My cat is Otto.", sure=True) == "I like a mocha."
    await phone.call.conversation.forget([phone.call.conversation.latest.id])
    assert await lead_in("Hello there.", sure=True) == ""
    phone.recognizer.captions = False  # as at a server
    assert await lead_in("Hello again.", sure=True) == ""
