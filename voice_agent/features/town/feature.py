"""What the town adds to the app."""

from sqlalchemy import JSON, Connection, Text, cast

from voice_agent.app import App
from voice_agent.feature import Feature
from voice_agent.features.town import record
from voice_agent.features.town.reporter import TownReporter, TownSkill
from voice_agent.features.town.store import town_entries
from voice_agent.features.town.town import Town
from voice_agent.storage.ownership import DataOwner, Rows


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

    def rows_of(self, owner: DataOwner) -> Rows:
        if owner.kind == "user":
            return {}
        body = cast(town_entries.c.body, JSON().with_variant(Text(), "sqlite"))
        took_part = body["own", owner.id].as_string().is_not(None)
        return {town_entries: took_part}

    def release(self, connection: Connection, owner: DataOwner) -> None:
        if owner.kind == "persona":
            record.remove_resident(connection, owner.id)


create = TownFeature


def town_of(app: App) -> Town:
    return app.feature(TownFeature).town
