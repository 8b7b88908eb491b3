"""Reading the settings into what one conversation goes by: its persona, language, voices and time zone."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import tzinfo
from functools import cache
from zoneinfo import ZoneInfo

import tzlocal

from tts.voice import VoiceInfo
from voice_agent.dialogue.profile import Profile
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.editing import update_persona
from voice_agent.persona.library import PersonaLibrary, default_persona, system_locale
from voice_agent.settings import Settings
from voice_agent.storage.members import LOCAL_USER
from voice_agent.voices.library import VoiceLibrary


def timezone_of(settings: Settings) -> tzinfo | None:
    return ZoneInfo(settings.timezone) if settings.timezone else _machine_zone()


def persona_name_of(settings: Settings) -> str:
    language = None if settings.language == "auto" else settings.language
    return settings.persona or default_persona(language or system_locale())


def profile_of(settings: Settings, personas: PersonaLibrary, voices: VoiceLibrary, user: str, name: str) -> Profile:
    """`name` is the persona's. A voice that the user chose takes the place of the persona's own."""
    persona = personas.get(name)
    language = settings.language if settings.language and settings.language != "auto" else persona.language
    own = persona.voice or voices.default_voice(language, persona.fallback_voice)
    # With no `voice`, the fallback has only said what the default should sound like.
    own_voices = (own, persona.fallback_voice) if persona.voice else (own,)
    chosen = settings.voice or voices.environment_voice
    names = (chosen, persona.fallback_voice, persona.voice) if chosen else own_voices
    return Profile(
        persona=persona,
        language=settings.language or persona.language,
        user_name=settings.user_name if user == LOCAL_USER else _as_name(user),
        timezone=timezone_of(settings),
        expected_names=settings.asr_names,
        listening=settings.listening,
        patience=settings.patience,
        voices=tuple(dict.fromkeys(filter(None, names))),
        own_voices=tuple(filter(None, own_voices)),
        blocked_terms=settings.blocked_terms,
        problem=personas.problem(persona.id),
    )


def take_voice_from_personas(personas: PersonaLibrary, voice: VoiceInfo) -> None:
    """After a voice is removed, so that its lack is not reported in every call. Blocks."""
    names = {voice.id.casefold(), voice.name.casefold()}
    for listing in personas.listings():
        # A file with an unfinished edit is left alone.
        with suppress(VoiceAgentError):
            persona = personas.get(listing.summary.id)
            fields = ("voice", "fallback_voice", "narrator_voice")
            if gone := {field: None for field in fields if (getattr(persona, field) or "").casefold() in names}:
                update_persona(personas, persona.id, gone)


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


def _as_name(user: str) -> str | None:
    """A program may know its users by a number, an address or a UUID, which nobody wants to be called."""
    return None if re.search(r"@|(?:\d\D*){4}|^[\W\d_]+$", user) else user
