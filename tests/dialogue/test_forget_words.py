import pytest

from voice_agent.dialogue.forget_words import scope_in
from voice_agent.nlu.answers import answer_in
from voice_agent.nlu.router import Router
from voice_agent.nlu.splitting import split

NAMES = ("Wren", "团子")


async def read(said):
    """The topic or the scope, by wording alone."""
    router = Router()
    found = await split(said, NAMES, router)
    await router.close()
    scopes = [scope_in(part.words, said) for part in found.requests if part.routes[0].skill == "forget"]
    return next((each.get("topic", each["scope"]).lower() for each in scopes if each), None)


@pytest.mark.parametrize(
    ("said", "topic"),
    [
        ("Forget that.", "last"),
        ("Wren, could you please forget what I just said?", "last"),
        ("Oh, forget I said that!", "last"),
        ("Delete my last message", "last"),
        ("Forget what I said about my sister, please.", "my sister"),
        ("Forget everything I told you about Lisbon.", "lisbon"),
        ("Forget that I live in Paris.", "i live in paris"),
        ("Forget my name.", "my name"),
        ("Oh god, forget I said that", "last"),
        ("oh god forget i said that", "last"),
        ("please don't remember that", "last"),
        ("Um, can you, like, delete that from your memory?", "last"),
        ("Forget everything I just said.", "last"),
        ("Delete all that from your memory.", "last"),
        ("刚才那句话你别记了", "last"),
        ("wipe your memory", "everything"),
        ("Forget everything I've ever told you", "everything"),
        ("Forget everything that I told you.", "everything"),
        ("I want you to erase everything you know about me.", "everything"),
        ("Could you wipe my home address from your memory?", "my home address"),
        ("忘掉我跟你说过的所有事情", "everything"),
        ("请清空你的记忆。", "everything"),
        ("刚才那句话别记住。", "last"),
        ("Erase all the chats that we have had", "everything"),
        ("I'd rather you didn't keep a record of this", "last"),
        ("Forget I said anything.", "last"),
        ("Forget this conversation", "conversation"),
        ("Delete everything I said today", "today"),
        ("别把这个记下来", "last"),
        ("抹掉你全部的记忆", "everything"),
        ("把今天聊的都删掉", "today"),
        ("忘掉我的电话", "我的电话"),
        ("忘掉刚才的话", "last"),
        ("团子，把我刚才说的忘了吧。", "last"),
        ("请忘记刚才那句话。", "last"),
        ("忘掉我说的关于成都的事。", "成都"),
        ("把我的生日忘掉吧", "我的生日"),
        ("请忘记我告诉你的密码", "密码"),
    ],
)
async def test_a_request(said, topic):
    assert await read(said) == topic


async def test_what_only_sounds_like_one():
    others = ["Forget it.", "Oh, forget about it!", "Don't forget that.", "Don't forget what I said about Lisbon."]
    others += ["I forgot.", "I forget what I said about it.", "Did you forget that?", "I'll never forget that."]
    others += [
        "I forgot my keys",
        "don't forget the milk",
        "I don't remember that.",
        "Delete that file.",
        "Take what I said with a grain of salt",
        "Never forget my name.",
        "Forget my " + "x " * 200,
    ]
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
    assert [said for said in others if await read(said)] == []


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
