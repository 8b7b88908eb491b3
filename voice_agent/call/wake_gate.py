"""Whether speech is meant for the persona. One for each call, with no I/O and no clock of its own."""

from collections.abc import Callable
from typing import Literal

from voice_agent import locales
from voice_agent.asr.wake import spoken_names, wake_match
from voice_agent.dialogue.profile import Profile
from voice_agent.language import has_han, join_text
from voice_agent.nlu.intents import meant_in
from voice_agent.nlu.tidying import tidy
from voice_agent.nlu.words import has, without

Mode = Literal["open", "push-to-talk", "wake"]

FOLLOW_UP_S = 20  # of quiet, after which the name is needed again


def _dismisses(text: str) -> bool:
    """It must be all that was said: "I can't go to sleep" is talk."""
    meant = meant_in("wake", tidy(text))
    return bool(meant and not meant.unknown)


def _names(profile: Profile) -> tuple[str, ...]:
    persona = profile.persona
    return spoken_names((persona.name, persona.nickname or "", *persona.aliases)) or (persona.name,)


class WakeGate:
    def __init__(
        self,
        profile: Callable[[], Profile],
        mode: Mode = "open",
        hushed: Callable[[], bool] = lambda: False,
        ringing: Callable[[], bool] = lambda: False,
    ) -> None:
        """While `hushed`, it waits for the name even with an open microphone, except to stop what is `ringing`."""
        self._profile = profile
        self._mode = mode
        self._awake_for = 0.0  # seconds of quiet that are left
        self._hushed = hushed
        self._ringing = ringing

    @property
    def mode(self) -> Mode:
        return self._mode

    @property
    def by_name(self) -> bool:
        """Whether it listens for the name."""
        return self._mode == "wake" or (self._mode == "open" and self._hushed())

    @property
    def dozing(self) -> bool:
        return self.by_name and (self._awake_for <= 0 or self._hushed())

    @property
    def hints(self) -> tuple[str, ...]:
        """For Whisper's prompt. With the persona's name in it, Whisper writes "Wren" where it would write "rent"."""
        profile = self._profile()
        if not self.dozing:
            return profile.expected_names
        language, names = profile.usual_language, _names(profile)
        name = next((name for name in names if has_han(name) == (language == "zh")), names[0])
        return (*profile.expected_names, locales.line(language, "wake.hint", name=name))

    def set_mode(self, mode: Mode) -> None:
        if mode != self._mode:
            self._mode, self._awake_for = mode, 0

    def admit(self, text: str) -> str:
        """The words of a transcript that were meant for the persona, or "". The name alone gives the name."""
        if not self.by_name or not text or self._silences(text):
            return text
        profile = self._profile()
        match = wake_match(text, _names(profile))
        if match is None:
            return "" if self.dozing else text
        return join_text(["" if self.dozing else match.earlier, match.request]) or profile.persona.name

    def script_for(self, text: str) -> str | None:
        """The fixed answer to admitted words that need no model: the name alone, or being sent to sleep."""
        if not self.by_name:
            return None
        profile = self._profile()
        if text == profile.persona.name:
            return locales.line(profile.usual_language, "wake.here")
        return locales.line("zh" if has_han(text) else "en", "wake.dozing") if _dismisses(text) else None

    def ends_quiet(self, text: str) -> bool:
        """Whether these admitted words end a quiet spell. Stopping an alarm does not, nor being sent to sleep."""
        return self._hushed() and not self._silences(text) and not _dismisses(text)

    def committed(self, text: str) -> None:
        """Admitted words have become a turn."""
        self._awake_for = 0 if self._mode == "wake" and _dismisses(text) else FOLLOW_UP_S

    def engage(self) -> None:
        """The user has typed, or the persona has spoken unasked, so an answer needs no name."""
        self._awake_for = FOLLOW_UP_S

    def passed(self, seconds: float, quiet: bool) -> None:
        """Time on the microphone's clock. It counts only while neither side has the floor."""
        if quiet and self._awake_for > 0:
            self._awake_for -= seconds

    def _silences(self, text: str) -> bool:
        if not (self._ringing() and self._hushed() and has(text, "quiet.silencing")):
            return False
        return not without(text, "quiet.silencing", "quiet.with_silencing")
