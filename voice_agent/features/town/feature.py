"""What the town adds to the app."""

from voice_agent.app import App
from voice_agent.feature import Feature
from voice_agent.features.town.reporter import TownReporter, TownSkill
from voice_agent.features.town.town import Town


class TownFeature(Feature):
    def __init__(self, app: App) -> None:
        self.town = Town(
            app.database, app.personas, app.life, app.memory, app.learner.consult, lambda: app.settings, app.now
        )
        self.reporter = TownReporter(self.town)
        self.skills = [TownSkill(self.town)]
        self.informants = [self.reporter.inform]
        self.small_talk = [self.reporter.news]

    @property
    def notice(self) -> str | None:
        return self.town.notice

    def start(self) -> None:
        self.town.start()

    async def close(self) -> None:
        await self.town.close()

    async def witnessed(self, persona_id: str, text: str, language: str) -> str | None:
        return await self.reporter.witnessed(persona_id, text, language)


create = TownFeature


def town_of(app: App) -> Town:
    return app.feature(TownFeature).town
