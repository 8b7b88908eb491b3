"""What the economy adds to the app: the user's side of it, aloud."""

from collections.abc import Callable

from sqlalchemy import Connection

from voice_agent.app import App
from voice_agent.feature import Feature
from voice_agent.features.economy import accounts
from voice_agent.features.economy.skills.bounty import Bounties
from voice_agent.features.economy.skills.purse import CheckIn, Feed, Purse
from voice_agent.features.economy.skills.shopping import Refund, Shop, stock_notes
from voice_agent.skills import Skill
from voice_agent.storage.database import Database
from voice_agent.storage.ownership import DataOwner, Rows


def economy_skills(database: Database, town_is_on: Callable[[], bool]) -> list[Skill]:
    return [*(skill(database) for skill in (CheckIn, Purse, Shop, Refund, Feed)), Bounties(database, town_is_on)]


class EconomyFeature(Feature):
    def __init__(self, app: App) -> None:
        def town_is_on() -> bool:
            return "town" in app.features and app.settings.town == "on"

        self._now = app.now
        self.skills = economy_skills(app.database, town_is_on)
        self.informants = [stock_notes(app.database, app.now)]

    def rows_of(self, owner: DataOwner) -> Rows:
        return accounts.rows_of(owner)

    def release(self, connection: Connection, owner: DataOwner) -> None:
        accounts.close(connection, owner, self._now())

    def reassign(self, connection: Connection, user: str, to: str) -> None:
        accounts.reassign(connection, user, to)


create = EconomyFeature
