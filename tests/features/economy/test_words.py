"""Which words reach which skill. The misspellings are those of Whisper base."""

import asyncio

import pytest

from tests.life.world import at
from voice_agent.bundled import bundled
from voice_agent.features.economy.feature import economy_skills
from voice_agent.persona.library import PersonaLibrary
from voice_agent.skills.toolbox import Toolbox


@pytest.fixture(scope="module")
def hear(tmp_path_factory):
    barnaby = PersonaLibrary(bundled("personas"), tmp_path_factory.mktemp("personas")).get("barnaby")
    toolbox = Toolbox(None)
    # Feeding is decided by what is in the bag, not by the words alone.
    toolbox.add(*(skill for skill in economy_skills(None, bool) if skill.name != "give_food"))

    def hear(text):
        request = toolbox.request(text, "ada", barnaby, at("2026-01-06 12:00"), "en")
        for choice, *_ in asyncio.run(toolbox.understand(request)).readings:
            if choice.arguments != {"want": "talk"}:  # which the shop declines
                return choice.skill.name, {"want": "unparsed"} if choice.unparsed else dict(choice.arguments)
        return None

    yield hear
    asyncio.run(toolbox.close())


def test_orders(hear):
    orders = {
        "Buy bread": {"bread": 1},
        "by two candles.": {"candle": 2},
        "Hi Barnaby, I'd like to buy four loaves of bread, please.": {"bread": 4},
        "I want to buy to honeycakes": {"honey cake": 2},
        "Can I buy for candles?": {"candle": 4},
        "Cell Me 8 Candles": {"candle": 8},
        "I'll take a wool scuff, please.": {"wool scarf": 1},
        "I want to buy some smoke tea.": {"smoked tea": 1},
        "Could I get half a dozen candles and two scarves?": {"candle": 6, "wool scarf": 2},
        "I'll have twenty-one of your candles": {"candle": 21},
        "Um, could I grab, uh, a couple loaves of bread?": {"bread": 2},
        "Give me two candles, no wait, three.": {"candle": 3},
        "I'll try the tea.": {"smoked tea": 1},
        "Two candles, please.": {"candle": 2},
        "I'd like a cup of tea, a cake and a couple of loaves.": {"smoked tea": 1, "honey cake": 1, "bread": 2},
        "Barnaby, sell me the compass": {"brass compass": 1},
        "我要买两个面包": {"bread": 2},
        "老板，来十二根腊烛吧。": {"candle": 12},
        "我想卖一个蛋糕和３包茶": {"honey cake": 1, "smoked tea": 3},
        "卖给我一条围巾好吗？": {"wool scarf": 1},
        "我能买点面包吗": {"bread": 1},
        "给我来两个 candle": {"candle": 2},
    }
    assert {text: hear(text) for text in orders} == {
        text: ("shop", {"want": "buy", "order": order}) for text, order in orders.items()
    }


def test_bounties(hear):
    terms = {
        "Post a bounty for three bands of flower.": {"good": "flour", "amount": 3},
        "Post a bounty for four weeks.": {"good": "wheat", "amount": 4},
        "Post a bounty of ten credits for two wood.": {"good": "wood", "amount": 2, "reward": 10},
        "I'd like to post a bounty for 2 fish for 12 credits": {"good": "fish", "amount": 2, "reward": 12},
        "Post a bounty: 3 bread, 15 credits": {"good": "bread", "amount": 3, "reward": 15},
        "Put up a twenty-five credit bounty for an apple": {"good": "apple", "amount": 1, "reward": 25},
        "post a bounty for two stones with a reward of 9": {"good": "stone", "amount": 2, "reward": 9},
        "Post a bounty": {},
        "悬赏十五个金币求三个面包": {"good": "bread", "amount": 3, "reward": 15},
        "帮我发个悬赏，要两块木头，赏金一百五": {"good": "wood", "amount": 2, "reward": 150},
    }
    assert {text: hear(text) for text in terms} == {
        text: ("bounty", {"want": "post"} | each) for text, each in terms.items()
    }


@pytest.mark.parametrize(
    ("meant", "texts"),
    [
        (
            "check_in",
            "Check in.|I'd like my deli checkin'.|Can I check in, please?|Claim my daily credits|签到|我要签到啦",
        ),
        (
            "purse",
            "What's my balance?|How many credits do I have?|What's in my back?|我还有多少金币？|看看我的背包"
            "|查一下余额",
        ),
        (
            "shop ask",
            "How much is the bread?|How many candles do you have left?|Do you have any tea?|面包多少钱一个？"
            "|还有蜡烛吗|蛋糕还剩几个",
        ),
        ("shop browse", "What do you sell?|What's for sale today?|你这里卖什么？"),
        ("shop choose", "I'd like to buy something.|我想买点东西"),
        ("shop unknown", "Can I buy a sword?|Do you sell umbrellas?|你这儿卖雨伞吗"),
        (
            "refund",
            "I want a refund.|Refund|Can I get my money back?|Refund the candles."
            "|I'd like to return the scarf|我要退款|把蜡烛退了",
        ),
        ("bounty list", "What bounties are there?|Has anyone taken my bounty?|有什么悬赏？|我的悬赏怎么样了"),
        ("bounty cancel", "Hensel my bounty.|Cancel the bounty for wood|取消悬赏|把面包的悬赏撤了"),
    ],
)
def test_requests(hear, meant, texts):
    found = {text: hear(text) or ("chat", {}) for text in texts.split("|")}
    assert {text: f"{name} {said.get('want', '')}".strip() for text, (name, said) in found.items()} == dict.fromkeys(
        found, meant
    )


def test_ordinary_chat_is_left_alone(hear):
    chat = """Just checking in on you.|I need to check in at the airport by six.|I lost my balance.
    Work-life balance is hard
    I want to buy a house some day.|I don't want to buy bread.|Where did you buy that scarf?
    I bought two candles yesterday.
    My sister said buy bread.|I have a candle.|Have some bread.|Do you like bread?|I want a break.
    I'd like a cat.|I want to talk.
    Bye, Barnaby!|By the way, how are you?|Candles|I want to bake bread.|Give me a hand.|I need a tee shirt
    Can I buy you a drink?
    The airline gave me a refund.|I'll return tomorrow.|I will return|Do you have any advice?
    How much is too much?|Take care!
    A bounty hunter walks into a bar.|What is a bounty?|I'd like to place a call.|What do you have in mind?
    I want a candlelit dinner
    我今天上班忘了签到|我昨天买了两个面包|我不想买面包|我想买房子|你喜欢蛋糕吗|我要退休了|我要睡觉了
    悬赏是什么意思|给我讲个故事
    我想吃面条|你有女朋友吗|我想你|我妈让我买蜡烛|蛋糕好吃吗|我想退|面包"""
    texts = [text.strip() for line in chat.splitlines() for text in line.split("|")]
    assert {text: hear(text) for text in texts if hear(text)} == {}
