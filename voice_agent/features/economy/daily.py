"""What happens once a day: the check-in, and the upkeep that holds the economy within bounds."""

from datetime import datetime

from sqlalchemy import Connection

from voice_agent.features.economy import bounties, ledger
from voice_agent.features.economy import ledger_store as store
from voice_agent.features.economy.bounty_store import Bounty
from voice_agent.features.economy.goods import WARES
from voice_agent.features.economy.ledger import COMMONS, CREDITS, MARKET, holdings, owner_of, post
from voice_agent.features.economy.ledger_store import Move

USER_PAY, RESIDENT_PAY, WELCOME = 20, 12, 30  # credits
DUES_ABOVE = 60  # each day a resident pays half of what it has above this
MOST_CARRIED = 12  # of each good, by a resident; more than that spoils overnight
MARKET_TILL = 300
LEAST_STOCK, MOST_STOCK = 5, 20
MEALS = 3  # a day
WEARS_EVERY_DAYS = 3
_LONGEST_GAP_S = 12 * 3600  # that ages a bounty, so that one posted while the town was off still gets its chance


def checked_in(connection: Connection, account: str, now: datetime) -> bool:
    return store.mark(connection, account, "check_in") == now.date().isoformat()


def check_in(connection: Connection, account: str, now: datetime) -> int:
    """The credits paid: once on each of `now`'s dates, with a gift the first time, and otherwise 0.

    A resident also pays its dues, and loses what it has hoarded.
    """
    last, today = store.mark(connection, account, "check_in"), now.date().isoformat()
    if last == today:
        return 0
    resident = owner_of(account)[0] == "resident"
    pay = (RESIDENT_PAY if resident else USER_PAY) + (WELCOME if last is None else 0)
    moves = [Move(ledger.FROM_CHECK_IN, account, CREDITS, pay)]
    if resident:
        held = holdings(connection, account)
        moves.append(Move(account, ledger.TO_DUES, CREDITS, max(0, held.pop(CREDITS, 0) - DUES_ABOVE) // 2))
        moves += [Move(account, ledger.TO_WEAR, good, max(0, there - MOST_CARRIED)) for good, there in held.items()]
    post(connection, account, "check_in", now, moves)
    store.set_mark(connection, account, "check_in", today)
    return pay


def tend(connection: Connection, now: datetime, residents: int) -> list[Bounty]:
    """Call it each town hour, with the town's time. It returns the bounties that expired, their rewards sent back.

    On a new date the ship evens out the market's stock and till, and now and then a building wears out. A gap of any
    length costs one call.
    """
    last = store.mark(connection, MARKET, "tended")
    before = datetime.fromisoformat(last) if last else None
    store.set_mark(connection, MARKET, "tended", now.isoformat())
    if before is None or before.date() != now.date():
        _meet_ship(connection, now, residents)
        built = holdings(connection, COMMONS)
        if built.total() > 2 and now.toordinal() % WEARS_EVERY_DAYS == 0:
            post(connection, COMMONS, "wear", now, [Move(COMMONS, ledger.TO_WEAR, built.most_common(1)[0][0], 1)])
    seconds = int((now - (before or now)).total_seconds())
    return bounties.age(connection, max(0, min(seconds, _LONGEST_GAP_S)), now)


def _meet_ship(connection: Connection, now: datetime, residents: int) -> None:
    """It brings only what is lacking, so a town with no baker still eats and one with a baker eats its own bread."""
    bounds = dict.fromkeys(WARES, (LEAST_STOCK, MOST_STOCK))
    bounds["bread"] = (LEAST_STOCK + MEALS * residents, MOST_STOCK + MEALS * residents)
    bounds[CREDITS] = (MARKET_TILL, MARKET_TILL)
    stock = holdings(connection, MARKET)
    moves = [Move(ledger.FROM_SHIP, MARKET, asset, max(0, low - stock[asset])) for asset, (low, _) in bounds.items()]
    moves += [Move(MARKET, ledger.TO_SHIP, asset, max(0, stock[asset] - high)) for asset, (_, high) in bounds.items()]
    post(connection, MARKET, "ship", now, moves)
