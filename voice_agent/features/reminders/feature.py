"""What reminders add to the app."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from voice_agent import locales
from voice_agent.app import App
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.plans import plans_of
from voice_agent.feature import Feature
from voice_agent.features.reminders.book import Reminders
from voice_agent.features.reminders.reading import command_in
from voice_agent.features.reminders.scheduler import ReminderScheduler
from voice_agent.features.reminders.skill import ReminderSkill


class RemindersFeature(Feature):
    def __init__(self, app: App) -> None:
        self.reminders = Reminders(app.database, app.now)
        self._scheduler = ReminderScheduler(self.reminders, app.calls)
        self.skills = [ReminderSkill(self.reminders, partial(plans_of, app.memory, app.now))]
        self.attendants = [self._scheduler.attend]

    def start(self) -> None:
        """Loading the words and compiling the grammar take 80 ms, which the first turn should not wait for."""
        asyncio.get_running_loop().run_in_executor(None, command_in, "Remind me at 5")

    async def attend_terminal(self, conversation: Conversation, show: Callable[[Exchange], Awaitable[None]]) -> None:
        await self._scheduler.attend_in_writing(conversation, show)

    async def belongings(self, user: str, language: str) -> str:
        count = len(await self.reminders.pending(user))
        return locales.line(language, "reminders.one" if count == 1 else "reminders.some", count=count) if count else ""

    async def remove_belongings(self, user: str) -> None:
        await self.reminders.remove_all(user)


create = RemindersFeature


def reminders_of(app: App) -> Reminders:
    return app.feature(RemindersFeature).reminders
