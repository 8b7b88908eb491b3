"""Which sentences become facts with no model."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.memory.learning.facts import MOST_FACTS, quotes_in, substance
from voice_agent.storage.messages import Message


def quotes(text):
    return quotes_in(Message("m", "c", "user", "Ada", datetime(2026, 3, 4, 14, tzinfo=UTC), text, len(text)))


@pytest.mark.parametrize(
    ("text", "subjects", "scope"),
    [
        ("My name's Priya.", "name", "general"),
        ("Hi, I'm Priya.", "name", "general"),
        ("We're based in Ghent.", "home", "general"),
        ("I'm a plumber.", "work", "general"),
        ("They laid me off.", "change work", "general"),
        ("My son is allergic to sesame.", "family safety", "general"),
        ("I'm coeliac so what can I order?", "safety", "general"),
        ("I can't stand opera.", "taste", "scenario"),
        ("I have the dentist on Friday.", "plan", "scenario"),
        ("Mabel passed away.", "change", "episodic"),
        ("我叫林小满。", "name", "general"),
        ("我對花生過敏。", "safety", "general"),
        ("去年就辞职了。", "change work", "general"),
        ("我养了一只猫。", "pet", "scenario"),
    ],
)
def test_a_statement_is_kept_word_for_word(text, subjects, scope):
    assert [(note.text, " ".join(note.subjects), note.scope) for note in quotes(text)] == [(text, subjects, scope)]


@pytest.mark.parametrize(
    "text",
    [
        "Do I live in Leeds?",
        "what do I like",
        "If I lived in Paris I would be thin.",
        "I live in a castle. Just kidding!",
        'Tom said "I live in Leeds".',
        "I love it.",
        "I'm tired.",
        "I'm fine today.",
        "I ran a mile on Monday.",
        "Remind me to call my mum tomorrow.",
        "What are the signs of an allergy?",
        "*I live in a cave*",
        "我住在哪里？",
        "我明天有什么安排",
        "我女朋友是谁",
        "我周五有没有约",
        "我的貓叫啥",
        "when am I going to the dentist tomorrow",
        "okay and where do I live",
        "did I tell you where I live",
        "Did I tell you about my job?",
        "should I quit my job",
        "Did you know that cats are allergic to lilies?",
        "wait do I have a meeting on Friday",
        "hey Wren what do I have tomorrow",
        "如果我住在巴黎就好了。",
        "我喜欢你。",
    ],
)
def test_questions_suppositions_and_small_talk_are_no_facts(text):
    assert quotes(text) == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("I live in Leeds what should I do this weekend", "I live in Leeds"),
        ("what a day, I quit my job", "I quit my job"),
        ("I have a sister, who lives in York", "I have a sister, who lives in York"),
        ("oh did I tell you I quit my job", "I quit my job"),
        ("Did I mention that we moved to York?", "we moved to York"),
        ("Did you know I'm allergic to nuts?", "I'm allergic to nuts"),
        ("你知道吗我辞职了", "我辞职了"),
        ("Will is my husband", "Will is my husband"),
        ("我住在杭州，附近有什么好吃的", "我住在杭州"),
        ("我搬到重庆了 附近有什么好吃的", "我搬到重庆了"),
        ("我辞职了接下来干什么好", "我辞职了接下来干什么好"),
        ("我什么肉都不吃", "我什么肉都不吃"),
        ("我不怎么喜欢猫", "我不怎么喜欢猫"),
    ],
)
def test_a_statement_is_kept_beside_a_question_or_with_a_question_word(text, kept):
    assert [note.text for note in quotes(text)] == [kept]


def test_each_statement_is_its_own_fact():
    found = quotes("My name is Ada and I live in Bath. It is raining. I keep a tortoise, is that odd?")
    assert [note.text for note in found] == ["My name is Ada", "I live in Bath.", "I keep a tortoise"]


PIECES = [
    "I ",
    "am ",
    "like ",
    "my name is ",
    "Ada",
    "live in ",
    "going to ",
    "我",
    "叫",
    "喜欢",
    "打算",
    "，",
    ". ",
    '"',
    "\0",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3) | st.just("x" * 300), max_size=40).map("".join))
def test_any_text_gives_a_few_facts_that_an_export_can_hold(text):
    facts = quotes(text)
    assert len(facts) <= MOST_FACTS
    assert all(fact.text.strip() and fact.text in text for fact in facts)


def test_small_talk_has_no_substance():
    idle = [
        "Hi, how are you?",
        "Thanks, that's great!",
        "Tell me a joke.",
        "I'm tired.",
        "Nice weather today.",
        "haha ok",
    ]
    idle += [
        "What time is it?",
        "Good night, Wren.",
        "你好呀！",
        "今天天气不错。",
        "哈哈，谢谢你。",
        "我有点累了。",
        "*pets 团子*",
    ]
    assert [text for text in idle if substance(text)] == []
    weighty = [
        "I like tea.",
        "The interview went badly.",
        "My mother is in hospital.",
        "我把钥匙弄丢了。",
        "我叫小明。",
    ]
    assert [text for text in weighty if not substance(text)] == []
