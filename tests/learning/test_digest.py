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
    assert [(fact.text, fact.scope, fact.cues, source.id) for fact, source in found.facts] == [
        (FACT, "scenario", ("music", "practice"), "2")
    ]


def test_json_is_read_though_it_was_not_asked_for():
    answer = json.dumps({"Summary": SUMMARY, "facts": [{"text": FACT, "scope": "general"}, 7]})
    found = read_digest(f"```json\n{answer}\n```", ENGLISH)
    assert (found.summary, found.facts[0][0].scope) == (SUMMARY, "general")


def test_chinese_is_asked_and_read_in_chinese():
    assert "摘要" in digest_question(CHINESE).instruction
    found = read_digest(
        "摘要：用户周一开始学大提琴。\n事实：\n- 事件：用户的大提琴老师姓周。\n- 通用：用户会弹钢琴。", CHINESE
    )
    assert found.summary == "用户周一开始学大提琴。"
    assert [fact.text for fact, _ in found.facts] == ["用户的大提琴老师姓周。"]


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


def test_a_models_fact_has_a_subject_by_its_wording_and_does_not_repeat_a_rules():
    stretch = talk("After the divorce I ended up living in Ghent. I like olives.")
    found = read_digest("Facts:\n- general: The user lives in Ghent.\n- general: The user likes olives.", stretch)
    assert [(fact.text, fact.subject) for fact, _ in found.facts] == [("The user lives in Ghent.", "home")]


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
    for fact, source in read_digest(answer, ENGLISH).facts:
        assert "cello" in fact.text
        assert source.id == "2"
