"""Fillers, second thoughts, yes and no, numbers and names."""

import pytest

from voice_agent.nlu.answers import answer_in, calls_off
from voice_agent.nlu.corrections import has_correction
from voice_agent.nlu.names import names_in
from voice_agent.nlu.numbers import numbers_in
from voice_agent.nlu.support import supports
from voice_agent.nlu.tidying import tidy

TIDIED = {
    "Um, Wren, could you set it for like nine, no, twelve minutes please?": "set it for twelve minutes",
    "Timer for six minutes, no wait, twenty five": "Timer for twenty five minutes",
    "timer for six minutes no wait nine for the rice": "timer for nine minutes for the rice",
    "Timer for six minutes. Sorry, an hour.": "Timer for an hour",
    "Wake me at 6:30 a.m., actually, make it seven": "Wake me at seven a.m",
    "Remind me at 2 pm, I mean at 3 pm to ring McAfee": "Remind me at 3 pm to ring McAfee",
    "Remind me at four to ring Al, no, at five": "Remind me at five to ring Al",
    "Remind me on Monday at five, no, Friday at six": "Remind me on Friday at six",
    "Buy two eggs, no, three eggs": "Buy three eggs",
    "Turn it up, no, turn it down": "turn it down",
    "Remind me to to, uh, ring Bob, I mean Bill": "Remind me to ring Bill",
    "Set a, um, timer for, you know, 3 minutes, thanks": "Set a timer for 3 minutes",
    "Remind me to say sorry to Al at five": "Remind me to say sorry to Al at five",
    "Remind me to write a thank you card": "Remind me to write a thank you card",
    "Remind me at 5 to wait for the van": "Remind me at 5 to wait for the van",
    "I'm wake me at six": "wake me at six",
    "Am, start a timer": "start a timer",
    "I'm set for the night": "I'm set for the night",
    "Am I the last?": "Am I the last",
    "Let me talk to Wren": "Let me talk to Wren",
    "I'd like 2 apples": "I'd like 2 apples",
    "嗯，帮我定个八分钟，不对，十二分钟的计时器吧": "定个十二分钟的计时器",
    "晚上八点提醒我看 email，哦不，九点一刻": "晚上九点一刻提醒我看 email",
    "明天，呃，不是，后天叫我": "后天叫我",
    "把闹钟改成八点": "把闹钟改成八点",
    "明天是不是三号": "明天是不是三号",
    "Change the timer, make it 5": "Change the timer, make it 5",
}
DOUBTFUL = [
    "Timer for 1 hour 20 minutes, no wait, 30",
    "Wake me at 11 am, no, one",
    "Remind me at 5 to buy 2 eggs, sorry, 6",
    "Remind me at five to ring Al, no wait, the other one",
    "Remind me to ring Al at five, sorry, ring Jo",
    "Timer for ten minutes, no",
    "五点提醒我开会，不对，那个会取消了",
]


def test_fillers_courtesies_and_second_thoughts_go():
    assert {said: tidy(said, ["Wren"]).casefold() for said in TIDIED} == {k: v.casefold() for k, v in TIDIED.items()}
    assert "McAfee" in tidy("um, remind me to ring McAfee")
    assert [words for words in TIDIED.values() if has_correction(words)] == ["Change the timer, make it 5"]


@pytest.mark.parametrize("said", DOUBTFUL)
def test_a_second_thought_that_is_not_plain_stays(said):
    assert has_correction(tidy(said))


def test_yes_and_no():
    answers = {
        True: "Sure, why not|Why not?|no, go ahead|No, yeah|Yes please, Wren|I don't mind|好啊，买吧|没问题|嗯嗯",
        False: "yeah no|No thanks|Don't delete it|Yes, keep it|I'd rather not|Of course not"
        "|OK, never mind|不要|别删|不用了谢谢",
        None: "Yes?|yes, but later|I'm not sure|No idea|Right now I'm busy|好吃|不知道|不确定|对不起",
    }
    for meaning, replies in answers.items():
        assert [each for each in replies.split("|") if answer_in(each, ["Wren"]) is not meaning] == []
    assert (answer_in("Cancel it", question="Cancel the alarm?"), answer_in("Cancel it", question="Buy?")) == (1, 0)
    assert [calls_off(each) for each in ("Oh, never mind", "还是算了吧", "Cancel the timer", "No")] == [1, 1, 0, 0]


def test_numbers():
    said = "a hundred and five, twenty-first, seven thirty, 2.5, 1,200, one second, 等一下，两百五，十分好"
    assert [number.value for number in numbers_in(said)] == [105, 21, 7, 30, 2.5, 1200, 1, 250]


def test_names_are_found_by_spelling_or_sound():
    options = {"b": ["Barnaby", "巴纳比"], "t": ["Tuanzi", "团子"], "tea": ["tea"], "green": ["green tea"]}

    def found(text):
        return [(name.key, text[name.start : name.end], name.sure) for name in names_in(text, options)]

    assert found("two green teas for Barnaby's friend") == [("green", "green teas", True), ("b", "Barnaby's", True)]
    assert found("叫团字出来") == [("t", "团字", True)]
    assert found("get Bonneby") == [("b", "Bonneby", False)]
    assert found("the manager") == []


def test_a_models_arguments_must_have_been_said():
    schema = {"properties": {"kind": {"enum": ["timer"]}}}
    said = "twenty minutes for boiling the eggs"
    assert supports(said, {"kind": "timer", "minutes": 20, "name": "boil egg", "for": "20 minutes"}, schema)
    assert not any(supports(said, each, schema) for each in ({"minutes": 10}, {"name": "rice"}, {"all": ["2 eggs"]}))


@pytest.mark.timeout(60)
@pytest.mark.parametrize("noise", [".", ", ", "5, no, ", "不对，五点，", "um... "])
def test_the_longest_run_of_noise_keeps_its_ends(noise):
    words = tidy(f"first {noise * (490 // len(noise))} last")
    assert words.startswith("first") and words.endswith("last")
