"""The daily check-in, what the user has, and feeding the companion from it.

Food that is not in the bag is left to the free snack.
"""

import random

from sqlalchemy import Connection

from voice_agent.features.economy.daily import check_in, checked_in
from voice_agent.features.economy.goods import bag_of
from voice_agent.features.economy.ledger import CREDITS, Refused, holdings, user_account
from voice_agent.features.economy.skills.phrases import I_WANT, SURE, WO_XIANG, captured, goods, money, said, whole
from voice_agent.features.economy.trade import feed
from voice_agent.features.economy.words import order_in, tight
from voice_agent.persona.life.lines import reactions
from voice_agent.skills import Act, Answer, Arguments, Match, Request, Skill, SkillError
from voice_agent.storage.database import Database

_DAILY = "(?:daily|deli)"
_CHECK_IN = whole(
    rf"{I_WANT}(?:check(?: me)? ?in(?: for(?: the day)?)?|do (?:my|the) (?:{_DAILY} )?check ?in)",
    rf"(?:i(?:'d| would) like |i want |(?:it's )?time for )?(?:(?:my|the|a) )?{_DAILY} (?:check ?in|checking"
    r"|chicken|trek in)'?",
    rf"{I_WANT}(?:claim|collect|get|have) (?:my {_DAILY}|today's) (?:credits|coins|reward|bonus|allowance|pay)",
    f"{WO_XIANG}(?:每日|今[日天])?(?:[签千迁][到道]|签个到)(?:一下)?吗?|每日打卡|{WO_XIANG}领取?(?:今[天日]的?"
    "|每日)(?:金币|积分|奖励)",
)
_MONEY = "(?:credits?|coins?)"
_BALANCE = whole(
    r"(?:(?:what's|what is|check|show|show me|tell me) )?my (?:credit )?(?:balance|credits)|balance|check balance",
    rf"how (?:many {_MONEY}|much (?:money|credit)) (?:do i have|have i(?: got)?|i have|(?:is|are) in my "
    r"(?:purse|wallet))(?: left)?",
    r"(?:what's|what is|how much is) in my (?:purse|wallet)",
    "我?(?:现在)?还?(?:有|剩下?)(?:多少|几)个?(?:金币|积分)|我(?:现在)?还?(?:有|剩下?)多少钱",
    f"{WO_XIANG}(?:查询?|看|查查|看看)?(?:一下)?(?:我的)?余额(?:还?[是有]?多少)?",
)
_BAG = whole(
    r"(?:what's|what is|what do i have|what have i got) in my (?:bag|back|backpack|inventory)",
    rf"{I_WANT}(?:check|show|show me|open|see|list) my (?:bag|inventory)|(?:my )?inventory",
    f"我的?背?包里面?都?有些?(?:什么|啥)(?:东西)?|背包里面?有(?:什么|啥)|{WO_XIANG}(?:查看|看看|看|打开)"
    "(?:一下)?(?:我的)?背包|我的背包",
)

_LIKELY = 0.6  # any other skill that fits comes first, since only the bag can tell whether this is food
_BOUGHT = "(?: (?:that )?i (?:just )?(?:bought|got)(?: for you| you)?| from my bag| for you)?"
_MINE = "(?:我刚?买的|背?包里的)?"
_URGING = whole("来?[吃喝](.+)吧")
_OFFER = whole(
    rf"(?:here )?(?:have|eat|try|here's|here is|here are|as(?= some)) (.+?){_BOUGHT}",
    rf"(?:{I_WANT}|i )(?:feed|give) (?:you|@) (.+?){_BOUGHT}|{I_WANT}(?:feed|give) (.+?) to(?: you| @)?",
    r"i(?:'ve| have)? (?:brought|bought|got) you (.+)|(?:would you like|do you want) (.+)",
    f"来?{WO_XIANG}[喂给请][你@](?:吃|喝|带了|买了)?{_MINE}(.+)|{WO_XIANG}把{_MINE}(.+?)(?:喂给?|给)[你@]吃?",
    # 我想吃面包 and 吃面包了 are about the user.
    f"来?(?:尝尝?|[吃喝](?=[一点些个块口我]))(?:一?[点些个块口]儿?)?{_MINE}(.+)",
)


