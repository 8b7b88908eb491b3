"""What the economy adds to the app: the user's side of it, aloud."""

from collections.abc import Callable

from voice_agent.app import App
from voice_agent.feature import Feature
from voice_agent.features.economy.skills.bounty import Bounties
from voice_agent.features.economy.skills.purse import CheckIn, Feed, Purse
from voice_agent.features.economy.skills.shopping import Refund, Shop, stock_notes
from voice_agent.skills import Skill
from voice_agent.storage.database import Database


def economy_skills(database: Database, town_is_on: Callable[[], bool]) -> list[Skill]:
    return [*(skill(database) for skill in (CheckIn, Purse, Shop, Refund, Feed)), Bounties(database, town_is_on)]


class EconomyFeature(Feature):
    def __init__(self, app: App) -> None:
        def town_is_on() -> bool:
            return "town" in app.features and app.settings.town == "on"

        self.skills = economy_skills(app.database, town_is_on)
        self.informants = [stock_notes(app.database, app.now)]


create = EconomyFeature
