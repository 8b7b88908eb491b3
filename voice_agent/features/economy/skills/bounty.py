"""Posting, listing and cancelling bounties aloud."""

import re
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Connection

from voice_agent.features.economy import bounties, bounty_store
from voice_agent.features.economy.bounty_store import Bounty
from voice_agent.features.economy.daily import checked_in
from voice_agent.features.economy.goods import WARES, counted, good_name, ware_product
from voice_agent.features.economy.ledger import CREDITS, Refused, holdings, user_account
from voice_agent.features.economy.skills.phrases import I_WANT, SURE, WO_XIANG, captured, money, said, too_dear, whole
from voice_agent.features.economy.words import NUMBER, order_in, value_of
from voice_agent.language import listed
from voice_agent.skills import Act, Answer, Arguments, Ask, Match, Request, Skill, SkillError
from voice_agent.storage.database import Database

_THINGS = tuple(map(ware_product, WARES))
_NEWS_FOR = timedelta(days=3)  # from its posting
_MOST_LISTED = 4  # of other people's
_BOUNTY, _XUAN = "(?:bounty|bountie|bounding|boundary)", "(?:[悬玄旋选宣][赏上])"
_POST = whole(
    rf"{I_WANT}(?:post|put up|place|offer|set up|create|make|add) (?:(?:a|an|another) )?(?:new )?("
    rf"(?:\w+ ){{1,3}}credits? )?bounty\b(.*)",
    rf"{I_WANT}(?:post|put up) an? (){_BOUNTY}\b(.*)",
    f"{WO_XIANG}(?:发布?|贴|挂)(?:一?[个张条])?(){_XUAN}(?:任务|令)?(.*)",
    f"{WO_XIANG}()悬赏(?:任务|令)?(.*)",
)
_REWARD = re.compile(
    rf"(?:\b(?:of|for|at|with|and|paying|pay|offering|i'll pay|worth|a|reward|is) )*(?<![a-z0-9])({NUMBER}) "
    r"(?:credits?|coins?)(?: reward)?"
    rf"|(?:\b(?:with|and|a|the) )*reward (?:of |is )?({NUMBER})\b"
    rf"|(?:赏金|报酬|奖励|出|给|用|花)?是?({NUMBER})[个枚]?(?:金币|积分|块钱)|(?:赏金|报酬|奖励)是?({NUMBER})"
)
_LIST = whole(
    rf"{I_WANT}(?:list|show|show me|check|read|see) (?:(?:the|my|all) )?(?:open )?(?:bounties|bounty(?: board)?)",
    r"(?:what|which) bounties (?:are (?:there|open|up|posted)|do i have)|(?:are there )?any (?:open )?bounties"
    r"|my bounties",
    r"(?:what's|what is) on the (?:bounty|notice) board|how(?:'s| is| are) my bount(?:y|ies)(?: going| doing)?",
    r"(?:has|did) (?:anyone|anybody|someone) (?:taken?|claim(?:ed)?|deliver(?:ed)?|done|do) my bounty(?: yet)?",
    f"(?:现在)?(?:告示板上)?都?有(?:什么|哪些|没有)?{_XUAN}(?:任务)?吗?|{WO_XIANG}(?:查看|看看|看|查)(?:一下)?"
    f"(?:我的)?{_XUAN}[榜板]?",
    f"我的{_XUAN}(?:怎么样|有人接了?吗|完成了吗)?|{_XUAN}(?:列表|榜|板)",
)
_CANCEL = whole(
    rf"{I_WANT}(?:cancel|hensel|counsel|withdraw|take down|remove) (?:my|the|that) (?:last |(\w+) )?{_BOUNTY}"
    r"(?: (?:for|on) (.+))?",
    f"{WO_XIANG}(?:取消|撤销|撤回|撤下)掉?(?:我的|那个)?(.*?)的?{_XUAN}|{WO_XIANG}把(?:我的)?(.*?)的?{_XUAN}"
    "(?:取消|撤)掉?",
)


