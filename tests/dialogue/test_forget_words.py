import pytest

from voice_agent.dialogue.forget_words import ForgetRequest, request_in
from voice_agent.nlu.answers import answer_in

NAMES = ("Wren", "团子")


@pytest.mark.parametrize(
    ("said", "topic"),
    [
        ("Forget that.", None),
        ("Wren, could you please forget what I just said?", None),
        ("Oh, forget I said that!", None),
        ("Delete my last message", None),
        ("Forget what I said about my sister, please.", "my sister"),
        ("Forget everything I told you about Lisbon.", "lisbon"),
        ("Forget that I live in Paris.", "i live in paris"),
        ("Forget my name.", "my name"),
        ("忘掉刚才的话", None),
        ("团子，把我刚才说的忘了吧。", None),
        ("请忘记刚才那句话。", None),
        ("忘掉我说的关于成都的事。", "成都"),
        ("把我的生日忘掉吧", "我的生日"),
        ("请忘记我告诉你的密码", "密码"),
    ],
)
def test_a_request(said, topic):
    assert request_in(said, NAMES) == ForgetRequest(topic)


def test_what_only_sounds_like_one():
    others = ["Forget it.", "Oh, forget about it!", "Don't forget that.", "Don't forget what I said about Lisbon."]
    others += ["I forgot.", "I forget what I said about it.", "Did you forget that?", "I'll never forget that."]
    others += ["Forget that, tell me a joke.", "Delete that file.", "Never forget my name.", "Forget my " + "x " * 200]
    others += [
        "算了",
        "别忘了刚才的话",
        "不要忘记我的生日",
        "我忘了",
        "我忘记刚才说什么了",
        "忘了我刚才说的什么",
        "你忘了吗",
        "忘了它吧",
    ]
    others += ["你忘记我说的话了吗？", "忘了刚才的话", "你忘掉我的生日了吗", "你忘掉刚才的话了"]
    assert [said for said in others if request_in(said, NAMES)] == []


@pytest.mark.parametrize(
    ("meaning", "answers"),
    [
        (
            True,
            ["Yes.", "yes please", "Yeah, forget it.", "OK, go ahead, Wren.", "是的。", "好，忘掉吧", "确定", "嗯，对"],
        ),
        (False, ["No.", "No, keep it.", "Forget it.", "Never mind", "Thanks.", "不用了", "算了", "别忘"]),
        (None, ["Yes?", "Yes, but not the date.", "Yesterday", "Hmm", "I'm not sure", "不对吧", "好难过", "嗯"]),
    ],
)
def test_only_a_plain_yes_is_a_yes(meaning, answers):
    assert {answer: answer_in(answer, NAMES, "Shall I forget that?") for answer in answers} == dict.fromkeys(
        answers, meaning
    )
