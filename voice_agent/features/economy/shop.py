"""A persona's shop: its shelves, a sale and a refund. It needs no town.

The shelves fill to the persona file's `stock` each day. That is written with the day's first sale, so looking is free.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from voice_agent.features.economy import ledger
from voice_agent.features.economy import ledger_store as store
from voice_agent.features.economy.goods import Product, catalogue, shop_product
from voice_agent.features.economy.ledger import CREDITS, Refused, holdings, post, shop_account, user_account
from voice_agent.features.economy.ledger_store import JournalEntry, Move
from voice_agent.persona.life.life import refusal
from voice_agent.persona.model import Persona

SALE_ACTION = "buy"  # what a scene calls it
MAX_AMOUNT = 99  # of one good in one sale
REGULAR_AFTER = 3  # purchases that were kept
DISCOUNT_PERCENT = 10  # rounded in the customer's favour, but nothing becomes free
REFUND_WITHIN = timedelta(days=7)


@dataclass(frozen=True)
class Shelf:
    product: Product
    price: int
    stock: int


@dataclass(frozen=True)
class StockLine:
    good: str
    amount: int
    credits: int  # for all of them


@dataclass(frozen=True)
class Receipt:
    id: int  # the purchase's, among the user's
    time: datetime
    lines: tuple[StockLine, ...]

    @property
    def total(self) -> int:
        return sum(line.credits for line in self.lines)


def shelves(connection: Connection, persona: Persona, now: datetime) -> dict[str, Shelf]:
    """By good. Of two goods with one name, the first counts."""
    shop = shop_account(persona.id)
    left = holdings(connection, shop)
    filled = _filled(connection, shop, now)
    found: dict[str, Shelf] = {}
    for good in persona.goods:
        product = shop_product(good)
        # An edit of the file's stock applies at once, less what was sold today.
        stock = max(0, good.stock - filled[product.id] + left[product.id]) if product.id in filled else good.stock
        found.setdefault(product.id, Shelf(product, good.price, stock))
    return found


def purchases(connection: Connection, user: str, persona_id: str) -> list[Receipt]:
    """What the user bought here and has not brought back, newest first."""
    shop, found = shop_account(persona_id), []
    amounts: Counter[tuple[int, str]] = Counter()
    credits: Counter[tuple[int, str]] = Counter()
    for entry in store.latest(connection, user_account(user)):
        if entry.kind == "refund":
            for line in (returned := _receipt(entry)).lines:
                amounts[returned.id, line.good] += line.amount
                credits[returned.id, line.good] += line.credits
        elif entry.kind == "purchase" and entry.moves[0].giver == shop:
            kept = (
                StockLine(line.good, line.amount - amounts[at], line.credits - credits[at])
                for line in _receipt(entry).lines
                if line.amount > amounts[at := (entry.number, line.good)]
            )
            if lines := tuple(kept):
                found.append(Receipt(entry.number, entry.time, lines))
    return found


def is_regular(connection: Connection, user: str, persona: Persona) -> bool:
    return len(purchases(connection, user, persona.id)) >= REGULAR_AFTER


def quote(
    connection: Connection, user: str, persona: Persona, order: Mapping[str, int], now: datetime, language: str = "en"
) -> tuple[StockLine, ...]:
    """What `order`, which gives amounts by good, would cost. Refused unless the scene and the stock allow it."""
    if closed := refusal(connection, persona, SALE_ACTION, language, now):
        raise Refused(closed, "scene")
    stocked, regular, lines = shelves(connection, persona, now), is_regular(connection, user, persona), []
    for good, amount in order.items():
        if good not in stocked:
            raise Refused(f"{persona.name} does not sell that.", "good", "not_found")
        if not 1 <= amount <= MAX_AMOUNT:
            raise Refused(f"A sale is of 1 to {MAX_AMOUNT} of a good.", "amount", "invalid")
        if amount > stocked[good].stock:
            raise Refused(f"{persona.name} has {stocked[good].stock} left of {good}.", "stock")
        cost = amount * stocked[good].price
        lines.append(StockLine(good, amount, max(min(cost, 1), cost * (100 - DISCOUNT_PERCENT * regular) // 100)))
    return tuple(lines)


def purchase(
    connection: Connection,
    user: str,
    persona: Persona,
    order: Mapping[str, int],
    now: datetime,
    key: str | None = None,
    agreed: int | None = None,
    language: str = "en",
) -> Receipt:
    """All of the order or none, for no more than `agreed` credits. A `key` used before returns that receipt."""
    account, shop = user_account(user), shop_account(persona.id)
    key = None if key is None else f"purchase:{key}"
    if key and (earlier := store.keyed(connection, account, key)):
        if earlier.moves[0].giver != shop or {line.good: line.amount for line in _receipt(earlier).lines} != order:
            raise Refused("That key was already used for another purchase.", "key")
        return _receipt(earlier)
    if not (lines := quote(connection, user, persona, order, now, language)):
        raise Refused("Nothing was ordered.", "amount", "invalid")
    total, purse = sum(line.credits for line in lines), holdings(connection, account)[CREDITS]
    if agreed is not None and total > agreed:
        raise Refused(f"The price has gone up to {total}.", "price")
    if total > purse:
        raise Refused(f"Not enough credits: that costs {total}, and the purse holds {purse}.", "credits")
    stocked = _restock(connection, persona, now)
    moves = []
    for line in lines:
        catalogue(connection, stocked[line.good].product)
        moves += [Move(shop, account, line.good, line.amount), Move(account, ledger.TO_TAKINGS, CREDITS, line.credits)]
    return _receipt(post(connection, account, "purchase", now, moves, key))


def refund(
    connection: Connection,
    user: str,
    persona_id: str,
    purchase_id: int,
    now: datetime,
    only: Mapping[str, int] | None = None,
    key: str | None = None,
) -> Receipt:
    """Put back what is left of a purchase, or as much of it as `only` gives, for what was paid. It works in any scene.

    The oldest food is the first to be eaten, so the bag holds a later purchase's before this one's.
    """
    account = user_account(user)
    if key and (earlier := _refunded(connection, user, key)):
        return earlier
    moves = _refund_moves(connection, user, persona_id, purchase_id, now, only)
    # The key also ties the entry to its purchase.
    number = store.latest(connection, account, 1)[0].number
    return _receipt(post(connection, account, "refund", now, moves, f"refund:{purchase_id}:{key or number}"))


def returns_for(kept: Sequence[Receipt], order: Mapping[str, int | None]) -> dict[int, dict[str, int]]:
    """By purchase, what to bring back of each, newest first. A good with no amount is all of its latest purchase."""
    returns: dict[int, dict[str, int]] = {}
    for good, wanted in order.items():
        for id, bought in ((each.id, line.amount) for each in kept for line in each.lines if line.good == good):
            returns.setdefault(id, {})[good] = amount = min(wanted or bought, bought)
            if not (wanted := (wanted or bought) - amount):
                break
    return dict(sorted(returns.items(), reverse=True))


def can_refund(connection: Connection, user: str, persona_id: str, purchase_id: int, now: datetime) -> bool:
    try:
        return bool(_refund_moves(connection, user, persona_id, purchase_id, now, None))
    except Refused:
        return False


def was_refunded(connection: Connection, user: str, purchase_id: int) -> bool:
    """In whole or in part."""
    entries = store.latest(connection, user_account(user))
    return any(entry.kind == "refund" and _receipt(entry).id == purchase_id for entry in entries)


def _refund_moves(
    connection: Connection, user: str, persona_id: str, purchase_id: int, now: datetime, only: Mapping[str, int] | None
) -> list[Move]:
    account, shop = user_account(user), shop_account(persona_id)
    kept = purchases(connection, user, persona_id)
    bought = next((receipt for receipt in kept if receipt.id == purchase_id), None)
    if bought is None:
        raise Refused("There is no such purchase, or it was refunded already.", "unknown", "not_found")
    if now - bought.time > REFUND_WITHIN:
        raise Refused(f"A purchase can be refunded for {REFUND_WITHIN.days} days.", "too_late")
    bag = holdings(connection, account)
    for later in kept[: kept.index(bought)]:
        bag -= Counter({line.good: line.amount for line in later.lines})
    moves = []
    for line in bought.lines:
        if amount := min(line.amount, bag[line.good], line.amount if only is None else only.get(line.good, 0)):
            back = line.credits * amount // line.amount
            moves += [Move(account, shop, line.good, amount), Move(ledger.FROM_REFUND, account, CREDITS, back)]
    if not moves:
        raise Refused("That has been eaten, so it cannot be refunded.", "eaten")
    return moves


def _refunded(connection: Connection, user: str, key: str) -> Receipt | None:
    """The refund that was made with this key."""
    refunds = (entry for entry in store.latest(connection, user_account(user)) if entry.kind == "refund")
    return next((_receipt(entry) for entry in refunds if str(entry.key).split(":", 2)[2] == key), None)


def _filled(connection: Connection, shop: str, now: datetime) -> dict[str, int]:
    """The stock that today's shelves were filled to."""
    date, filled = json.loads(store.mark(connection, shop, "filled") or '["", {}]')
    return dict(filled) if date == now.date().isoformat() else {}


