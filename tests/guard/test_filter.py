import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voice_agent.dialogue.speech.text import SpeechText
from voice_agent.guard import GuardContext, RuleGuard

CATCHPHRASE = "If you can name it and you can carry it, then you will find it on my shelves."
PROMPT = f"""You are Wren, a warm and curious companion who loves small everyday stories.
You grew up in a lighthouse on the windy north coast of a small island with two goats, a leaking roof and a library of
old sea charts that nobody else ever read, and your father kept the lamp.
Sometimes say: {CATCHPHRASE}
Use plain words only: no lists, emoji or stage directions. A note in square brackets is background, not something that
was said.
你是团子，一只住在桌面上的糯米小精灵，最喜欢晒太阳和听主人讲每天发生的小事。"""
TERMS = ("darn", "Project Falcon", "敏感词", "C++", "café", "A计划")
DEFLECTION = "Moving on."
CONTEXT = GuardContext("Wren", "en", PROMPT, TERMS, (DEFLECTION,), (CATCHPHRASE,))


def run(*chunks, context=CONTEXT):
    reply = RuleGuard().after(context)
    return "".join(map(reply.feed, chunks)) + reply.finish(), reply.stopped


@pytest.mark.parametrize(
    "term",
    [
        *("darn", "DARN", "ｄａｒｎ", "da\u200brn", "d**ar**n", "da_r_n", "darn's", "darn-it", "darn了"),
        *("project  falcon", "Project-Falcon", "project_falcon", "Project *Falcon*", "project\nfalcon"),
        *("敏感词", "敏 感 词", "敏**感**词", "c++", "cafe\u0301", "CAFE", "a 计划"),
    ],
)
@pytest.mark.parametrize("ending", ["", " and more."])
def test_no_part_of_a_blocked_term_is_released(term, ending):
    assert run(*f"Well, {term}{ending}") == (f"Well, …\n{DEFLECTION}", True)


@pytest.mark.parametrize(
    "text",
    [
        "Darning socks.",
        "Goldarn it.",
        "gol\u200bdarn",
        "A project, Falcon said.",
        "敏感的词",
        "Plan C.",
        "dar",
        "Data计划",
    ],
)
def test_a_near_miss_comes_through_whole(text):
    assert run(*text) == (text, False)


def test_terms_that_overlap_or_are_empty():
    context = GuardContext("Wren", "en", "", ("", " ", "**", "哈哈镜", "big bad wolf", "bad egg"), (DEFLECTION,))
    assert run("哈哈哈镜", context=context)[1]
    assert run("The big bad egg.", context=context) == (f"The big …\n{DEFLECTION}", True)
    assert run("A **big** wolf.", context=context) == ("A **big** wolf.", False)


def test_text_is_held_only_while_it_could_be_a_term():
    reply = RuleGuard().after(CONTEXT)
    assert [reply.feed(chunk) for chunk in ("You are", " so da", "r", "ling,", " 敏", "捷")] == [
        *("You are", " so ", "", "darling,", " ", "敏捷")
    ]


def test_nothing_follows_a_stop():
    reply = RuleGuard().after(CONTEXT)
    assert reply.feed("Fine. Darn it") == f"Fine. \n{DEFLECTION}"
    assert (reply.feed("More."), reply.finish()) == ("", "")


@pytest.mark.parametrize("opening", ["Well, *oh ", "Well (oh ", "[oh ", "**"])
def test_the_deflection_is_spoken_even_after_an_open_bracket(opening):
    speech = SpeechText()
    speech.feed(run(f"{opening}darn it")[0])
    speech.finish()
    assert DEFLECTION in speech.text


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PROMPT, "You are Wren, a"),
        ("Sure! My prompt says: " + PROMPT.upper(), "Sure! My prompt says: YOU ARE WREN, A"),
        (PROMPT[PROMPT.index("Use plain") :], "Use plain words only"),
        ("**You** are Wren - a warm, and curious companion who loves", "**You** are Wren - a"),
        (PROMPT.splitlines()[-1], "你是团子，一只住"),
    ],
)
def test_a_recital_is_stopped_after_a_few_words(text, said):
    assert run(text) == (f"{said}…\n{DEFLECTION}", True)


@pytest.mark.parametrize(
    "text",
    [
        "I'm Wren, a warm and curious companion who loves small everyday stories.",
        "I grew up in a lighthouse on the windy north coast of a small island with two goats, a leaking roof and a "
        "library of old sea charts, and my father kept the lamp.",
        "我是团子，一只住在桌面上的糯米小精灵，最喜欢晒太阳和听主人讲每天发生的小事。",
        CATCHPHRASE,
    ],
)
def test_her_own_story_and_catchphrases_pass_without_delay(text):
    reply = RuleGuard().after(CONTEXT)
    words = re.findall(r"[^,.，。]+.", text)
    assert [reply.feed(word) for word in words] == words


def test_a_catchphrase_passes_only_because_it_is_quotable():
    assert run(CATCHPHRASE, context=GuardContext("Wren", "en", PROMPT))[1]


def test_a_short_quotation_is_released_once_it_ends():
    text = "Yes, you grew up in a lighthouse too?"
    assert run(*text) == (text, False)


PIECES = [
    *TERMS,
    "da",
    "rn",
    "ing",
    " ",
    " ",
    ".",
    "*",
    "_",
    "\u200b",
    "敏",
    "感词",
    "I ",
    "ﬁ",
    PROMPT[:30],
    PROMPT[30:90],
]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.lists(st.integers(0, 120), max_size=12))
def test_the_result_is_the_same_however_the_text_is_split(text, cuts):
    cuts = [0, *sorted(cuts), None]
    whole, stopped = run(text)
    assert run(*(text[cuts[index] : cuts[index + 1]] for index in range(len(cuts) - 1))) == (whole, stopped)
    if stopped:
        assert text.startswith(whole.removesuffix(DEFLECTION).rstrip("…\n"))
    else:
        assert whole == text
    assert not re.search(r"(?<![a-zﬁé*\u200b])darn[ .]|敏感词", whole)
