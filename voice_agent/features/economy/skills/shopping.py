"""Buying from a persona that has goods, and bringing things back. All that is said of stock comes from the ledger."""

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from datetime import datetime
from functools import lru_cache

from sqlalchemy import Connection

from voice_agent.features.economy import shop
from voice_agent.features.economy.daily import checked_in
from voice_agent.features.economy.goods import Product, product_of, shop_product
from voice_agent.features.economy.ledger import CREDITS, Refused, holdings, user_account
from voice_agent.features.economy.shop import Receipt, Shelf, StockLine
from voice_agent.features.economy.skills import shop_words
from voice_agent.features.economy.skills.phrases import (
    I_WANT,
    SURE,
    WO_XIANG,
    captured,
    goods,
    money,
    said,
    too_dear,
    whole,
)
from voice_agent.features.economy.words import mentioned, order_in, tight
from voice_agent.language import estimate_tokens, listed
from voice_agent.nlu.answers import answer_in
from voice_agent.persona.life.life import refusal
from voice_agent.persona.model import Good, Persona
from voice_agent.skills import Act, Answer, Arguments, Ask, Match, Request, Skill, SkillError
from voice_agent.storage.database import Database

_MOST_LISTED = 8  # aloud
_REFUND = whole(
    rf"(?:i(?:'d| would) like|i want|i need|{I_WANT}(?:have|get|give me)) (?:(?:a|my) refund|my (?:money"
    r"|credits) back)(?: (?:on|for) (.+))?",
    rf"{I_WANT}(?:refund(?: me)?(?: for)?|return|bring back|give back)(?: (.+))?|{I_WANT}(?:undo|cancel) (?:my"
    r"|the|that) (?:last )?(?:purchase|order)",
    f"{WO_XIANG}(?:申请)?(?:退[款货钱]|退掉?(.+?)|把(.+?)退[掉了]?)吗?|(.+?)我?(?:不要了)?[想要能]退[掉货款]?吗?",
)
_THAT = re.compile(
    r"(?:it|that|them|this|(?:my|the|that) (?:last )?(?:purchase|order)|(?:刚才?买?的|这个|那个|它)(?:东西)?)?"
)
_SHOP_TALK = re.compile(
    r"\b(?:buy|sell|sale|stock|sold|shelf|shelves|price|cost|left)\b|[买卖货价]|库存|多少钱", re.IGNORECASE
)


@lru_cache(16)
def _products(stocked: tuple[Good, ...]) -> tuple[Product, ...]:
    return tuple(map(shop_product, stocked))


class Shop(Skill):
    """It confirms with `Ask`, so that the answer may also be "make it three". The sale itself checks the scene."""

    name = "shop"
    description = "Sell the persona's goods for credits, and say what they cost and how many are left."

    def __init__(self, database: Database) -> None:
        self._database = database

    def match(self, request: Request) -> Match | None:
        if not request.persona.goods:
            return None
        found = shop_words.read(said(request), _products(request.persona.goods), request.plain.endswith(" please"))
        return Match(SURE, found) if found else None

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        persona = request.persona
        agreed = bool(answer_in(request.text, persona.names))
        text = tight(request.plain) if request.plain.startswith("and ") else said(request)
        found = shop_words.read_reply(text.removesuffix(" please"), agreed, _products(persona.goods), arguments)
        return Match(SURE, found) if found else None

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act:
        if arguments.get("agreed"):
            return Act({"order": arguments["order"], "total": arguments["total"]})
        return await self._database.read(lambda connection: _serve(connection, request, arguments))

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        user, persona, order = request.user, request.persona, arguments["order"]

        def work(connection: Connection) -> Answer:
            try:
                receipt = shop.purchase(
                    connection, user, persona, order, request.now, key, arguments["total"], request.language
                )
            except Refused as refused:
                raise SkillError(_excuse(connection, request, order, refused)) from refused
            products, cost = _goods(connection, receipt.lines, request), money(receipt.total, request)
            left = holdings(connection, user_account(user))[CREDITS]
            line = request.pick(
                f"Here you are: {products}, for {cost}. You have {left} left.",
                f"给你，{products}，收你{cost}。你还剩{left}个金币。",
            )
            return Answer(line, undo={"purchase": receipt.id, "persona": persona.id})

        return await self._database.write(work)

    async def undo(self, request: Request, data: Arguments) -> Answer:
        # It may be asked of another persona than the one that sold it, and only the shop's id is needed.
        return await self._database.write(
            lambda db: _refund(db, request, data["persona"], data["purchase"], None, None)
        )


