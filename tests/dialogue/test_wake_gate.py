"""When the name is needed, and what is left of the words."""

import pytest

from voice_agent.call.wake_gate import FOLLOW_UP_S, WakeGate
from voice_agent.dialogue.profile import Profile
from voice_agent.persona.model import Persona

WREN = Persona(id="wren", name="Wren", aliases=("Birdie", "小雀"))


def attending(mode="wake", language="en"):
    return WakeGate(lambda: Profile(WREN, language, expected_names=("Ada",)), mode)


@pytest.mark.parametrize("mode", ["open", "push-to-talk"])
def test_the_other_modes_take_every_word_as_it_is(mode):
    wake_gate = attending(mode)
    wake_gate.committed("Go to sleep.")
    assert not wake_gate.dozing
    assert [wake_gate.admit(text) for text in ("Wren, hello.", "Pass the salt.")] == ["Wren, hello.", "Pass the salt."]
    assert wake_gate.script_for("Go to sleep.") is None
    assert wake_gate.hints == ("Ada",)


def test_only_a_committed_turn_wakes_it():
    wake_gate = attending()
    assert wake_gate.admit("My PIN is 4412. Birdie, what time is it?") == "What time is it?"
    assert wake_gate.admit("And tomorrow?") == ""
    wake_gate.committed("What time is it?")
    assert wake_gate.admit("And tomorrow?") == "And tomorrow?"
    assert wake_gate.admit("I am tired. Wren, sing.") == "I am tired. Sing."


def test_follow_ups_last_for_a_stretch_of_quiet():
    wake_gate = attending()
    wake_gate.engage()
    wake_gate.passed(10 * FOLLOW_UP_S, quiet=False)
    wake_gate.passed(FOLLOW_UP_S - 1, quiet=True)
    assert not wake_gate.dozing
    wake_gate.passed(1, quiet=True)
    assert wake_gate.dozing


@pytest.mark.parametrize(
    ("words", "dozes"),
    [
        ("Go to sleep.", True),
        ("Okay, Wren, you can go back to sleep now.", True),
        ("That's all, thanks.", True),
        ("小雀，去睡觉吧。", True),
        ("Um, alright, that'll be all, thank you.", True),
        ("That's all I can do.", False),
        ("I can't go to sleep.", False),
        ("Remind me to go to sleep.", False),
        ("我想睡觉了。", False),
    ],
)
def test_it_is_sent_to_sleep_only_when_that_is_all_that_was_said(words, dozes):
    wake_gate = attending()
    wake_gate.engage()
    admitted = wake_gate.admit(words)
    assert (wake_gate.script_for(admitted) is not None) == dozes
    wake_gate.committed(admitted)
    assert wake_gate.dozing == dozes


@pytest.mark.parametrize(("language", "hint", "answer"), [("en", "Wren", "Yes?"), ("zh", "小雀", "我在。")])
def test_the_name_is_hinted_and_answered_in_the_calls_language(language, hint, answer):
    wake_gate = attending(language=language)
    expected, hinted = wake_gate.hints
    assert expected == "Ada" and hint in hinted
    assert wake_gate.script_for(wake_gate.admit(f"Hey, {hint}!")) == answer


def test_choosing_the_wake_word_dozes_at_once_but_choosing_it_again_does_not():
    wake_gate = attending("open")
    wake_gate.committed("Hello.")
    wake_gate.set_mode("wake")
    assert wake_gate.dozing
    wake_gate.engage()
    wake_gate.set_mode("wake")
    assert not wake_gate.dozing
