import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tts.pacing import Pacing
from voice_agent.dialogue.speech.clauses import LONGEST_CLAUSE, ClauseCutter
from voice_agent.dialogue.speech.text import SpeechText

SENTENCES = Pacing(first_seconds=math.inf, min_seconds=0, max_seconds=30, speculate=True)
QUICK = Pacing(first_seconds=1.8, min_seconds=0, max_seconds=10, speculate=True)


def clauses(chunks, pacing=SENTENCES, finish=True):
    speech, found = SpeechText(), []
    cutter = ClauseCutter(speech, "en")
    for chunk in [*chunks, *([None] if finish else [])]:
        speech.finish() if chunk is None else speech.feed(chunk)
        while clause := cutter.next(pacing):
            found.append(clause)
    return found


def said(chunks, pacing=SENTENCES, finish=True):
    return [clause.text for clause in clauses(chunks, pacing, finish)]


CASES = {
    "*sighs* Fine.": ["Fine."],
    "Hello *waves* there.": ["Hello there."],
    "*She tilts her head.* Really?": ["Really?"],
    "Sure. *leans on the counter* What else?": ["Sure.", "What else?"],
    "(laughs softly) You did not.": ["You did not."],
    "[chuckles] Oh dear.": ["Oh dear."],
    "That was fun. *smiles": ["That was fun."],
    "I do *not* like it.": ["I do not like it."],
    "*Dune* is long.": ["Dune is long."],
    "It is **very** far (about five miles).": ["It is very far (about five miles)."],
    "（叹气）好吧。": ["好吧。"],
    "你好呀(歪头)！今天*摸摸头*乖。": ["你好呀 ！", "今天 乖。"],
    "北京（中国的首都）很大。": ["北京（中国的首都）很大。"],
    "好呀～我们走吧(^_^)": ["好呀，", "我们走吧"],
    "<think>Hmm. *What* now?</think>Hello.": ["Hello."],
    "Yes. <THINK>never closed": ["Yes."],
    "# Plan\n\n- Buy milk\n- Call `Sam`\n---\n> Done": ["Plan", "Buy milk", "Call Sam", "Done"],
    "1. Wake up.\n2. Eat.": ["1. Wake up.", "2. Eat."],
    "Try this:\n```python\nprint(1)\n```\nGood?": ["Try this:", "Good?"],
    "See [the guide](https://example.com/a_(b)) now.": ["See the guide now."],
    "Look ![a cat](cat.png) here.": ["Look here."],
    "Go to https://example.com/a?b=1. Then www.example.org too.": ["Go to .", "Then too."],
    "网址是https://example.com/x，记住了。": ["网址是，", "记住了。"],
    "Great 😀👍🏽 job 👨‍👩‍👧 ❤️ :)": ["Great job"],
    "😀 ... *nods*": [],
    "Ask Dr. Li about it. He knows.": ["Ask Dr. Li about it.", "He knows."],
    "It costs $3.50 or 1,000 yen at 10:30. Cheap.": ["It costs $3.50 or 1,000 yen at 10:30.", "Cheap."],
    "一共3.5万元。够吗？": ["一共3.5万元。", "够吗？"],
    "J. K. Rowling lives in the U.K. at No. 4 now.": ["J. K. Rowling lives in the U.K. at No. 4 now."],
    "No. Not today.": ["No.", "Not today."],
    "So am I. Are you?": ["So am I.", "Are you?"],
    'He said "stop!" Then left.': ['He said "stop!"', "Then left."],
    "-5°C is cold and 2 * 3 < 7.": ["-5°C is cold and 2 × 3 < 7."],
    "Well, I think so, yes. Later, maybe.": ["Well,", "I think so, yes.", "Later, maybe."],
}


@pytest.mark.parametrize(("written", "spoken"), CASES.items())
def test_what_is_spoken(written, spoken):
    assert said([written]) == spoken
    assert said(list(written)) == spoken
    for cut in range(len(written)):
        assert said([written[:cut], written[cut:]]) == spoken


PIECES = [
    *"*_()（）[]<>`#-!.,:\n 3a好。😀",
    "**",
    "```",
    "<think>",
    "</think>",
    "sighs",
    "Dr",
    "and ",
    "word ",
    "http://x.y",
    "](",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.data())
def test_the_result_does_not_depend_on_the_chunks(written, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(written)), max_size=12)))
    chunks = [written[start:end] for start, end in zip([0, *cuts], [*cuts, len(written)], strict=True)]
    assert clauses(chunks, QUICK) == clauses([written], QUICK) == clauses(list(written), QUICK)


def test_the_first_clause_leaves_before_its_sentence_ends():
    assert said(["My sister had never thought about it that "], QUICK, finish=False) == ["My sister had never thought"]
    assert said(["Oh dear,"], QUICK, finish=False) == ["Oh dear,"]


def test_text_that_is_all_there_is_not_cut_after_one_word():
    speech = SpeechText()
    speech.feed("Oh, hello! Come in.")
    speech.finish()
    assert ClauseCutter(speech, "en").next(QUICK).text == "Oh, hello!"


def test_a_first_clause_does_not_end_on_a_word_that_leans_on_the_next():
    assert said(["We all went down to the old stone harbour today."], QUICK)[0] == "We all went down to the old"


def test_fragments_too_short_for_the_voice_are_joined():
    pacing = Pacing(first_seconds=math.inf, min_seconds=1, max_seconds=10, speculate=False)
    assert said(["Oh. Well, that is good news. Yes."], pacing) == ["Oh. Well, that is good news.", "Yes."]


def test_a_slow_voice_gets_short_clauses_but_only_at_punctuation():
    pacing = Pacing(first_seconds=math.inf, min_seconds=1, max_seconds=4, speculate=False)
    text = "He counted every step as he went, and far below a small boat was turning for home."
    assert said([text], pacing) == ["He counted every step as he went,", text.partition(", ")[2]]


def test_text_with_no_breaks_is_still_cut():
    assert [len(text) for text in said(["好" * 1000])] == [LONGEST_CLAUSE, LONGEST_CLAUSE, 200]


def test_a_stray_mark_does_not_swallow_the_reply():
    assert " ".join(said(["*Well " + "this goes on. " * 30])).count("this goes on.") == 30


def test_each_clause_has_its_language_and_a_number_takes_the_last_one():
    found = clauses(["Hello. 你好 Sam。42。Привет."])
    assert [clause.language for clause in found] == ["en", "zh", "zh", "ru"]


@pytest.mark.parametrize(
    ("written", "fraction", "heard"),
    [
        ("*smiles* One **two** three.", 0.65, "*smiles* One **two** "),
        ("One two.", 0.2, ""),
        ("一二三四五。", 0.5, "一二三"),
    ],
)
def test_a_place_in_a_clause_maps_to_whole_written_words(written, fraction, heard):
    (clause,) = clauses([written])
    assert written[: clause.written_end(fraction)] == heard