class Refund(Skill):
    name = "refund"
    description = "Take back something that the persona sold, and return what was paid."

    def __init__(self, database: Database) -> None:
        self._database = database

    def match(self, request: Request) -> Match | None:
        text = said(request)
        words = captured(_REFUND, text) if request.persona.goods else None
        if words is None or (not words and re.search("(?:return|back)$", text) and "my" not in text):
            return None
        order = (
            None
            if _THAT.fullmatch(words)
            else order_in(re.sub(" i (?:just )?bought$|^刚才?买的", "", words), _products(request.persona.goods))
        )
        return Match(SURE, {"order": order}) if order or _THAT.fullmatch(words) else None

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Act:
        order = arguments["order"]
        for receipt in await self._database.read(lambda db: shop.purchases(db, request.user, request.persona.id)):
            only = order and {
                line.good: order[line.good] or line.amount for line in receipt.lines if line.good in order
            }
            if only or not order:
                return Act({"purchase": receipt.id, "only": only})
        return Answer(request.pick("I have no such purchase of yours to refund.", "我这儿没有你可以退的东西。"))

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        persona, id, only = request.persona.id, arguments["purchase"], arguments["only"]
        return await self._database.write(lambda connection: _refund(connection, request, persona, id, only, key))


def stock_notes(
    database: Database, now: Callable[[], datetime]
) -> Callable[[str, Persona, str, int], Awaitable[Sequence[str]]]:
    """An informant for the prompt, for shop talk that no rule took."""

    async def inform(user: str, persona: Persona, text: str, budget: int) -> Sequence[str]:
        named = mentioned(text, _products(persona.goods)) if persona.goods else []
        if not named and not (persona.goods and _SHOP_TALK.search(text)):
            return ()
        stocked = await database.read(lambda connection: shop.shelves(connection, persona, now()))
        counts = [f"{stocked[good].product.names[0]} {stocked[good].stock or 'sold out'}" for good in named or stocked]
        how = 'Nothing is sold until the customer says "buy" and the good.'
        while counts and estimate_tokens(note := f"In stock now: {', '.join(counts)}. {how}") > budget:
            counts.pop()
        return (note,) if counts else ()

    return inform


def _serve(connection: Connection, request: Request, arguments: Arguments) -> Answer | Ask:
    user, persona, want, order = request.user, request.persona, arguments["want"], arguments.get("order", {})
    stocked, language = shop.shelves(connection, persona, request.now), request.language
    closed = refusal(connection, persona, shop.SALE_ACTION, language, request.now)
    if want == "ask" and set(order) <= set(stocked):
        lines = [_price_and_stock(stocked[good], amount, request) for good, amount in order.items()]
        line = request.pick(" ", "").join(lines)
        if closed or not all(stocked[good].stock for good in order):
            return Answer(line)
        return Ask(line + request.pick(" Would you like some?", "要来点吗？"), {"order": order})
    if closed:
        return Answer(_wares(stocked, request) if want == "browse" else closed)
    if want != "buy":
        sorry = request.pick("I don't stock that. ", "这个我不卖。") if want == "unknown" else ""
        line = sorry + _wares(stocked, request)
        anything = any(shelf.stock for shelf in stocked.values())
        return Ask(line + request.pick(" Would you like anything?", "想要点什么吗？")) if anything else Answer(line)
    try:
        quoted = shop.quote(connection, user, persona, order, request.now, language)
    except Refused as refused:
        line = _excuse(connection, request, order, refused)
        if refused.reason != "stock" or not all(stocked[good].stock for good in order):
            return Answer(line)
        fewer = {good: min(amount, stocked[good].stock) for good, amount in order.items()}
        return Ask(line + request.pick(" Will that do?", "这些行吗？"), {"order": fewer})
    total, account = sum(line.credits for line in quoted), user_account(user)
    if total > (purse := holdings(connection, account)[CREDITS]):
        return Answer(too_dear(total, purse, not checked_in(connection, account, request.now), request))
    products, cost = (
        goods(((stocked[line.good].product, line.amount) for line in quoted), request),
        money(total, request),
    )
    if total < sum(stocked[good].price * amount for good, amount in order.items()):
        cost += request.pick(", with your regular's discount", "，已经给你算了熟客价")
    question = request.pick(f"That's {products} for {cost}. Shall I wrap that up?", f"{products}，一共{cost}。要买吗？")
    return Ask(question, {"order": order, "total": total})


