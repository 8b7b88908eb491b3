"""The bounty board. A reward is held in `BOARD` from posting until it is paid or sent back."""

from datetime import datetime
from typing import Literal

from sqlalchemy import Connection

from voice_agent.features.economy import bounty_store as store
from voice_agent.features.economy.bounty_store import Bounty
from voice_agent.features.economy.goods import WARES
from voice_agent.features.economy.ledger import BOARD, CREDITS, Refused, post
from voice_agent.features.economy.ledger_store import Move

MAX_AMOUNT, MAX_REWARD = 10, 1000
MAX_POSTED = 5  # at once, by one account
LIFE_S = 48 * 3600  # of the town's time

Claim = Literal["claimed", "already_taken", "you_have_one", "your_own", "closed"]


def fair_reward(good: str, amount: int) -> int:
    """Enough that a resident gains by it, even buying the goods when they are scarce."""
    return (WARES[good].price + 1) * amount + 2


def check_terms(good: str, amount: int, reward: int) -> None:
    if good not in WARES:
        raise Refused(f"A bounty can ask for one of: {', '.join(WARES)}.", "good", "invalid")
    if not 1 <= amount <= MAX_AMOUNT:
        raise Refused(f"A bounty asks for 1 to {MAX_AMOUNT} of a good.", "amount", "invalid")
    if not 1 <= reward <= MAX_REWARD:
        raise Refused(f"A reward is 1 to {MAX_REWARD:,} credits.", "reward", "invalid")


def post_bounty(
    connection: Connection, poster: str, good: str, amount: int, reward: int, now: datetime, key: str | None = None
) -> Bounty:
    """`now` is only recorded: a bounty ages by `tend`. A `key` used before returns that bounty."""
    check_terms(good, amount, reward)
    if key is not None and (earlier := store.keyed(connection, poster, key)):
        if (earlier.good, earlier.amount, earlier.reward) != (good, amount, reward):
            raise Refused("That key was already used for another bounty.", "key")
        return earlier
    if sum(bounty.poster == poster for bounty in store.live(connection)) >= MAX_POSTED:
        raise Refused(f"You have {MAX_POSTED} bounties up already. Cancel one first.", "too_many")
    post(connection, poster, "bounty", now, [Move(poster, BOARD, CREDITS, reward)])
    return store.add(connection, poster, key, good, amount, reward, now, LIFE_S)


def live_bounties(connection: Connection) -> list[Bounty]:
    """The open and the claimed, oldest first."""
    return store.live(connection)


def held_bounty(connection: Connection, holder: str) -> Bounty | None:
    return next((bounty for bounty in store.live(connection) if bounty.holder == holder), None)


def claim(connection: Connection, bounty_id: int, holder: str) -> Claim:
    """One atomic statement. Claiming again what one holds is "claimed" again."""
    bounty = store.claim(connection, bounty_id, holder)
    if bounty and bounty.state == "claimed":
        return "claimed" if bounty.holder == holder else "already_taken"
    if bounty and bounty.state == "open":
        return "your_own" if bounty.poster == holder else "you_have_one"
    return "closed"


def deliver(connection: Connection, holder: str, now: datetime) -> Bounty:
    """The goods go to the poster and the reward to the holder. Refused unless the holder has them all."""
    bounty = _held(connection, holder)
    moves = [Move(holder, bounty.poster, bounty.good, bounty.amount), Move(BOARD, holder, CREDITS, bounty.reward)]
    post(connection, holder, "deliver", now, moves)
    return store.settle(connection, bounty.id, "paid", holder)


def give_up(connection: Connection, holder: str) -> Bounty:
    """It is open again, with its reward still held for whoever takes it next."""
    return store.settle(connection, _held(connection, holder).id, "open", None)


def cancel(connection: Connection, bounty_id: int, poster: str, now: datetime) -> Bounty:
    """The reward goes back, even if someone has claimed it. Cancelling twice does no more than once."""
    bounty = store.one(connection, bounty_id)
    if bounty is None or bounty.poster != poster:
        raise Refused("You have no such bounty.", "unknown", "not_found")
    if bounty.state in ("paid", "expired"):
        raise Refused(f"That bounty {'was paid' if bounty.state == 'paid' else 'has expired'} already.", "closed")
    return bounty if bounty.state == "cancelled" else _withdraw(connection, bounty, "cancelled", now)


def age(connection: Connection, seconds: int, now: datetime) -> list[Bounty]:
    """Those that ran out of time."""
    store.age(connection, seconds)
    return [_withdraw(connection, each, "expired", now) for each in store.live(connection) if not each.seconds_left]


def _held(connection: Connection, holder: str) -> Bounty:
    if bounty := held_bounty(connection, holder):
        return bounty
    raise Refused("No bounty is held.", "unknown", "not_found")


def _withdraw(connection: Connection, bounty: Bounty, state: store.State, now: datetime) -> Bounty:
    post(connection, bounty.poster, state, now, [Move(BOARD, bounty.poster, CREDITS, bounty.reward)])
    return store.settle(connection, bounty.id, state, None)
