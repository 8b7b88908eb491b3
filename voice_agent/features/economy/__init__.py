"""One small ledger of credits and goods, and the work, market, bounties and shop that run on it.

The operations are plain functions over a `Connection` that is in a write transaction. They take the time, and use no
clock or randomness of their own. Accounts come from `resident_account` and `user_account`.

A town needs only these, none of which raises. Each errand returns `Deed`s, whose `words` fit a memory:

    each hour          tend(connection, now, residents), then weigh_bounties for each resident who is awake
    on waking          check_in
    at a workplace     do_work
    at the market      visit_market, once or twice a day; a bounty's goods are bought there too
    at a meal          have_meal
    once a day         pursue_project, which posts bounties for materials and builds

The single steps (`work`, `buy`, `sell`, `post_bounty`, `deliver` and so on) raise `Refused` and write
nothing when the rules do not allow them.
"""

from voice_agent.features.economy.bounties import (
    cancel,
    claim,
    deliver,
    fair_reward,
    give_up,
    live_bounties,
    post_bounty,
)
from voice_agent.features.economy.daily import check_in, tend
from voice_agent.features.economy.goods import WARES, counted, good_name
from voice_agent.features.economy.ledger import (
    COMMONS,
    CREDITS,
    Refused,
    holdings,
    imbalance,
    owner_of,
    resident_account,
    user_account,
)
from voice_agent.features.economy.residents import do_work, have_meal, pursue_project, visit_market, weigh_bounties
from voice_agent.features.economy.trade import Deed, buy, sell, work

__all__ = [
    "COMMONS",
    "CREDITS",
    "WARES",
    "Deed",
    "Refused",
    "buy",
    "cancel",
    "check_in",
    "claim",
    "counted",
    "deliver",
    "do_work",
    "fair_reward",
    "give_up",
    "good_name",
    "have_meal",
    "holdings",
    "imbalance",
    "live_bounties",
    "owner_of",
    "post_bounty",
    "pursue_project",
    "resident_account",
    "sell",
    "tend",
    "user_account",
    "visit_market",
    "weigh_bounties",
    "work",
]
