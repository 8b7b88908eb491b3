"""What lists add to the app."""

from voice_agent.app import App
from voice_agent.feature import Feature
from voice_agent.features.lists.skill import ListSkill
from voice_agent.features.lists.store import Lists


class ListsFeature(Feature):
    def __init__(self, app: App) -> None:
        self.lists = Lists(app.database)
        self.skills = [ListSkill(self.lists)]

    async def kept_note(self, user: str) -> str:
        kept = any(each.items for each in await self.lists.all(user))
        return "Your lists and notes are kept. They can be cleared under Lists on the page." if kept else ""


create = ListsFeature


def lists_of(app: App) -> Lists:
    return app.feature(ListsFeature).lists
