"""The skills that come with the program, and their hold on the settings and on live calls."""

import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from tts.errors import VoiceError
from voice_agent.call.live import LiveCalls
from voice_agent.call.session import Session
from voice_agent.dialogue.conversation import Conversation
from voice_agent.errors import VoiceAgentError
from voice_agent.nlu.router import Router, SentenceEncoder
from voice_agent.persona.library import PersonaLibrary
from voice_agent.settings import Settings
from voice_agent.skills.api import Skill
from voice_agent.skills.call_me import CallMe
from voice_agent.skills.clock import Clock
from voice_agent.skills.dials import SpeechRate, Volume
from voice_agent.skills.external import ExternalSkills
from voice_agent.skills.quiet import Quiet
from voice_agent.skills.repeat import SayAgain
from voice_agent.skills.switching import ChangePersona, ChangeVoice, Option
from voice_agent.skills.toolbox import SkillsConfig, Toolbox
from voice_agent.skills.undo import Undo
from voice_agent.storage.database import Database
from voice_agent.storage.members import is_owner
from voice_agent.storage.preferences import PreferenceStore
from voice_agent.voices.library import VoiceLibrary

ChangeSettings = Callable[[Mapping[str, Any]], Awaitable[None]]


def skills_config(settings: Settings) -> SkillsConfig:
    tool_calls = settings.llm_tools == "on" if settings.llm_tools else bool(settings.llm_url)
    return SkillsConfig(
        settings.skills == "on", settings.disabled_skills, tool_calls, settings.web_search, settings.allowed_tools
    )


def make_toolbox(
    database: Database, settings: Callable[[], Settings], embedder: Callable[[], SentenceEncoder | None]
) -> Toolbox:
    router = Router(embedder, settings().models_dir / ".examples")
    toolbox = Toolbox(database, lambda: skills_config(settings()), is_owner, router)
    toolbox.outside = ExternalSkills(
        toolbox, settings().data_dir, settings().mcp_servers, lambda: toolbox.config().allowed_tools
    )
    toolbox.add(Clock(), Undo(toolbox))
    return toolbox


def controls(preferences: PreferenceStore) -> list[Skill]:
    return [SayAgain(), Volume(preferences), SpeechRate(preferences), Quiet(preferences), CallMe(preferences)]


def persona_switch(
    personas: PersonaLibrary,
    calls: LiveCalls,
    conversation: Callable[[str], Awaitable[Conversation]],
    toolbox: Toolbox,
    settings: Callable[[], Settings],
    change_settings: ChangeSettings,
) -> ChangePersona:
    """`conversation` gives a user's conversation with the persona that the settings name."""

    def options() -> list[Option]:
        summaries = (listing.summary for listing in personas.listings())
        return [Option(each.id, each.name, each.aliases) for each in summaries if not each.problem]

    async def change(user: str, persona: str | None) -> None:
        await change_settings({"persona": persona})
        if call := calls.of(user):
            toolbox.runner.spawn(hand_over(call), patient=False)

    async def hand_over(call: Session) -> None:
        """Once the old persona has said that it will."""
        await call.until_quiet(0)
        call.switch(await conversation(call.conversation.user))

    return ChangePersona(options, lambda: settings().persona, change)


def voice_switch(
    voices: VoiceLibrary, calls: LiveCalls, settings: Callable[[], Settings], change_settings: ChangeSettings
) -> ChangeVoice:
    def options() -> list[Option]:
        usable = [each for each in voices.list() if not each.problem]
        # Until Kokoro has been downloaded, its dozens of common names would only be heard by mistake.
        has_kokoro = any(each.engine == "kokoro" and each.installed for each in usable)
        return [
            Option(each.id, _spoken(each.name), (each.name,), each.language, each.installed)
            for each in usable
            if has_kokoro or (each.engine, each.source) != ("kokoro", "catalogue")
        ]

    async def change(_: str, voice: str | None) -> None:
        try:
            await change_settings({"voice": voice})
        except VoiceError as error:
            raise VoiceAgentError(str(error), error.code) from error
        for call in calls:
            call.voice_changed()

    return ChangeVoice(options, lambda: settings().voice, change)


def _spoken(name: str) -> str:
    """en_US-kristin-medium is Kristin, and af_heart is Heart."""
    coded = re.fullmatch(r"[a-z]{2,3}_[A-Z]{2}-(\w+)-\w+", name) or re.fullmatch(r"[a-z][fm]_([a-z]+)", name)
    return coded[1].replace("_", " ").title() if coded else name