def _restock(connection: Connection, persona: Persona, now: datetime) -> dict[str, Shelf]:
    """Make the books say what `shelves` does."""
    shop, stocked = shop_account(persona.id), shelves(connection, persona, now)
    due, left = Counter({good: shelf.stock for good, shelf in stocked.items()}), holdings(connection, shop)
    moves = [Move(ledger.FROM_SUPPLIER, shop, good, amount) for good, amount in (due - left).items()]
    moves += [Move(shop, ledger.TO_SUPPLIER, good, amount) for good, amount in (left - due).items()]
    if moves:
        post(connection, shop, "restock", now, moves)
    filled = {shop_product(good).id: good.stock for good in reversed(persona.goods)}
    store.set_mark(connection, shop, "filled", json.dumps([now.date().isoformat(), filled]))
    return stocked


def _receipt(entry: JournalEntry) -> Receipt:
    """Each good's move is followed by its price's, unless it was free."""
    lines: list[StockLine] = []
    for move in entry.moves:
        if move.asset == CREDITS:
            lines[-1] = StockLine(lines[-1].good, lines[-1].amount, move.amount)
        else:
            lines.append(StockLine(move.asset, move.amount, 0))
    id = int(str(entry.key).split(":")[1]) if entry.kind == "refund" else entry.number
    return Receipt(id, entry.time, tuple(lines))
