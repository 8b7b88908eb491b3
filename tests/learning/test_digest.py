import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.memory.learning.digest import SUMMARY_WORDS, digest_question, excerpt, read_diary, read_digest
from voice_agent.memory.learning.support import states
from voice_agent.memory.learning.terms import length
from voice_agent.storage.messages import Message


def talk(*texts):
    roles = (("user", "local"), ("assistant", "Wren"))
    time = datetime(2026, 3, 1, tzinfo=UTC)
    return [Message(str(n), "c", *roles[n % 2], time, text, len(text)) for n, text in enumerate(texts)]


ENGLISH = talk(
    "Hello!",
    "Hello. Do you own a boat?",
    "Cello lessons started on Monday, with a teacher named Petra.",
    "I promise to ask how the cello goes.",
)
CHINESE = talk("你好", "你好呀。", "周一开始学大提琴了，老师姓周。", "我答应下次问你练得怎么样。")
SUMMARY = "The user started cello lessons on Monday with Petra."
FACT = "The user's cello teacher is named Petra."


@pytest.mark.parametrize(
    "answer",
    [
        f"Summary: {SUMMARY}\nFacts:\n- scenario (music, practice): {FACT}",
        f"Here you are:\n\n**Summary:**\n{SUMMARY}\n\n### Facts\n1. **Scenario** (music, practice) - {FACT}\n",
        f"{SUMMARY}\r\n* scenario（music，practice）：{FACT}",
    ],
)
def test_the_form_is_read_leniently(answer):
    found = read_digest(answer, ENGLISH)
    assert found.summary == SUMMARY
    assert [(fact.text, fact.scope, fact.situation, fact.sources[0].id) for fact in found.facts] == [
        (FACT, "scenario", ("music", "practice"), "2")
    ]


def test_json_is_read_though_it_was_not_asked_for():
    answer = json.dumps({"Summary": SUMMARY, "facts": [{"text": FACT, "scope": "general"}, 7]})
    found = read_digest(f"```json\n{answer}\n```", ENGLISH)
    assert (found.summary, found.facts[0].scope) == (SUMMARY, "general")


def test_chinese_is_asked_and_read_in_chinese():
    assert "摘要" in digest_question(CHINESE).instruction
    found = read_digest(
        "摘要：用户周一开始学大提琴。\n事实：\n- 事件：用户的大提琴老师姓周。\n- 通用：用户会弹钢琴。", CHINESE
    )
    assert found.summary == "用户周一开始学大提琴。"
    assert [fact.text for fact in found.facts] == ["用户的大提琴老师姓周。"]


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "The user is a keen sailor who lives by the sea.",
        "The user started cello lessons on Monday with Maria.",
        "The user started 3 cello lessons on Monday.",
        "The user has not started cello lessons.",
        "User: Cello lessons started on Monday.",
        "I promise to ask how the cello goes.",
        f"{SUMMARY} The user is a sailor. The user breeds llamas.",
    ],
)
def test_an_unsupported_summary_gives_way_to_the_excerpt(answer):
    expected = "The user said: Cello lessons started on Monday, with a teacher named Petra."
    assert read_digest(f"Summary: {answer}", ENGLISH).summary == expected


def test_the_model_may_find_nothing_worth_keeping():
    assert read_digest("Summary: NONE\nFacts:\n- none", ENGLISH).summary is None


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        ("Do I own a boat?", "The user owns a boat."),
        ("If I owned a boat I would sail.", "The user owns a boat."),
        ("I don't own a boat.", "The user owns a boat."),
        ("My sister owns a boat.", "The user owns a boat."),
        ("I own a boat.", "The user owns a boat named Marigold."),
        ("我不会游泳。", "用户会游泳。"),
        ("我妈妈会游泳。", "用户会游泳。"),
    ],
)
def test_a_fact_needs_the_user_to_have_stated_it(said, fact):
    assert not states(said, fact)
    assert states("I own a boat. 我会游泳。", fact) is ("Marigold" not in fact)


def test_the_personas_words_are_no_source_for_a_fact():
    assert read_digest("Facts:\n- general: The user owns a boat.", talk("Hello.", "So you own a boat.")).facts == ()


@pytest.mark.parametrize(
    ("said", "written"),
    [
        (("I live in Ghent.", "I have moved to Debian."), "The user lives in Debian."),
        (("My favourite pie is plum.", "These days my favourite pie is leek."), "The user's favourite pie is plum."),
        (("I work at the mill.", "I quit the mill."), "The user works at the mill."),
        (("I live in Ghent.", "I don't live in Ghent any more."), "The user lives in Ghent."),
        (("I work as a baker.", "I no longer work as a baker."), "The user is a baker."),
        (("我在面包店上班。", "我从面包店辞职了。"), "用户在面包店上班。"),
    ],
)
def test_crossed_or_overtaken_words_make_no_summary_and_no_fact(said, written):
    stretch = talk(said[0], "I see.", said[1], "I see.")
    found = read_digest(json.dumps({"summary": written, "facts": [{"text": written}]}), stretch)
    assert (found.summary, found.facts) == (excerpt(stretch), ())


def test_an_answer_that_was_cut_short_gives_what_is_whole():
    found = read_digest(json.dumps({"summary": SUMMARY, "facts": [{"text": FACT}, {"text": FACT}]})[:-20], ENGLISH)
    assert (found.summary, [fact.text for fact in found.facts]) == (SUMMARY, [FACT])


@pytest.mark.parametrize("sentence", ["The parcel number {} went to the depot. ", "第{}号包裹送到了仓库。"])
def test_nothing_is_longer_than_a_hundred_words_or_characters(sentence):
    sentences = [sentence.format(number) for number in range(60)]
    stretch = talk("".join(sentences))
    texts = [excerpt(stretch), read_digest("".join(sentences), stretch).summary, read_diary("", sentences)]
    assert all(SUMMARY_WORDS / 2 < length(text) <= SUMMARY_WORDS for text in texts)


PIECES = [
    "Summary:",
    "Facts:",
    "\n",
    "- ",
    "general",
    "scenario (",
    ")",
    ":",
    "{",
    "}",
    '"facts"',
    "[",
    "]",
    FACT,
    "摘要：",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).map("".join))
def test_whatever_a_model_writes_a_fact_is_about_its_source(answer):
    for fact in read_digest(answer, ENGLISH).facts:
        assert "cello" in fact.text
        assert fact.sources[0].id == "2"
