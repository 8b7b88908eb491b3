"""Who is spoken to in a group call, and what one persona may not say."""

import pytest

from voice_agent.call.group import floor
from voice_agent.call.group.lines import OwnLines
from voice_agent.persona.model import Persona

WREN = Persona(id="wren", name="Wren", expertise="Weather, tides and stars")
BARNABY = Persona(id="barnaby", name="Barnaby", aliases=("Barney", "巴纳比"))
TUANZI = Persona(id="tuanzi", name="团子", aliases=("Tuanzi",), expertise="点心和节气")


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("Barnaby, how is the cat?", "barnaby"),
        ("How is the cat, Barnaby?", "barnaby"),
        ("Barnabee, how is the cat?", "barnaby"),
        ("Ren, what do you think of Barnaby?", "wren"),
        ("What about you, Barney?", "barnaby"),
        ("And Wren?", "wren"),
        ("Wren, my dog is ill.", "wren"),
        ("What does Barnaby think?", "barnaby"),
        ("Thanks, Wren. Barnaby, what do you say?", "barnaby"),
        ("Barnaby and Wren, how are you?", "barnaby wren"),
        ("团子，今天吃什么？", "tuanzi"),
        ("巴纳比呢？", "barnaby"),
        ("I saw Barnaby at the market.", ""),
        ("Barnaby and I went fishing.", ""),
        ("When is the rent due?", ""),
    ],
)
def test_who_is_called(text, ids):
    assert [each.id for each in floor.called(text, [WREN, BARNABY, TUANZI])] == ids.split()


def test_words_for_everyone_are_told_from_words_about_everyone():
    for_all = ("Hello everyone!", "Everyone, tell me a joke.", "What do you both think?", "大家好", "你们喜欢什么？")
    about = ("Everyone at work is ill.", "I told everyone.", "I'll tell you all about it.", "大家都说我瘦了")
    assert [text for text in (*for_all, *about) if floor.to_everyone(text)] == list(for_all)


def test_a_subject_is_known_by_its_words():
    assert floor.own_subject("When is the tide out?", WREN)
    assert floor.own_subject("今天是什么节气？", TUANZI)
    assert not floor.own_subject("Bread and butter, please.", WREN)
    assert not floor.own_subject("我有点担心。", TUANZI)


def test_remarks_are_limited_by_turn_and_by_minute():
    limit, allowed = floor.RemarkLimit(), []
    for now, names in ((0, "aabc"), (20, "abc"), (61, "abc")):
        limit.new_turn()
        for name in names:
            if limit.allows(name, now):
                limit.spend(name, now)
                allowed.append(f"{name}{now}")
    assert allowed == ["a0", "b0", "a20", "a61", "b61"]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("Barnaby: Fair's fair.\nWren: So it is.", "Fair's fair."),
        ("No. The tide turns at noon. The tide turns at noon. And so on.", "No."),
        ("Quite so. User: thanks", "Quite so."),
        ("The tide turns at noon! I prefer bread.", "I prefer bread."),
        ("The tide turns my stomach. Hello.", "The tide turns my stomach. Hello."),
        ("Wren, it's 10:30. Wren", "Wren, it's 10:30. Wren"),
        ("好的。团子：我也要", "好的。"),
    ],
)
def test_a_persona_keeps_to_its_own_lines(written, said):
    for chunks in ([written], written):
        lines = OwnLines(["Barnaby"], ["Wren", "团子", "User"], ["Hello. The tide turns at noon."])
        assert ("".join(map(lines.feed, chunks)) + lines.finish()).strip() == said


def test_a_remark_that_says_nothing_new_is_lost():
    lines = OwnLines(["Barnaby"], ["Wren"], ["How do I make good bread?"], loosely=True)
    assert (
        lines.feed("Wren, how do you make good bread? Good bread needs a warm room.")
        == " Good bread needs a warm room."
    )
