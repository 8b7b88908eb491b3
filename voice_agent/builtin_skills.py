"""The skills that come with the program, and their hold on the settings and on live calls."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol

from tts.errors import VoiceError
from tts.library import VoiceLibrary
from voice_agent.call.live import LiveCalls
from voice_agent.dialogue.conversation import Conversation
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.library import PersonaLibrary
from voice_agent.settings import Settings
from voice_agent.skills.clock import Clock
from voice_agent.skills.external import ExternalSkills
from voice_agent.skills.search import WebSearch
from voice_agent.skills.switching import ChangePersona, ChangeVoice, Option
from voice_agent.skills.toolbox import SkillsConfig, Toolbox
from voice_agent.skills.undo import Undo
from voice_agent.storage.database import Database
from voice_agent.storage.members import is_owner

if TYPE_CHECKING:
    from voice_agent.call.session import Session


def skills_config(settings: Settings) -> SkillsConfig:
    tool_calls = settings.llm_tools == "on" if settings.llm_tools else bool(settings.llm_url)
    return SkillsConfig(
        settings.skills == "on", settings.disabled_skills, tool_calls, settings.web_search, settings.allowed_tools
    )


class Host(Protocol):
    """The app, which cannot be imported from here."""

    database: Database
    personas: PersonaLibrary
    voices: VoiceLibrary
    calls: LiveCalls

    @property
    def settings(self) -> Settings: ...

    async def change_settings(self, changes: Mapping[str, Any]) -> None: ...

    async def conversation(self, user: str | None = None) -> Conversation: ...


def make_toolbox(app: Host) -> Toolbox:
    toolbox = Toolbox(app.database, lambda: skills_config(app.settings), is_owner)
    toolbox.outside = ExternalSkills(toolbox, app.settings.data_dir, app.settings.mcp_servers)

    def voice_options() -> list[Option]:
        return [
            Option(each.id, _spoken(each.name), (each.name,), each.language, each.installed)
            for each in app.voices.list()
            if not each.problem
        ]

    def persona_options() -> list[Option]:
        summaries = (listing.summary for listing in app.personas.listings())
        return [Option(each.id, each.name, each.aliases) for each in summaries if not each.problem]

    async def change_voice(_: str, voice: str | None) -> None:
        try:
            await app.change_settings({"voice": voice})
        except VoiceError as error:
            raise VoiceAgentError(str(error), error.code) from error
        for call in app.calls:
            call.voice_changed()

    async def change_persona(user: str, persona: str | None) -> None:
        await app.change_settings({"persona": persona})
        if call := app.calls.of(user):
            toolbox.runner.spawn(hand_over(call), patient=False)

    async def hand_over(call: "Session") -> None:
        """Once the old persona has said that it will."""
        await call.until_quiet(0)
        call.switch(await app.conversation(call.conversation.user))

    toolbox.add(
        Clock(),
        Undo(toolbox),
        ChangePersona(persona_options, lambda: app.settings.persona, change_persona),
        ChangeVoice(voice_options, lambda: app.settings.voice, change_voice),
        WebSearch(lambda: app.settings.web_search),
    )
    return toolbox


def _spoken(name: str) -> str:
    """en_US-kristin-medium is Kristin."""
    piper = re.fullmatch(r"[a-z]{2,3}_[A-Z]{2}-(\w+)-\w+", name)
    return piper[1].replace("_", " ").title() if piper else name