def _terms(words: str) -> Arguments | None:
    """The good, amount and reward, as far as they were said. None if anything else was."""
    terms: dict[str, int | str] = {}
    if reward := _REWARD.search(words):
        terms["reward"] = value_of(next(filter(None, reward.groups())))
        words = f"{words[: reward.start()].strip()} {words[reward.end() :].strip()}".strip()
    # "For four wheat" may be written "for for wheat", so only one is taken off.
    words = re.sub("^(?:(?:for|on|asking for|to get|i need|i want) |我?想?要|求购?|收购?|找|换|买)", "", words.strip())
    if not words:
        return terms
    order = order_in(words, _THINGS)
    if not order or len(order) > 1:
        return None
    ((good, amount),) = order.items()
    return terms | {"good": good, "amount": 1 if amount is None else amount}


class Bounties(Skill):
    name = "bounty"
    description = "Post a bounty for the town's goods, list the bounties, or cancel one."

    def __init__(self, database: Database, town_is_on: Callable[[], bool]) -> None:
        self._database = database
        self._town_is_on = town_is_on

    def match(self, request: Request) -> Match | None:
        text = said(request)
        if _LIST.fullmatch(text):
            return Match(SURE, {"want": "list"})
        if (words := captured(_CANCEL, text)) is not None:
            order = order_in(words, _THINGS)
            return (
                Match(SURE, {"want": "cancel", "good": next(iter(order or ()), None)}) if order or not words else None
            )
        if found := _POST.fullmatch(text):
            terms = _terms("".join(filter(None, found.groups())).strip())
            # Without a verb, 悬赏 may only begin a remark.
            return Match(SURE, {"want": "post", **(terms or {})}) if terms is not None or found[8] is None else None
        return None

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        terms = _terms(said(request))
        return Match(SURE, {**arguments, **terms}) if terms else None

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act:
        step = {"list": self._list, "cancel": self._choose, "post": self._offer}[arguments["want"]]
        return await self._database.read(lambda connection: step(connection, request, arguments))

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        if "cancel" in arguments:
            return await self.undo(request, arguments)
        terms = arguments["good"], arguments["amount"], arguments["reward"]
        try:
            bounty = await self._database.write(
                lambda connection: bounties.post_bounty(
                    connection, user_account(request.user), *terms, request.now, key
                )
            )
        except Refused as refused:
            raise SkillError(_excuse(refused, request)) from refused
        line = request.pick(
            "It's on the board. What's delivered will go into your bag.", "贴上告示板了。东西送到后会放进你的背包。"
        )
        return Answer(line + self._off_note(request), undo={"cancel": bounty.id})

    async def undo(self, request: Request, data: Arguments) -> Answer:
        account = user_account(request.user)
        try:
            bounty = await self._database.write(lambda db: bounties.cancel(db, data["cancel"], account, request.now))
        except Refused as refused:
            raise SkillError(_excuse(refused, request)) from refused
        products, reward = counted(bounty.good, bounty.amount, request.language), money(bounty.reward, request)
        return Answer(
            request.pick(
                f"I've taken down the bounty for {products}, and you have your {reward} back.",
                f"{products}的悬赏撤下了，{reward}已经退给你。",
            )
        )

    def _off_note(self, request: Request) -> str:
        off = request.pick(
            " The town is switched off, so nobody will come until it's on.", "小镇现在关着，打开以后才会有人来接。"
        )
        return "" if self._town_is_on() else off

    def _offer(self, connection: Connection, request: Request, arguments: Arguments) -> Answer | Ask | Act:
        language, account = request.language, user_account(request.user)
        if "good" not in arguments:
            wares = listed([good_name(good, language) for good in WARES], language, "or")
            return Ask(
                request.pick(
                    f"What for, and how many? The town can bring {wares}.", f"要什么，要多少？镇上能送来{wares}。"
                ),
                arguments,
            )
        good, amount = arguments["good"], arguments["amount"]
        fair = bounties.fair_reward(good, amount)
        reward = arguments.get("reward", min(fair, bounties.MAX_REWARD))
        try:
            bounties.check_terms(good, amount, reward)
        except Refused as refused:
            return Answer(_excuse(refused, request))
        if reward > (purse := holdings(connection, account)[CREDITS]):
            return Answer(too_dear(reward, purse, not checked_in(connection, account, request.now), request))
        products, held = counted(good, amount, language), money(reward, request)
        low = request.pick(
            f"That may be too little to tempt anyone; {fair} would do. ", f"赏金有点少，{fair}个才稳妥。"
        )
        question = request.pick(
            f"Shall I post a bounty of {held} for {products}?", f"悬赏{held}求{products}，要贴出去吗？"
        )
        return Act(
            {"good": good, "amount": amount, "reward": reward},
            (low if reward < WARES[good].price * amount + 1 else "") + question,
        )

    def _choose(self, connection: Connection, request: Request, arguments: Arguments) -> Answer | Ask | Act:
        account, good = user_account(request.user), arguments["good"]
        own = [
            each for each in bounties.live_bounties(connection) if each.poster == account and good in (None, each.good)
        ]
        if len(kinds := dict.fromkeys(each.good for each in own)) > 1:
            which = listed([good_name(each, request.language) for each in kinds], request.language, "or")
            return Ask(request.pick(f"Which one: {which}?", f"撤下哪一个：{which}？"), arguments)
        return (
            Act({"cancel": own[-1].id})
            if own
            else Answer(request.pick("You have no such bounty up.", "你没有这样的悬赏。"))
        )

    def _list(self, connection: Connection, request: Request, _: Arguments) -> Answer:
        account, board = user_account(request.user), bounties.live_bounties(connection)
        own = [each for each in board if each.poster == account]
        closed = bounty_store.closed(connection, bounties.MAX_POSTED, account)
        ended = [each for each in closed if each.state != "cancelled" and request.now - each.posted < _NEWS_FOR]
        lines = [_standing(each, request) for each in (*own, *ended[:2])]
        if others := [each for each in board if each.poster != account][:_MOST_LISTED]:
            offers = listed([_offered(each, request) for each in others], request.language)
            lines.append(request.pick(f"Others are offering {offers}.", f"别人的悬赏有：{offers}。"))
        line = request.pick(" ", "").join(lines) or request.pick(
            "There are no bounties on the board.", "告示板上现在没有悬赏。"
        )
        return Answer(line + (self._off_note(request) if own else ""))


