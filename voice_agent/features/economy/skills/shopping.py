"""Buying from a persona that has goods, and bringing things back. All that is said of stock comes from the ledger."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache

from sqlalchemy import Connection

from voice_agent.features.economy import shop
from voice_agent.features.economy.daily import checked_in
from voice_agent.features.economy.goods import Product, product_of, shop_product
from voice_agent.features.economy.ledger import CREDITS, Refused, holdings, user_account
from voice_agent.features.economy.shop import Receipt, Shelf, StockLine
from voice_agent.features.economy.skills import shop_words
from voice_agent.features.economy.skills.phrases import SURE, goods, money, schema, too_dear
from voice_agent.features.economy.words import goods_in, mentioned
from voice_agent.language import estimate_tokens, join_text, listed
from voice_agent.nlu.support import was_said
from voice_agent.nlu.words import has
from voice_agent.persona.life.life import refusal
from voice_agent.persona.model import Good, Persona
from voice_agent.skills import Act, Answer, Arguments, Ask, Match, Request, Skill, SkillError
from voice_agent.skills.api import Unparsed
from voice_agent.storage.database import Database

_MOST_LISTED = 8  # aloud
_MERE_TALK = 0.51  # it is declined, which has the model's reply checked for a sale
_EXCUSES = {
    "good": "shop.not_stocked",
    "amount": "shop.amount",
    "price": "shop.price_changed",
    "credits": "goods.no_credits",
}
_GOODS = {"type": "string", "description": "Only the amounts and names, in the user's words."}


@lru_cache(16)
def _products(stocked: tuple[Good, ...]) -> tuple[Product, ...]:
    return tuple(map(shop_product, stocked))


class Shop(Skill):
    """It confirms with `Ask`, so that the answer may also be "make it three". The sale itself checks the scene."""

    name = "shop"
    description = "Sell the persona's goods for credits, and say what they cost and how many are left."
    ability = "sell your goods for credits"
    parameters = schema("want", want={"enum": ["buy", "ask", "browse"]}, goods=_GOODS)
    samples = (
        ("I'll take two lamps for my aunt and a rope", {"want": "buy", "goods": "two lamps and a rope"}),
        ("what would that old map set me back", {"want": "ask", "goods": "map"}),
    )

    def __init__(self, database: Database) -> None:
        self._database = database

    def offered(self, persona: Persona) -> bool:
        return bool(persona.goods)

    def match(self, request: Request) -> Match | None:
        """No example knows a persona's own goods, so words that they account for need no router."""
        if not (products := _products(request.persona.goods)):
            return None
        if found := shop_words.read(request, products):
            return Match(SURE, found)
        shop_talk = has(request.words, "shop.verbs", "shop.ordering", "shop.wishing") and mentioned(
            request.words, products
        )
        return Match(_MERE_TALK, {"want": "talk"}) if shop_talk else None

    def parse(self, request: Request, intent: str) -> Match | Unparsed | None:
        if not (products := _products(request.persona.goods)):
            return None
        found = shop_words.read(request, products)
        return Match(SURE, found) if found else shop_words.read_loosely(request, products, intent)

    def check(self, request: Request, arguments: Arguments) -> bool:
        return _bears_out(request, arguments)

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        return shop_words.read_reply(request, _products(request.persona.goods), arguments)

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act | None:
        if arguments.get("want") == "talk":
            return None
        if arguments.get("agreed"):
            return Act({"order": arguments["order"], "total": arguments["total"]})
        want = arguments["want"]
        order = arguments.get("order") or goods_in(arguments.get("goods", ""), _products(request.persona.goods)).filled
        if want in ("buy", "ask") and not order:
            want = "unknown" if arguments.get("goods") else "choose"
        return await self._database.read(lambda connection: _serve(connection, request, want, order))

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
            line = request.line("shop.sold", goods=products, cost=cost, left=left)
            return Answer(line, undo={"purchase": receipt.id, "persona": persona.id})

        return await self._database.write(work)

    async def undo(self, request: Request, data: Arguments) -> Answer:
        # It may be asked of another persona than the one that sold it, and only the shop's id is needed.
        return await self._database.write(
            lambda db: _refund(db, request, data["persona"], {data["purchase"]: None}, None)
        )

    async def stands(self, request: Request, data: Arguments) -> bool:
        return not await self._database.read(lambda db: shop.was_refunded(db, request.user, data["purchase"]))

    async def can_undo(self, request: Request, data: Arguments) -> bool:
        terms = request.user, data["persona"], data["purchase"], request.now
        return await self._database.read(lambda db: shop.can_refund(db, *terms))