class CheckIn(Skill):
    name = "check_in"
    description = "Collect the day's credits."

    def __init__(self, database: Database) -> None:
        self._database = database

    def match(self, request: Request) -> Match | None:
        return Match(SURE) if _CHECK_IN.fullmatch(said(request)) else None

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Act:
        def work(connection: Connection) -> Answer | Act:
            done = checked_in(connection, user_account(request.user), request.now)
            return _receipt(connection, request, 0) if done else Act()

        return await self._database.read(work)

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        account = user_account(request.user)
        return await self._database.write(lambda db: _receipt(db, request, check_in(db, account, request.now)))


def _receipt(connection: Connection, request: Request, paid: int) -> Answer:
    purse = money(holdings(connection, user_account(request.user))[CREDITS], request)
    if not paid:
        return Answer(
            request.pick(f"You've already checked in today. You have {purse}.", f"今天已经签过到了。你有{purse}。")
        )
    pay = money(paid, request)
    return Answer(
        request.pick(
            f"Checked in, and that's {pay} for you. You now have {purse}.", f"签到成功，领到{pay}。你现在有{purse}。"
        )
    )


class Purse(Skill):
    name = "purse"
    description = "Say how many credits the user has, and what is in their bag."
    read_only = True

    def __init__(self, database: Database) -> None:
        self._database = database

    def match(self, request: Request) -> Match | None:
        text = said(request)
        bag = bool(_BAG.fullmatch(text))
        return Match(SURE, {"bag": bag}) if bag or _BALANCE.fullmatch(text) else None

    async def consider(self, request: Request, arguments: Arguments) -> Answer:
        account = user_account(request.user)

        def work(connection: Connection) -> str:
            if arguments["bag"]:
                if products := goods(bag_of(connection, account).items(), request):
                    return request.pick(f"In your bag you have {products}.", f"你的背包里有{products}。")
                return request.pick("Your bag is empty.", "你的背包是空的。")
            purse = money(holdings(connection, account)[CREDITS], request)
            if checked_in(connection, account, request.now):
                return request.pick(f"You have {purse}.", f"你有{purse}。")
            return request.pick(
                f'You have {purse}. Say "check in" to collect today\'s.', f"你有{purse}。说“签到”就能领今天的。"
            )

        return Answer(await self._database.read(work))


class Feed(Skill):
    name = "give_food"
    description = "Give the persona something to eat from the user's bag."

    def __init__(self, database: Database) -> None:
        self._database = database

    def match(self, request: Request) -> Match | None:
        text = said(request)
        for name in request.persona.names:
            text = text.replace(name.casefold(), "@")
        words = captured(_OFFER, text) or captured(_URGING, tight(request.plain))
        return Match(_LIKELY, {"words": words}) if words else None

    async def consider(self, request: Request, arguments: Arguments) -> Act | None:
        bag = await self._database.read(lambda connection: bag_of(connection, user_account(request.user)))
        order = order_in(arguments["words"], (product for product in bag if product.food))
        return Act({"good": next(iter(order))}) if order else None

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        good, language = arguments["good"], request.language

        def work(connection: Connection) -> str:
            try:
                feed(connection, request.user, request.persona, good, request.now, key, language)
            except Refused as refused:
                chinese = str(refused) if refused.reason == "scene" else "背包里已经没有了。"
                raise SkillError(request.pick(str(refused), chinese)) from refused
            for product, amount in bag_of(connection, user_account(request.user)).items():
                if product.id == good:
                    left = product.counted(amount, language)
                    return request.pick(f" You have {left} left.", f"你还剩{left}。")
            return request.pick(" That was the last one in your bag.", "这是你背包里的最后一份啦。")

        return Answer(random.choice(reactions("feed", language)) + await self._database.write(work))
