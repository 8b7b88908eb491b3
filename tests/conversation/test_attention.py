"""When the name is needed, and what is left of the words."""

import pytest

from voice_agent.conversation.call.attention import FOLLOW_UP_S, Attention
from voice_agent.conversation.profile import Profile
from voice_agent.persona.model import Persona

WREN = Persona(id="wren", name="Wren", aliases=("Birdie", "小雀"))


def attending(mode="wake", language="en"):
    return Attention(lambda: Profile(WREN, language, expected_names=("Ada",)), mode)


@pytest.mark.parametrize("mode", ["open", "push-to-talk"])
def test_the_other_modes_take_every_word_as_it_is(mode):
    attention = attending(mode)
    attention.committed("Go to sleep.")
    assert not attention.dozing
    assert [attention.admit(text) for text in ("Wren, hello.", "Pass the salt.")] == ["Wren, hello.", "Pass the salt."]
    assert attention.script_for("Go to sleep.") is None
    assert attention.hints == ("Ada",)


def test_only_a_committed_turn_wakes_it():
    attention = attending()
    assert attention.admit("My PIN is 4412. Birdie, what time is it?") == "What time is it?"
    assert attention.admit("And tomorrow?") == ""
    attention.committed("What time is it?")
    assert attention.admit("And tomorrow?") == "And tomorrow?"
    assert attention.admit("I am tired. Wren, sing.") == "I am tired. Sing."


def test_follow_ups_last_for_a_stretch_of_quiet():
    attention = attending()
    attention.engage()
    attention.passed(10 * FOLLOW_UP_S, quiet=False)
    attention.passed(FOLLOW_UP_S - 1, quiet=True)
    assert not attention.dozing
    attention.passed(1, quiet=True)
    assert attention.dozing


@pytest.mark.parametrize(
    ("words", "dozes"),
    [
        ("Go to sleep.", True),
        ("Okay, Wren, you can go back to sleep now.", True),
        ("That's all, thanks.", True),
        ("小雀，去睡觉吧。", True),
        ("I can't go to sleep.", False),
        ("Remind me to go to sleep.", False),
        ("我想睡觉了。", False),
    ],
)
def test_it_is_sent_to_sleep_only_when_that_is_all_that_was_said(words, dozes):
    attention = attending()
    attention.engage()
    admitted = attention.admit(words)
    assert (attention.script_for(admitted) is not None) == dozes
    attention.committed(admitted)
    assert attention.dozing == dozes


@pytest.mark.parametrize(("language", "hint", "answer"), [("en", "Wren", "Yes?"), ("zh", "小雀", "我在。")])
def test_the_name_is_hinted_and_answered_in_the_calls_language(language, hint, answer):
    attention = attending(language=language)
    expected, hinted = attention.hints
    assert expected == "Ada" and hint in hinted
    assert attention.script_for(attention.admit(f"Hey, {hint}!")) == answer


def test_choosing_the_wake_word_dozes_at_once_but_choosing_it_again_does_not():
    attention = attending("open")
    attention.committed("Hello.")
    attention.set_mode("wake")
    assert attention.dozing
    attention.engage()
    attention.set_mode("wake")
    assert not attention.dozing