class Refund(Skill):
    name = "refund"
    description = "Take back something that the persona sold, and return what was paid."
    ability = "refund a purchase"
    parameters = schema(goods=_GOODS)
    samples = (("return the two lamps since they leak", {"goods": "two lamps"}), ("it broke so refund me", {}))

    def __init__(self, database: Database) -> None:
        self._database = database

    def offered(self, persona: Persona) -> bool:
        return bool(persona.goods)

    def match(self, request: Request) -> Match | None:
        found = self.parse(request, "")
        return found if isinstance(found, Match) else None

    def parse(self, request: Request, intent: str) -> Match | Unparsed | None:
        asks = request.persona.goods and has(request.words, "refund.verbs", "refund.returning")
        return shop_words.read_return(request, _products(request.persona.goods)) if asks else None

    def check(self, request: Request, arguments: Arguments) -> bool:
        return _bears_out(request, arguments)

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        said = goods_in(request.words, _products(request.persona.goods))
        return Match(SURE, {"order": said.order, "sure": said.sure}) if said.order and not said.unknown else None

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Act:
        named = arguments.get("goods")
        order = goods_in(named, _products(request.persona.goods)).order if named else arguments.get("order")

        def work(connection: Connection) -> Answer | Act:
            kept = shop.purchases(connection, request.user, request.persona.id)
            if not (returns := shop.returns_for(kept, order or {}) if order or named else _latest(kept)):
                return Answer(request.line("refund.nothing"))
            back = sum(map(Counter[str], returns.values()), Counter[str]())
            products = goods(((product_of(connection, good), amount) for good, amount in back.items()), request)
            # `sure` is never from a model.
            sure = arguments.get("sure") and all(back[good] >= (amount or 1) for good, amount in (order or {}).items())
            question = "" if sure else request.line("refund.confirm", goods=products)
            return Act({"returns": list(returns.items())}, question)

        return await self._database.read(work)

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        returns = dict(arguments["returns"])
        return await self._database.write(lambda db: _refund(db, request, request.persona.id, returns, key))


def stock_notes(
    database: Database, now: Callable[[], datetime]
) -> Callable[[str, Persona, str, int], Awaitable[Sequence[str]]]:
    """An informant for the prompt, for shop talk that no rule took."""

    async def inform(user: str, persona: Persona, text: str, budget: int) -> Sequence[str]:
        named = mentioned(text, _products(persona.goods)) if persona.goods else []
        if not named and not (persona.goods and has(text, "shop.talk")):
            return ()
        stocked = await database.read(lambda connection: shop.shelves(connection, persona, now()))
        counts = [f"{stocked[good].product.names[0]} {stocked[good].stock or 'sold out'}" for good in named or stocked]
        how = 'You have sold nothing now. For a sale, the customer must say "buy" and the good.'
        while counts and estimate_tokens(note := f"In stock now: {', '.join(counts)}. {how}") > budget:
            counts.pop()
        return (note,) if counts else ()

    return inform


def _bears_out(request: Request, arguments: Arguments) -> bool:
    return bool(request.persona.goods) and was_said(arguments.get("goods", ""), request.words)


def _serve(connection: Connection, request: Request, want: str, order: dict[str, int]) -> Answer | Ask:
    stocked = shop.shelves(connection, request.persona, request.now)
    closed = refusal(connection, request.persona, shop.SALE_ACTION, request.language, request.now)
    if want == "ask" and set(order) <= set(stocked):
        line = join_text(_price_and_stock(stocked[good], amount, request) for good, amount in order.items())
        if closed or not all(stocked[good].stock for good in order):
            return Answer(line)
        return Ask(join_text([line, request.line("shop.want_some")]), {"order": order})
    if closed:
        return Answer(_wares(stocked, request) if want == "browse" else closed)
    if want == "buy":
        return _quote(connection, request, stocked, order)
    line = join_text([request.line("shop.not_stocked") if want == "unknown" else "", _wares(stocked, request)])
    anything = any(shelf.stock for shelf in stocked.values())
    return Ask(join_text([line, request.line("shop.want_anything")])) if anything else Answer(line)


