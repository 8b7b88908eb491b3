"""The user's side of the economy, aloud."""

from collections.abc import Callable

from voice_agent.features.economy.skills.bounty import Bounties
from voice_agent.features.economy.skills.feed import Feed
from voice_agent.features.economy.skills.purse import CheckIn, Purse
from voice_agent.features.economy.skills.shopping import Refund, Shop, stock_notes
from voice_agent.skills import Skill
from voice_agent.storage.database import Database

__all__ = ["economy_skills", "stock_notes"]


def economy_skills(database: Database, town_is_on: Callable[[], bool]) -> list[Skill]:
    return [*(skill(database) for skill in (CheckIn, Purse, Shop, Refund, Feed)), Bounties(database, town_is_on)]
