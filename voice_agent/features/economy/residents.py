"""A resident's good sense: whole errands that need no model, never raise, and return the deeds that were done.

`trade` is the ware that the resident makes for a living, a key of `WARES`, or None.
"""

from collections import Counter
from datetime import datetime

from sqlalchemy import Connection

from voice_agent.features.economy import bounties
from voice_agent.features.economy.bounty_store import Bounty
from voice_agent.features.economy.daily import MEALS, MOST_STOCK
from voice_agent.features.economy.goods import BUILDINGS, FOODS, WARES
from voice_agent.features.economy.ledger import COMMONS, CREDITS, MARKET, Refused, holdings, owner_of
from voice_agent.features.economy.trade import MOST_BUILT, Deed, Kind, asking_price, build, buy, eat, sell, work

_SPELLS = 3  # of work, for which ingredients are bought ahead
_GIVES_UP_S = 6 * 3600  # before a bounty expires, so that another may still try


def do_work(connection: Connection, account: str, good: str, now: datetime) -> list[Deed]:
    """One spell of work. Nothing comes of it without the ingredients, or with full hands."""
    try:
        return [work(connection, account, good, now)]
    except Refused:
        return []


def have_meal(connection: Connection, account: str, now: datetime) -> list[Deed]:
    """Eat from the bag, sparing what a bounty needs. With no food there, buy some from the market first."""
    bag = holdings(connection, account) - _owed(connection, account)
    deeds = [] if any(bag[food] for food in FOODS) else _buy_food(connection, account, 1, now)
    bag.update({deed.good: deed.amount for deed in deeds})
    food = max(FOODS, key=bag.__getitem__)
    return [*deeds, eat(connection, account, food, now)] if bag[food] else []


def visit_market(connection: Connection, account: str, trade: str | None, now: datetime) -> list[Deed]:
    """Sell what is spare. Then buy a day's food, what the held bounty asks for, and the trade's ingredients."""
    wanted = _owed(connection, account)
    wanted.update({need: amount * _SPELLS for need, amount in WARES[trade].needs.items()} if trade else {})
    spare = holdings(connection, account) - wanted - Counter(BUILDINGS.get(project(connection, account) or "", {}))
    stall = holdings(connection, MARKET)
    deeds = []
    for good, ware in WARES.items():
        room = min(2 * MOST_STOCK - stall[good], stall[CREDITS] // (ware.price - 1))
        if (amount := min(spare[good] - (MEALS if ware.food else 0), room)) > 0:
            deeds.append(sell(connection, account, good, amount, now))
            stall[CREDITS] -= deeds[-1].credits
    deeds += _buy_food(connection, account, MEALS - sum(spare[food] for food in FOODS), now)
    for good, amount in (wanted - holdings(connection, account)).items():
        deeds += _buy_some(connection, account, good, amount, now)
    return deeds


def weigh_bounties(connection: Connection, account: str, trade: str | None, now: datetime) -> list[Deed]:
    """For each town hour. Deliver the held bounty if its goods are in the bag, or give up one that is nearly out of
    time. With none held, claim the open one that pays best, if one pays and can be done. Users' come first."""
    board = bounties.live_bounties(connection)
    if not board:
        return []
    bag = holdings(connection, account)
    if held := next((bounty for bounty in board if bounty.holder == account), None):
        if bag[held.good] >= held.amount:
            return [_deed("delivered", bounties.deliver(connection, account, now))]
        return [_deed("gave_up", bounties.give_up(connection, account))] if held.seconds_left < _GIVES_UP_S else []

    def gain(bounty: Bounty) -> int:
        price = WARES[bounty.good].price
        to_buy = 0 if bounty.good == trade else max(0, bounty.amount - bag[bounty.good])
        if to_buy * price > bag[CREDITS] or (to_buy and bounty.seconds_left < _GIVES_UP_S):
            return 0
        return bounty.reward - bounty.amount * (price - 1) - to_buy

    def in_time(bounty: Bounty) -> bool:
        return bounty.seconds_left >= _GIVES_UP_S or bag[bounty.good] >= bounty.amount

    worth = [each for each in board if each.state == "open" and each.poster != account and in_time(each)]
    for bounty in sorted(worth, key=lambda each: (owner_of(each.poster)[0] != "user", -gain(each))):
        if gain(bounty) > 0 and bounties.claim(connection, bounty.id, account) == "claimed":
            return [_deed("claimed", bounty)]
    return []


def project(connection: Connection, account: str) -> str | None:
    """What the resident means to build next: what the town has least of, and among those its own favourite."""
    built = holdings(connection, COMMONS)
    names = list(BUILDINGS)
    start = sum(account.encode()) % len(names)
    building = min(names[start:] + names[:start], key=built.__getitem__)
    return building if built[building] < MOST_BUILT else None


def pursue_project(connection: Connection, account: str, trade: str | None, now: datetime) -> list[Deed]:
    """For once a day or so. Build if the materials are in the bag, or else post a bounty for one that is lacking."""
    if not (building := project(connection, account)):
        return []
    bag = holdings(connection, account) - _owed(connection, account)
    lacking = Counter(BUILDINGS[building]) - bag
    if not lacking:
        return [build(connection, account, building, now)]
    if any(bounty.poster == account for bounty in bounties.live_bounties(connection)):
        return []
    for good, amount in lacking.items():
        reward = bounties.fair_reward(good, amount)
        if good != trade and bag[CREDITS] >= reward + MEALS * asking_price("bread", 0):
            return [_deed("posted", bounties.post_bounty(connection, account, good, amount, reward, now))]
    return []


def _deed(kind: Kind, bounty: Bounty) -> Deed:
    return Deed(kind, bounty.good, bounty.amount, bounty.reward, bounty.poster)


def _owed(connection: Connection, account: str) -> Counter[str]:
    bounty = bounties.held_bounty(connection, account)
    return Counter({bounty.good: bounty.amount} if bounty else {})


def _buy_food(connection: Connection, account: str, meals: int, now: datetime) -> list[Deed]:
    if meals <= 0:
        return []
    return _buy_some(connection, account, max(FOODS, key=holdings(connection, MARKET).__getitem__), meals, now, True)


def _buy_some(
    connection: Connection, account: str, good: str, amount: int, now: datetime, for_meals: bool = False
) -> list[Deed]:
    """As many as there are and the purse allows. Only food may take the price of the next meal."""
    stock = holdings(connection, MARKET)[good]
    purse = holdings(connection, account)[CREDITS] - (0 if for_meals else asking_price("bread", 0))
    amount = min(amount, stock, purse // asking_price(good, stock))
    return [buy(connection, account, good, amount, now)] if amount > 0 else []
