"""What lists add to the app."""

from voice_agent import locales
from voice_agent.app import App
from voice_agent.feature import Feature
from voice_agent.features.lists.skill import ListSkill
from voice_agent.features.lists.store import BUILT_IN, Lists


class ListsFeature(Feature):
    def __init__(self, app: App) -> None:
        self.lists = Lists(app.database)
        self.skills = [ListSkill(self.lists)]

    async def belongings(self, user: str, language: str) -> str:
        count = sum(bool(each.items) or each.key not in BUILT_IN for each in await self.lists.all(user))
        return locales.line(language, "lists.one" if count == 1 else "lists.several", count=count) if count else ""

    async def remove_belongings(self, user: str) -> None:
        for each in await self.lists.all(user):
            await self.lists.remove(user, each.name, None, whole=True)


create = ListsFeature


def lists_of(app: App) -> Lists:
    return app.feature(ListsFeature).lists
