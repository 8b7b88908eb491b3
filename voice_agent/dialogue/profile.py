"""The settings as they bear on one conversation. They are read afresh at each turn, so edits need no restart."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Literal

from voice_agent.persona.library import Persona


@dataclass(frozen=True)
class Profile:
    persona: Persona
    language: str
    user_name: str | None = None
    timezone: tzinfo | None = None
    expected_names: tuple[str, ...] = ()
    voices: tuple[str, ...] = ()
    own_voices: tuple[str, ...] = ()  # without the one that the user chose for every persona
    blocked_terms: tuple[str, ...] = ()
    problem: str | None = None  # with the persona's file, while its last good version stands in
    listening: Literal["open", "push-to-talk", "wake"] = "open"  # how a call begins
    patience: float = 1.0

    @property
    def usual_language(self) -> str:
        return self.persona.language if self.language == "auto" else self.language

    def now(self) -> datetime:
        return datetime.now().astimezone(self.timezone)
