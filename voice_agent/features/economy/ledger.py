"""One double-entry ledger of credits and goods.

Every change is a set of moves from one account to another. Things enter only from a source and leave only to a sink,
so for each asset all balances and all flows add up to zero.
"""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection

from voice_agent.errors import VoiceAgentError
from voice_agent.features.economy import ledger_store as store
from voice_agent.features.economy.ledger_store import JournalEntry, Move

CREDITS = "CREDITS"  # goods are in lower case, so none can be taken for this
MARKET, COMMONS, BOARD = "town:market", "town:commons", "town:board"

SOURCES = (
    FROM_CHECK_IN := "source:check_in",
    FROM_WORK := "source:work",
    FROM_SHIP := "source:ship",  # what the market ran short of
    FROM_SUPPLIER := "source:supplier",  # a shop's stock
    FROM_REFUND := "source:refund",
)
SINKS = (
    TO_WORK := "sink:work",  # ingredients and materials
    TO_MEAL := "sink:meal",
    TO_SHIP := "sink:ship",  # what the market had too much of
    TO_DUES := "sink:dues",
    TO_WEAR := "sink:wear",
    TO_TAKINGS := "sink:takings",  # what a shop was paid
    TO_SUPPLIER := "sink:supplier",
)
_OUTSIDE = frozenset((*SOURCES, *SINKS))
_INSIDE = ("user:", "resident:", "shop:", "town:")


class Refused(VoiceAgentError):
    """The rules do not allow it. Nothing was written, so the transaction can go on. `reason` is a stable name."""

    def __init__(self, message: str, reason: str, code: str = "conflict") -> None:
        super().__init__(message, code)
        self.reason = reason


def user_account(user: str) -> str:
    return f"user:{user}"


def resident_account(resident: str) -> str:
    return f"resident:{resident}"


def shop_account(persona: str) -> str:
    return f"shop:{persona}"


def owner_of(account: str) -> tuple[str, str]:
    """The kind (user, resident, shop or town) and the id."""
    kind, _, name = account.partition(":")
    return kind, name


def holdings(connection: Connection, account: str) -> Counter[str]:
    """Credits, under `CREDITS`, and goods. What it has none of counts as 0."""
    return Counter(store.held(connection, account))


def post(
    connection: Connection, account: str, kind: str, now: datetime, moves: Iterable[Move], key: str | None = None
) -> JournalEntry:
    """Make all the moves or none, as one entry in `account`'s journal.

    If the account has used `key` before, nothing happens and that entry is returned.
    """
    if key is not None and (earlier := store.keyed(connection, account, key)):
        if earlier.kind != kind:
            raise Refused("That key was already used for something else.", "key")
        return earlier
    made = tuple(move for move in moves if move.amount)
    changes: Counter[tuple[str, str]] = Counter()
    for giver, taker, asset, amount in made:
        may_give = giver in SOURCES or giver.startswith(_INSIDE)
        if amount < 0 or not may_give or not (taker in SINKS or taker.startswith(_INSIDE)):
            raise ValueError(f"Not a lawful move: {amount} {asset} from {giver} to {taker}.")
        changes[giver, asset] -= amount
        changes[taker, asset] += amount
    held = {giver: holdings(connection, giver) for giver in {move.giver for move in made} - _OUTSIDE}
    for (who, asset), change in changes.items():
        if who in held and (there := held[who][asset]) < -change:
            reason = "credits" if asset == CREDITS else "goods"
            raise Refused(f"Not enough {asset.lower()}: that takes {-change}, and there is only {there}.", reason)
    for (who, asset), change in changes.items():
        store.add(connection, who, asset, change, who in _OUTSIDE)
    return store.record(connection, account, key, kind, now, made)


def imbalance(connection: Connection) -> dict[str, int]:
    """The assets whose books do not add up, and by how much. It is empty unless the tables were edited."""
    sums: Counter[str] = Counter()
    for outside in (False, True):
        for (_, asset), amount in store.totals(connection, outside).items():
            sums[asset] += amount
    return {asset: amount for asset, amount in sums.items() if amount}
