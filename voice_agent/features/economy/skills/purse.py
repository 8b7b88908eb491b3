"""The daily check-in, and what the user has."""

from sqlalchemy import Connection

from voice_agent.features.economy.daily import check_in, checked_in
from voice_agent.features.economy.ledger import CREDITS, holdings, user_account
from voice_agent.features.economy.skills.phrases import I_WANT, SURE, WO_XIANG, goods, money, said, whole
from voice_agent.features.economy.things import bag_of
from voice_agent.skills import Act, Answer, Arguments, Match, Request, Skill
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
                if things := goods(bag_of(connection, account).items(), request):
                    return request.pick(f"In your bag you have {things}.", f"你的背包里有{things}。")
                return request.pick("Your bag is empty.", "你的背包是空的。")
            purse = money(holdings(connection, account)[CREDITS], request)
            if checked_in(connection, account, request.now):
                return request.pick(f"You have {purse}.", f"你有{purse}。")
            return request.pick(
                f'You have {purse}. Say "check in" to collect today\'s.', f"你有{purse}。说“签到”就能领今天的。"
            )

        return Answer(await self._database.read(work))
