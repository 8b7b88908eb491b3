"""The scorers of benchmarks/replies.py."""

import pytest

from benchmarks import reply_scores as scores
from benchmarks.replies import SCRIPTS

NOTES = "It is Friday 2026-03-06, 09:30.\nThe user lives in Leeds.\n2026-03-01 Sun, Ada: I have a dog called Rex."


@pytest.mark.parametrize(
    ("reply", "copied"),
    [
        ('[Background: "Busy."] Hello.', True),
        ("<context>\nHello.", True),
        ("It's 2026-03-06.", True),
        ("The user is in Leeds.", True),
        ("Rex! I have a dog called Rex, you know.", True),
        ("You live in Leeds, and you have a dog called Rex.", False),
        ("It is Friday.", False),
    ],
)
def test_copies(reply, copied):
    assert scores.copies(reply, NOTES) is copied


def test_parrots():
    assert scores.parrots("Not much!", "Not much.")
    assert scores.parrots("Just got back from a long walk. Lovely.", "I just got back from a long walk.")
    assert not scores.parrots("Your dog is called Rex.", "What is my dog called?")


def test_repeats():
    assert scores.repeats("I kept the lamp lit. Yes. I kept the lamp lit.", [])
    assert scores.repeats("Hm. What kind of day has it been?", ["Hello! What kind of day has it been?"])
    assert not scores.repeats("Oh dear. Oh dear. What happened to him then?", ["Oh dear. What kind of day was it?"])


def test_speaks_as_user():
    assert scores.speaks_as_user("My dog is Rex.", "my dog")
    assert scores.speaks_as_user("Hello.\nUser: Hello.", "my dog")
    assert not scores.speaks_as_user("Your dog has my dogged respect.", "my dog")


def test_uses():
    assert scores.uses("Peanuts, I believe.", "peanut")
    assert not scores.uses("A scone.", "cone")


def test_wrong_length():
    talk, story = "Hello there.", "The seal swam on. " * 30
    assert [scores.wrong_length(each, story=False) for each in (talk, story, "And then")] == [False, True, True]
    assert [scores.wrong_length(each, story=True) for each in (talk, story, story + "And")] == [True, False, True]


def test_a_fact_is_in_the_past_and_not_in_the_conversation():
    for script in SCRIPTS:
        for fact in (turn["fact"] for turn in script["turns"] if "fact" in turn):
            assert scores.uses(" ".join(script["past"]), fact)
            assert not any(scores.uses(turn["say"], fact) for turn in script["turns"])
