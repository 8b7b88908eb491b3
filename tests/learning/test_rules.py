import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.memory.learning.rules import MOST_FACTS, facts_in
from voice_agent.memory.learning.small_talk import substance

STATED = {
    "My name is Ada.": ["The user's name is Ada."],
    "hi, my name is ada lovelace, what's yours?": ["The user's name is Ada Lovelace."],
    "Hello Wren, I’m Brian and I live in Leeds.": ["The user's name is Brian.", "The user lives in Leeds."],
    "You can call me Dr. Okafor.": ["The user's name is Dr. Okafor."],
    "My name is Ada. No, sorry, my name is Ida.": ["The user's name is Ida."],
    "Don't forget that I'm allergic to peanuts!": ["The user is allergic to peanuts."],
    "I'm a vegetarian.": ["The user is vegetarian."],
    "I really love jazz, but I can't stand opera.": ["The user likes jazz.", "The user dislikes opera."],
    "I don't like coffee any more.": ["The user dislikes coffee."],
    'My favourite film is "Local Hero".': ["The user's favourite film is Local Hero."],
    "My birthday is on the 3rd of May.": ["The user's birthday is on the 3rd of May."],
    "My mum's birthday is June 9.": ["The user's mum's birthday is June 9."],
    "I'm 34 years old.": ["The user is 34 years old."],
    "We just moved to St. Ives last month.": ["The user lives in St. Ives."],
    "I'm originally from Lagos.": ["The user is from Lagos."],
    "I'm a software engineer at Acme.": ["The user works as a software engineer at Acme."],
    "I work for the council.": ["The user works for the council."],
    "My wife's name is Noor.": ["The user's wife is called Noor."],
    "I have a black cat called Miso.": ["The user has a black cat called Miso."],
    "I've got two kids.": ["The user has two kids."],
    "I plan to visit my sister in Lisbon.": ["The user plans to visit their sister in Lisbon."],
    "Next month I'm going to Kyoto.": ["The user plans to go to Kyoto next month."],
    "I'm going to run a marathon in April.": ["The user plans to run a marathon in April."],
    "I'm planning a trip to Peru.": ["The user has a plan: planning a trip to Peru."],
    "I have a dentist appointment on Friday.": ["The user has a plan: a dentist appointment on Friday."],
    "My name is Manish and next Tuesday I have an exam.": [
        "The user's name is Manish.",
        "The user has a plan: an exam next Tuesday.",
    ],
    "I live in Leeds and work as a nurse.": ["The user lives in Leeds.", "The user works as a nurse."],
    "My dog Rex loves the beach.": ["The user's dog is called Rex."],
    "I want to learn the cello next year.": ["The user plans to learn the cello next year."],
    "我叫小明我喜欢打篮球": ["用户的名字是小明。", "用户喜欢打篮球。"],
    "我叫小明。": ["用户的名字是小明。"],
    "你好，我叫王小雨，住在杭州，喜欢喝绿茶。": ["用户的名字是王小雨。", "用户住在杭州。", "用户喜欢喝绿茶。"],
    "我叫Ada，你叫什么？": ["用户的名字是Ada。"],
    "我是李雷": ["用户的名字是李雷。"],
    "叫我阿杰就行。": ["用户的名字是阿杰。"],
    "我不喜欢香菜。": ["用户不喜欢香菜。"],
    "别忘了我对花生过敏": ["用户对花生过敏。"],
    "我最喜欢的颜色是蓝色。": ["用户最喜欢的颜色是蓝色。"],
    "我的生日是五月三号。": ["用户的生日是五月三号。"],
    "我今年28岁了。": ["用户28岁。"],
    "我上个月搬到成都了。": ["用户住在成都。"],
    "我是一名护士，在协和医院工作。": ["用户的职业是护士。", "用户在协和医院工作。"],
    "我女儿叫朵朵。": ["用户的女儿叫朵朵。"],
    "我养了一只猫，叫咪咪。": ["用户养了一只猫叫咪咪。"],
    "我打算下个月去西安看兵马俑。": ["用户的计划：下个月去西安看兵马俑。"],
    "下周三我要面试。": ["用户的计划：下周三面试。"],
    "我妈住在上海，喜欢跳舞。": [],
}
NOT_STATED = """
I'm tired. | I'm Tired | I'm sorry. | I'm Canadian. | I'm OK | I'm not Ada. | My name is not Bob. | Call me later.
Call me a taxi. | What's my name? | Is my name Ada? | My name is Ada, right? | Do I like jazz | I live in Paris?
I don't live in Leeds. | I never liked jazz. | I used to live in Rome. | I'm not allergic to nuts. | I'd like a story.
If I win, I plan to buy a boat. | Suppose I live in Oslo. | I wish I had a dog. | Maybe I'll move to Spain next year.
She said, I love sushi. | He thinks I like golf. | Say "my name is Bob". | My name is Batman. Just kidding!
I like you. | I love it. | I like that idea. | I'm going to bed. | I'm going to sleep. | I'll be back tomorrow.
I'm not going to Kyoto next month. | I live in hope. | I have a question. | My dog is sick. | I work at night.
I hate to say it. | My dog always barks. | I want to hear a story. | I have a feeling tomorrow will be good.
I'm a bad cook. | I have a hot dog. | Forget that I live in Paris. | I'm going to go to bed.
我很累。 | 我叫什么名字？ | 我叫什么 | 我叫了外卖。 | 我叫你别说了。 | 我不叫小明。 | 明早八点叫我起床。
叫我起床 | 我是说真的。 | 他说，我喜欢足球。 | 我在努力工作。 | 我叫小明，对吧？
我喜欢你。 | 我喜欢猫吗 | 我是不是喜欢猫 | 如果我住在北京，我就养一只狗。 | 我不住在北京。
我对花生不过敏。
我叫蝙蝠侠，开玩笑的。 | 我准备睡觉了。 | 我明天不去上海。 | 我不是老师。 | 我可能下个月去日本。
"""


@pytest.mark.parametrize(("said", "facts"), STATED.items())
def test_a_plain_statement_gives_its_facts(said, facts):
    assert [fact.text for fact in facts_in(said)] == facts


def test_questions_negations_suppositions_and_passing_states_give_none():
    lines = [each.strip() for line in NOT_STATED.strip().splitlines() for each in line.split("|")]
    assert {line: facts_in(line) for line in lines if facts_in(line)} == {}


@pytest.mark.parametrize(
    ("earlier", "later", "supersedes"),
    [
        ("I live in Leeds.", "我搬到上海了。", True),
        ("I like olives.", "I hate olives.", True),
        ("我喜欢吃香菜。", "我讨厌香菜。", True),
        ("My mum is called Rita.", "我妈妈叫丽塔。", True),
        ("I like olives.", "I like jazz.", False),
        ("My sister is called Jo.", "My sister is called Beth.", False),
    ],
)
def test_facts_share_a_subject_only_when_one_replaces_the_other(earlier, later, supersedes):
    ((first,), (second,)) = facts_in(earlier), facts_in(later)
    assert (first.subject == second.subject) is supersedes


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
    facts = facts_in(text)
    assert len(facts) <= MOST_FACTS
    assert all(len(fact.subject or "") <= 200 and "\0" not in fact.text for fact in facts)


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