def _quote(connection: Connection, request: Request, stocked: dict[str, Shelf], order: dict[str, int]) -> Answer | Ask:
    try:
        quoted = shop.quote(connection, request.user, request.persona, order, request.now, request.language)
    except Refused as refused:
        line = _excuse(connection, request, order, refused)
        if refused.reason != "stock" or not all(stocked[good].stock for good in order):
            return Answer(line)
        fewer = {good: min(amount, stocked[good].stock) for good, amount in order.items()}
        return Ask(join_text([line, request.line("shop.will_that_do")]), {"order": fewer})
    total, account = sum(line.credits for line in quoted), user_account(request.user)
    if total > (purse := holdings(connection, account)[CREDITS]):
        return Answer(too_dear(total, purse, not checked_in(connection, account, request.now), request))
    products = goods(((stocked[line.good].product, line.amount) for line in quoted), request)
    cost = money(total, request)
    if total < sum(stocked[good].price * amount for good, amount in order.items()):
        cost = request.line("shop.discounted", cost=cost)
    return Ask(request.line("shop.quote", goods=products, cost=cost), {"order": order, "total": total})


def _wares(stocked: dict[str, Shelf], request: Request) -> str:
    there, language = [shelf for shelf in stocked.values() if shelf.stock], request.language
    if not there:
        return request.line("shop.all_sold_out")
    offers = [request.line("shop.ware", name=each.product.name(language), price=each.price) for each in there]
    if (more := len(offers) - _MOST_LISTED) > 1:
        offers[_MOST_LISTED:] = [request.line("shop.more_wares", count=more)]
    return request.line("shop.wares", wares=listed(offers, language))


def _price_and_stock(shelf: Shelf, amount: int, request: Request) -> str:
    products, cost = shelf.product.counted(amount, request.language), money(shelf.price * amount, request)
    key = "shop.price" if shelf.stock else "shop.price_sold_out"
    return request.line(key, goods=products, cost=cost, left=shelf.stock)


def _excuse(connection: Connection, request: Request, order: Arguments, refused: Refused) -> str:
    stocked, language = shop.shelves(connection, request.persona, request.now), request.language
    if refused.reason == "stock":
        shelf = next(stocked[good] for good, amount in order.items() if amount > stocked[good].stock)
        name, left = shelf.product.name(language), shelf.product.counted(shelf.stock, language)
        return request.line("shop.only_left" if shelf.stock else "shop.sold_out", name=name, left=left)
    key = _EXCUSES.get(refused.reason)
    return request.line(key, most=shop.MAX_AMOUNT) if key else str(refused)


def _latest(kept: Sequence[Receipt]) -> dict[int, dict[str, int]]:
    return {receipt.id: {line.good: line.amount for line in receipt.lines} for receipt in kept[:1]}


def _refund(
    connection: Connection,
    request: Request,
    persona: str,
    returns: Mapping[int, dict[str, int] | None],
    key: str | None,
) -> Answer:
    """`returns` are by purchase. The answer tells of those that could be made."""
    receipts, refusals = list[Receipt](), list[Refused]()
    for id, only in returns.items():
        try:
            receipts.append(
                shop.refund(connection, request.user, persona, id, request.now, only, key and f"{key}:{id}")
            )
        except Refused as refused:
            refusals.append(refused)
    if not receipts:
        raise SkillError(request.line(f"refund.{refusals[0].reason}", days=shop.REFUND_WITHIN.days)) from refusals[0]
    products = _goods(connection, (line for receipt in receipts for line in receipt.lines), request)
    back = money(sum(receipt.total for receipt in receipts), request)
    purse = holdings(connection, user_account(request.user))[CREDITS]
    return Answer(request.line("refund.done", goods=products, back=back, purse=purse))


def _goods(connection: Connection, lines: Iterable[StockLine], request: Request) -> str:
    amounts = sum((Counter({line.good: line.amount}) for line in lines), Counter[str]())
    return goods(((product_of(connection, good), amount) for good, amount in amounts.items()), request)
