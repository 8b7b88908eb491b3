import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.life.world import SHOP
from voice_agent.dialogue.filters import EmotionTags
from voice_agent.persona.life import describe_action
from voice_agent.persona.life.sentiment import Sentiment
from voice_agent.persona.life.spoken import find_actions
from voice_agent.persona.scenes import CARE_ACTIONS

SPOKEN = {
    "feed": "Here, have a snack.|Have a cookie, Dango!|Dango have some food|I brought you a treat|Feed."
    "|Let me feed you.|You said you were hungry. Have a snack.|If you're hungry, have a snack."
    "|Here's a little snack for you.|*feeds you*|给你吃点心。|团子，吃饭啦！|来 吃点东西吧|喂你吃小鱼干|给你一块饼干",
    "rest": "Take a nap.|Go get some rest, okay?|You should rest now.|Why don't you take a break?|Rest."
    "|休息一下吧。|你去睡一会儿吧|团子好好休息",
    "play": "Let's play!|Okay, let's play a game.|Do you want to play?|Play with me, Dango.|PLAY|Let’s play"
    "|我们一起玩吧！|陪我玩一会儿|团子，来玩游戏吧",
    "pet": "Let me pet you.|*pats your head*|Pat pat.|Can I give you a hug?|摸摸头。|让我摸摸你的头|抱抱团子",
    "buy": "I'd like to buy some bread.|Can I buy a lantern?|Buy two apples|Dango, please sell me a rope."
    "|我想买两个面包|能不能买点糖？|买一个苹果|不好意思我要买灯",
    None: "I need to feed my cat.|Don't play.|Play some music.|Let's play some music.|Let's not play.|I have a snack."
    "|I need to take a nap.|Don't take a nap.|My mom said, have a snack.|If it rains, let's play.|The rest is history."
    "|I told my dog, let's play.|I'm so tired, let's rest.|I'm so tired let's rest"
    "|I'm exhausted. Time for a nap.|我好累，休息一下吧"
    "|I have a pet.|Work, rest, play.|Did you have lunch?|I won't feed you.|Give me a break.|I don't want to buy it."
    "|Where did you buy that?|Don't sell me anything.|That's a buyer's market.|Have a nice day."
    "|我要去喂猫。|不要玩了|放点音乐|我吃饭了|吃饭了吗？|你吃饭了吗|我想休息一下|别摸头|妈妈说，休息一下|我不想买|不能买这个"
    "|我昨天买了面包|喂，你好|吃饭了|",
}
FELT = {
    "happy": "I love you!|You're so cute.|Thanks.|你真可爱|我喜欢你|谢谢你",
    "sad": "I hate you.|I don't love you.|I'm feeling really lonely.|My dog died.|我不喜欢你|我今天很难过|我不开心",
    "angry": "Shut up.|You are such an idiot|闭嘴|你真笨",
    "excited": "I got the job!|Great news, everyone|我考上了",
    "surprised": "Guess what?|你猜怎么着",
    None: "You're not stupid.|I'm not sad.|I don't think you're boring.|We won't go.|That is not good news."
    "|What time is it?|你不笨|我不讨厌你|你好|我想你帮我个忙|你最好快点",
}


def heard(text):
    return find_actions(text, ("团子", "Dango"), {"buy": SHOP.actions["buy"].triggers})


@pytest.mark.parametrize("action", SPOKEN)
def test_spoken_actions(action):
    expected = (action,) if action else ()
    assert [text for text in SPOKEN[action].split("|") if heard(text).actions != expected] == []


def test_an_action_may_come_with_something_that_needs_an_answer():
    assert heard("Have a snack. How are you?").says_more
    assert heard("吃点东西吧，我跟你讲讲今天公司里发生的事").says_more
    assert not heard("Good morning! Here, Dango, have a snack.").says_more
    assert not heard("Dango, want to play?").says_more


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_buttons_line_reads_as_its_action(language):
    lines = [describe_action(action, "团子", language) for action in CARE_ACTIONS]
    assert [heard(line).actions for line in lines] == [(action,) for action in CARE_ACTIONS]


@pytest.mark.parametrize("emotion", FELT)
async def test_words_move_the_emotion(emotion):
    effect_of = Sentiment().effect_of
    assert [text for text in FELT[emotion].split("|") if (await effect_of(text)).emotion != emotion] == []


def untag(*chunks):
    tags = EmotionTags()
    return "".join(map(tags.feed, chunks)) + tags.finish(), tags.emotion


@pytest.mark.parametrize(
    ("text", "spoken", "emotion"),
    [
        ("[happy] Hello!", "Hello!", "happy"),
        ("Oh [ Emotion: SAD ] dear.", "Oh dear.", "sad"),
        ("[开心]你好", "你好", "happy"),
        ("【情绪：难过】唉", "唉", "sad"),
        ("[sleepy]Hm.[angry] No!", "Hm. No!", "angry"),
        ("[mood: wistful] Ah.", "Ah.", None),
        ("[[happy]x", "[x", "happy"),
        ("Bye. [emotion: hap", "Bye. ", None),
        ("See [1], [happy hour] and [sa", "See [1], [happy hour] and [sa", None),
        ("[]", "[]", None),
    ],
)
def test_tags_are_taken_out(text, spoken, emotion):
    assert untag(text) == untag(*text) == (spoken, emotion)


def test_only_what_could_be_a_tag_is_held():
    tags = EmotionTags()
    assert [tags.feed(chunk) for chunk in ("Hi ", "[ha", "t", "[mood: " + "x" * 50)] == [
        *("Hi ", "", "[hat", "[mood: " + "x" * 50)
    ]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from(["[", "]", "[sad]", "hap", "py", "mood", ":", " ", "开心", "x"]), max_size=12))
def test_tags_are_found_however_they_are_split(pieces):
    text = "".join(pieces)
    assert untag(text) == untag(*pieces) == untag(*text)
    assert untag(text)[1] or "[sad]" not in text