def _offered(bounty: Bounty, request: Request) -> str:
    products, reward = counted(bounty.good, bounty.amount, request.language), money(bounty.reward, request)
    return request.pick(f"{reward} for {products}", f"{reward}求{products}")


def _standing(bounty: Bounty, request: Request) -> str:
    state = {
        "open": ("is still open", "还没有人接"),
        "claimed": ("has been taken on", "已经有人接了"),
        "paid": ("was delivered to your bag", "已经送进你的背包了"),
        "expired": ("expired, and the reward came back to you", "过期了，赏金已经退给你"),
    }[bounty.state]
    offer = _offered(bounty, request)
    return request.pick(f"Your bounty of {offer} {state[0]}.", f"你那张{offer}的悬赏{state[1]}。")


def _excuse(refused: Refused, request: Request) -> str:
    chinese = {
        "amount": f"一张悬赏可以要1到{bounties.MAX_AMOUNT}件东西。",
        "reward": f"赏金要在1到{bounties.MAX_REWARD}个金币之间。",
        "too_many": f"你已经贴了{bounties.MAX_POSTED}张悬赏，先撤下一张吧。",
        "credits": "你的金币不够了。",
    }
    return request.pick(str(refused), chinese.get(refused.reason, "那张悬赏已经结束了。"))
