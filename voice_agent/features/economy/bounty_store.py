"""The bounty board's rows. `economy/bounties.py` has the rules."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, Row, and_, case, exists, select

from voice_agent.features.economy.tables import bounties

State = Literal["open", "claimed", "paid", "cancelled", "expired"]
KEPT_CLOSED = 200


@dataclass(frozen=True)
class Bounty:
    id: int
    poster: str  # an account
    good: str
    amount: int
    reward: int  # credits
    state: State
    holder: str | None  # the account that has claimed it, or was paid
    posted: datetime
    seconds_left: int  # of the town's time


_IS_LIVE = (bounties.c.state == "open") | (bounties.c.state == "claimed")
_LIVE = select(bounties).where(_IS_LIVE).order_by(bounties.c.id)


def add(
    connection: Connection, poster: str, key: str | None, good: str, amount: int, reward: int, now: datetime, life: int
) -> Bounty:
    row = {"poster": poster, "key": key, "good": good, "amount": amount, "reward": reward, "state": "open"}
    statement = bounties.insert().values(**row, posted=now.isoformat(), seconds_left=life).returning(bounties)
    bounty = _bounty(connection.execute(statement).one())
    kept = select(bounties.c.id).where(~_IS_LIVE).order_by(bounties.c.id.desc()).limit(KEPT_CLOSED)
    connection.execute(bounties.delete().where(~_IS_LIVE, bounties.c.id.not_in(kept)))
    return bounty


def one(connection: Connection, bounty_id: int) -> Bounty | None:
    row = connection.execute(select(bounties).where(bounties.c.id == bounty_id)).first()
    return _bounty(row) if row else None


def keyed(connection: Connection, poster: str, key: str) -> Bounty | None:
    row = connection.execute(select(bounties).where(bounties.c.poster == poster, bounties.c.key == key)).first()
    return _bounty(row) if row else None


def live(connection: Connection) -> list[Bounty]:
    return [_bounty(row) for row in connection.execute(_LIVE)]


def closed(connection: Connection, limit: int, poster: str | None = None) -> list[Bounty]:
    query = select(bounties).where(~_IS_LIVE).order_by(bounties.c.id.desc()).limit(limit)
    return [_bounty(row) for row in connection.execute(query.where(bounties.c.poster == poster) if poster else query)]


def claim(connection: Connection, bounty_id: int, holder: str) -> Bounty | None:
    """One statement, which takes the bounty if it may and returns the row either way.

    So a row that comes back still open was refused for the claimant's sake, and any other for its own.
    """
    other = bounties.alias()
    busy = exists().where(other.c.holder == holder, other.c.state == "claimed")
    free = and_(bounties.c.state == "open", bounties.c.poster != holder, ~busy)
    statement = bounties.update().where(bounties.c.id == bounty_id)
    statement = statement.values(
        state=case((free, "claimed"), else_=bounties.c.state), holder=case((free, holder), else_=bounties.c.holder)
    )
    row = connection.execute(statement.returning(bounties)).first()
    return _bounty(row) if row else None


def settle(connection: Connection, bounty_id: int, state: State, holder: str | None) -> Bounty:
    statement = bounties.update().where(bounties.c.id == bounty_id).values(state=state, holder=holder)
    return _bounty(connection.execute(statement.returning(bounties)).one())


def age(connection: Connection, seconds: int) -> None:
    connection.execute(bounties.update().where(_IS_LIVE).values(seconds_left=bounties.c.seconds_left - seconds))


def _bounty(row: Row[Any]) -> Bounty:
    posted, left = datetime.fromisoformat(row.posted), max(0, row.seconds_left)
    return Bounty(row.id, row.poster, row.good, row.amount, row.reward, row.state, row.holder, posted, left)
