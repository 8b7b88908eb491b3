"""Working, trading, building, eating and feeding a companion. Each raises `Refused`, or does all that it says."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection

from voice_agent.features.economy import ledger
from voice_agent.features.economy import ledger_store as store
from voice_agent.features.economy.daily import LEAST_STOCK, MOST_CARRIED
from voice_agent.features.economy.goods import BUILDINGS, WARES, counted, in_credits, product_of
from voice_agent.features.economy.ledger import COMMONS, CREDITS, MARKET, Refused, holdings, post, user_account
from voice_agent.features.economy.ledger_store import Move
from voice_agent.persona.life.life import refusal, serve_meal
from voice_agent.persona.model import Persona

MOST_BUILT = 3  # of each building

Kind = Literal["made", "bought", "sold", "ate", "built", "posted", "claimed", "delivered", "gave_up"]
_WORDS = {
    "made": ("made {goods}", "做出了{goods}"),
    "gathered": ("brought in {goods}", "收获了{goods}"),
    "bought": ("bought {goods} for {credits}", "花{credits}买了{goods}"),
    "sold": ("sold {goods} for {credits}", "卖了{goods}，赚了{credits}"),
    "ate": ("ate {goods}", "吃了{goods}"),
    "built": ("built {goods} for the town", "给镇上造了{goods}"),
    "posted": ("posted a bounty of {credits} for {goods}", "悬赏{credits}求{goods}"),
    "claimed": ("took on a bounty for {goods}", "接下了{goods}的悬赏"),
    "delivered": ("delivered {goods} and earned a bounty of {credits}", "送去{goods}，领到{credits}的赏金"),
    "gave_up": ("gave up the bounty for {goods}", "放弃了{goods}的悬赏"),
}


@dataclass(frozen=True)
class Deed:
    kind: Kind
    good: str  # or a building
    amount: int
    credits: int = 0
    poster: str | None = None  # the account whose bounty it was

    def words(self, language: str) -> str:
        """In the past tense with no subject: "sold 2 bags of flour for 6 credits"."""
        kind = "gathered" if self.kind == "made" and not WARES[self.good].needs else self.kind
        goods, credits = counted(self.good, self.amount, language), in_credits(self.credits, language)
        return _WORDS[kind][language == "zh"].format(goods=goods, credits=credits)


def work(connection: Connection, account: str, good: str, now: datetime) -> Deed:
    """One spell of work at a ware's recipe. Refused without the ingredients, or with `MOST_CARRIED` in hand."""
    ware = WARES[good]
    if holdings(connection, account)[good] >= MOST_CARRIED:
        raise Refused(f"There is no room for more {good}.", "full")
    used = [Move(account, ledger.TO_WORK, need, amount) for need, amount in ware.needs.items()]
    post(connection, account, "work", now, [*used, Move(ledger.FROM_WORK, account, good, ware.batch)])
    return Deed("made", good, ware.batch)


def asking_price(good: str, stock: int) -> int:
    """For each one. A scarce good costs a credit more."""
    return WARES[good].price + (stock < LEAST_STOCK)


def buy(connection: Connection, account: str, good: str, amount: int, now: datetime) -> Deed:
    """From the market, whose stock is what residents sold there and what the ship brought."""
    cost = amount * asking_price(good, holdings(connection, MARKET)[good])
    post(connection, account, "buy", now, [Move(MARKET, account, good, amount), Move(account, MARKET, CREDITS, cost)])
    return Deed("bought", good, amount, cost)


def sell(connection: Connection, account: str, good: str, amount: int, now: datetime) -> Deed:
    """To the market, which keeps a credit on each."""
    pay = amount * (WARES[good].price - 1)
    post(connection, account, "sell", now, [Move(account, MARKET, good, amount), Move(MARKET, account, CREDITS, pay)])
    return Deed("sold", good, amount, pay)


def eat(connection: Connection, account: str, good: str, now: datetime, key: str | None = None) -> Deed:
    post(connection, account, "eat", now, [Move(account, ledger.TO_MEAL, good, 1)], key)
    return Deed("ate", good, 1)


def build(connection: Connection, account: str, building: str, now: datetime) -> Deed:
    """Turn the account's materials into one of `BUILDINGS`, which then stands in `COMMONS`."""
    if holdings(connection, COMMONS)[building] >= MOST_BUILT:
        raise Refused(f"The town needs no other {building}.", "full")
    used = [Move(account, ledger.TO_WORK, need, amount) for need, amount in BUILDINGS[building].items()]
    post(connection, account, "build", now, [*used, Move(ledger.FROM_WORK, COMMONS, building, 1)])
    return Deed("built", building, 1)


def feed(
    connection: Connection,
    user: str,
    persona: Persona,
    good: str,
    now: datetime,
    key: str | None = None,
    language: str = "en",
) -> None:
    """One of `good` leaves the bag, and is a meal to a persona with vitals. A `key` used before does nothing."""
    account, key = user_account(user), None if key is None else f"feed:{key}"
    if key and store.keyed(connection, account, key):
        return
    if not holdings(connection, account)[good]:
        raise Refused("There is none of that in the bag.", "goods")
    if not product_of(connection, good).food:
        raise Refused("That is not food.", "not_food", "invalid")
    if line := refusal(connection, persona, "feed", language, now):
        raise Refused(line, "scene")
    eat(connection, account, good, now, key)
    if persona.vitals:
        serve_meal(connection, user, persona, now)