def _wares(stocked: dict[str, Shelf], request: Request) -> str:
    there, language = [shelf for shelf in stocked.values() if shelf.stock], request.language
    if not there:
        return request.pick("I'm sold out until tomorrow.", "今天都卖完了，明天再来吧。")
    offers = [request.pick("{} at {}", "{}{}个金币").format(each.product.name(language), each.price) for each in there]
    if (more := len(offers) - _MOST_LISTED) > 1:
        offers[_MOST_LISTED:] = [request.pick(f"{more} other things", f"另外{more}样")]
    return request.pick(f"In credits, I have {listed(offers, language)}.", f"现在有：{'，'.join(offers)}。")


def _price_and_stock(shelf: Shelf, amount: int, request: Request) -> str:
    products, cost = shelf.product.counted(amount, request.language), money(shelf.price * amount, request)
    left = (
        request.pick(f"I have {shelf.stock} left", f"还剩{shelf.stock}件")
        if shelf.stock
        else request.pick("I'm sold out until tomorrow", "今天已经卖完了")
    )
    return request.pick(f"It's {cost} for {products}, and {left}.", f"{products}卖{cost}，{left}。")


def _excuse(connection: Connection, request: Request, order: Arguments, refused: Refused) -> str:
    stocked, language = shop.shelves(connection, request.persona, request.now), request.language
    if refused.reason == "stock":
        shelf = next(stocked[good] for good, amount in order.items() if amount > stocked[good].stock)
        name, left = shelf.product.name(language), shelf.product.counted(shelf.stock, language)
        if shelf.stock:
            return request.pick(f"I only have {left} left.", f"我只剩{left}了。")
        return request.pick(f"The {name} is sold out until tomorrow.", f"{name}卖完了，明天才有。")
    chinese = {
        "good": "这个我不卖。",
        "amount": f"每样东西一次可以买1到{shop.MAX_AMOUNT}件。",
        "price": "价钱变了，请重新说一遍要买什么。",
        "credits": "你的金币不够了。",
    }
    return request.pick(str(refused), chinese.get(refused.reason, str(refused)))


def _refund(
    connection: Connection, request: Request, persona: str, id: int, only: dict[str, int] | None, key: str | None
) -> Answer:
    try:
        receipt: Receipt = shop.refund(connection, request.user, persona, id, request.now, only, key)
    except Refused as refused:
        excuses = {
            "eaten": ("That's been eaten, so I can't take it back.", "已经吃掉了，没法退啦。"),
            "too_late": (str(refused), f"买了超过{shop.REFUND_WITHIN.days}天就不能退了。"),
            "unknown": ("That has been refunded already.", "这笔已经退过了。"),
        }
        raise SkillError(request.pick(*excuses[refused.reason])) from refused
    products, back = _goods(connection, receipt.lines, request), money(receipt.total, request)
    purse = holdings(connection, user_account(request.user))[CREDITS]
    return Answer(
        request.pick(
            f"I've taken back {products} and refunded {back}. You now have {purse}.",
            f"{products}退回来了，还你{back}。你现在有{purse}个金币。",
        )
    )


def _goods(connection: Connection, lines: Iterable[StockLine], request: Request) -> str:
    return goods(((product_of(connection, line.good), line.amount) for line in lines), request)
