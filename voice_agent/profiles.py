"""Reading the settings into what one conversation goes by: its persona, language, voices and time zone."""

from collections.abc import Callable
from contextlib import suppress
from datetime import tzinfo
from functools import cache
from zoneinfo import ZoneInfo

import tzlocal

from voice_agent.dialogue.profile import Profile
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.library import PersonaLibrary, default_persona, system_locale
from voice_agent.settings import Settings
from voice_agent.storage.members import LOCAL_USER


def timezone_of(settings: Settings) -> tzinfo | None:
    return ZoneInfo(settings.timezone) if settings.timezone else _machine_zone()


def persona_name_of(settings: Settings) -> str:
    language = None if settings.language == "auto" else settings.language
    return settings.persona or default_persona(language or system_locale())


def profile_of(settings: Settings, personas: PersonaLibrary, user: str, name: str, voice: str | None) -> Profile:
    """`name` is the persona's. `voice` is the user's choice, which takes the place of the persona's own."""
    persona = personas.get(name)
    return Profile(
        persona=persona,
        language=settings.language or persona.language,
        user_name=settings.user_name if user == LOCAL_USER else user,
        timezone=timezone_of(settings),
        expected_names=settings.asr_names,
        listening=settings.listening,
        patience=settings.patience,
        voices=tuple(dict.fromkeys(filter(None, (voice or persona.voice, persona.fallback_voice, persona.voice)))),
        blocked_terms=settings.blocked_terms,
        problem=personas.problem(persona.id),
    )


def keeping_last(read: Callable[[], Profile]) -> Callable[[], Profile]:
    """If the persona's folder goes, a call that is under way carries on with what it had."""
    last = read()

    def read_or_last() -> Profile:
        nonlocal last
        with suppress(VoiceAgentError):
            last = read()
        return last

    return read_or_last


@cache
def _machine_zone() -> tzinfo | None:
    """With its rules for summer time, if the system names it. None leaves only the present offset."""
    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError, OSError):
        return None
