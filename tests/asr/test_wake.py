"""Telling a call by name from other talk, in the spellings that Whisper gives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voice_agent.asr.wake import WakeMatch, spoken_names, wake_match

TIME = "What time is it?"


@pytest.mark.parametrize(
    ("name", "heard", "request_"),
    [
        *[
            ("Wren", f"{spelling}, what time is it?", TIME)
            for spelling in ("Wren", "REN", "Rin", "Ran", "Rent", "When")
        ],
        ("Wren", "Ren what time is it?", TIME),
        ("Wren", "Wren reminds me in an hour to eat.", "Remind me in an hour to eat."),
        ("Wren", "A. Ren. Set a timer for 10 minutes.", "Set a timer for 10 minutes."),
        ("Wren", "Hey, when, what time is it?", TIME),
        ("Wren", "What time is it, Wren?", TIME),
        ("Wren", "What time is it Wren?", TIME),
        ("Wren", "What time is it? Wren.", TIME),
        ("Wren", "What's the weather like Wren?", "What's the weather like?"),
        ("Wren", "Good morning, Wren.", "Good morning."),
        ("Wren", "By the way, Wren, is it raining?", "By the way, is it raining?"),
        ("Wren", "Wren, Wren, are you there?", "Are you there?"),
        ("Wren", "Wren, the cat is back.", "The cat is back."),
        ("Wren", "Wren, what is a wren?", "What is a wren?"),
        *[("Wren", alone, "") for alone in ("Wren", "Hey Wren.", "Hey, Rin.", "Wren? Wren?", "Pay Wren.")],
        ("Seraphina", "Sarah Fina, tell me a story.", "Tell me a story."),
        ("Zoë", "Zoey, what time is it?", TIME),
        ("Will", "Will, will it rain?", "Will it rain?"),
        ("R2-D2", "R2D2, what time is it?", TIME),
        ("レム", "Remu, what time is it?", TIME),
        ("团子", "团子，现在几点了？", "现在几点了？"),
        ("团子", "团子现在几点了", "现在几点了"),
        ("团子", "团紫 天气真好", "天气真好"),
        ("团子", "传字，现在几点了？", "现在几点了？"),
        ("团子", "你在吗团子？", "你在吗？"),
        ("团子", "喂，团子啊。", ""),
        ("团子", "Tuanzi, what time is it?", TIME),
        ("林月", "宁悦，我回来了。", "我回来了。"),
        ("Mina", "米娜，现在几点了？", "现在几点了？"),
        ("Xiaoyu", "小雨，现在几点了？", "现在几点了？"),
        ("Wren", "Wren，现在几点了？", "现在几点了？"),
    ],
)
def test_a_call_is_heard_and_loses_the_name(name, heard, request_):
    assert wake_match(heard, [name]) == WakeMatch("", request_)


@pytest.mark.parametrize(
    ("name", "heard"),
    [
        ("Wren", "When is the meeting?"),
        ("Wren", "When?"),
        ("Wren", "Wren reminds me of my aunt."),
        ("Wren", "Hey, when is your flight?"),
        ("Wren", "Hey, when will you be home?"),
        ("Wren", "Hi, when can I come?"),
        ("Wren", "When? What did he say?"),
        ("Wren", "Then, what time is it?"),
        ("Wren", "Ben, can you pass the salt?"),
        ("Wren", "Run, the bus is coming!"),
        ("Wren", "I know, but when?"),
        ("Wren", "Pay rent."),
        ("Wren", "Wren is my assistant."),
        ("Wren", "Oh, Wren can set timers."),
        ("Wren", "Wren's voice is nice."),
        ("Wren", "I asked Wren what time it is."),
        ("Wren", "Have you talked to Wren?"),
        ("Wren", "Do you like Wren?"),
        ("Wren", "When did you install Wren?"),
        ("Wren", "Tell Wren."),
        ("Wren", "This is my assistant, Wren."),
        ("Wren", "Wren, Tom and Lucy are coming."),
        ("Wren", "I invited Tom, Wren, and Lucy."),
        ("Will", "Will you be home tonight?"),
        ("Mark", "Mark the date in your diary."),
        ("Juniper", "Jupiter, what a planet."),
        ("团子", "团子是我的助手。"),
        ("团子", "我问过团子了。"),
        ("团子", "团队明天开会。"),
        ("小丽", "小刘，你过来一下。"),
        ("Wren", "..."),
    ],
)
def test_other_talk_is_no_call(name, heard):
    assert wake_match(heard, [name]) is None


def test_what_came_before_the_call_is_kept_apart():
    assert wake_match("The code is 4412. Wren, stop. Now.", ["Wren"]) == WakeMatch("The code is 4412.", "Stop. Now.")
    assert wake_match("The code is 4412. Wren.", ["Wren"]) == WakeMatch("The code is 4412.", "")


@pytest.mark.parametrize(
    ("name", "forms"),
    [
        ("Dr. Evelyn Hart (v2)", ("Evelyn", "Evelyn Hart", "Dr. Evelyn Hart")),
        ("✨Seraphina the Guardian✨", ("Seraphina",)),
        ("The Night Manager", ("Night Manager", "The Night Manager")),
        ("林月【古风】", ("林月",)),
        ("🦊", ()),
    ],
)
def test_a_cards_name_is_said_without_its_decoration(name, forms):
    assert spoken_names([name]) == forms


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(name=st.text(max_size=12), text=st.text("Wren hey团子吗'.,?。， \n", max_size=30))
def test_a_request_holds_only_what_was_said(name, text):
    match = wake_match(text, spoken_names([name, "Wren", "团子"]))
    assert match is None or set((match.earlier + match.request).lower()) <= set(text.lower() + " ")


def test_a_name_after_a_verb_that_wants_an_object_is_a_call_only_before_a_request():
    assert wake_match("You could tell, Wren, it would like to know.", ["Wren"]) is None
    assert wake_match("I wanted to ask, Wren, what time is it?", ["Wren"])
    assert wake_match("That was amazing, Wren, I would like another.", ["Wren"])
