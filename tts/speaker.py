"""Speaks one call's clauses in the best voice that works."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import aclosing
from copy import copy
from dataclasses import replace
from typing import Protocol

from tts.audio import RATE, Samples
from tts.clause import (
    MAX_CLAUSE_CHARACTERS,
    Clause,
    language_name,
    language_of,
    phrases,
    sample_sentence,
    speakable,
    spoken_seconds,
)
from tts.errors import VoiceError
from tts.pacing import Pacing
from tts.piper_engine import PACING
from tts.synthesizer import Synthesizer
from tts.voice import EmbeddedVoice

__all__ = ["Clause", "Pacing", "Speaker"]

# After this many good clauses in a row, a failure is news again.
_RECOVERED_AFTER = 5
_NOT_AT_HAND = ("voice_downloading", "voice_download_failed")
_ADD_ONE = " Add a Piper voice for it with `voice-agent voices add`, or use a speech server that knows it."


class VoiceSource(Protocol):
    """What a speaker needs of the program's voice library."""

    def open(self, name: str) -> Synthesizer: ...

    def standby(self, language: str, chosen: Sequence[str]) -> Sequence[Synthesizer]: ...

    def render(self, synthesizer: Synthesizer, clause: Clause, *, patient: bool) -> AsyncGenerator[Samples, None]: ...


class Speaker:
    """`choose` names voices in order of preference, and is asked at every clause.

    `notify` hears once of each cause that makes it fall back. With `strict` it never does: the first voice speaks,
    after any download, or VoiceError is raised.
    """

    def __init__(
        self,
        library: VoiceSource,
        choose: Callable[[], Sequence[str]],
        notify: Callable[[VoiceError], None],
        *,
        strict: bool = False,
    ) -> None:
        self._library = library
        self._choose = choose
        self._notify = notify
        self._strict = strict
        self.voice: str | None = None  # the one that made the latest samples
        self._told: dict[str, set[str]] = {}
        # Good clauses since each voice last failed.
        self._streaks: dict[str, int] = {}

    def preferring(self, name: str) -> "Speaker":
        """Another speaker, which tries this voice before the usual ones. A failure is still told only once."""
        other = copy(self)
        other._choose = lambda: [name, *self._choose()]
        return other

    @property
    def pacing(self) -> Pacing:
        """How to cut clauses for the chosen voice. It is kept while that voice fails, as it may return at any one."""
        for name in self._names():
            try:
                return self._library.open(name).pacing
            except VoiceError:
                continue
        return PACING

    async def warm(self, language: str | None = None) -> None:
        """Loads the voices, so that neither the first clause nor a fall back has to wait for that.

        `language` is that of the replies, if it may differ from the first voice's.
        """
        voices = list(self._chosen())
        language = language or (voices[0].voice.language if voices else "en")
        sample = Clause(sample_sentence(language), language)

        async def warm_embedded() -> None:
            embedded = [each for each in voices if isinstance(each.voice, EmbeddedVoice)]
            ready: list[Synthesizer] = []
            for each in embedded:
                # An embedded voice seldom fails, so a second one for its language is not worth a download.
                if all(each.voice.language != other.voice.language for other in ready) and await self._warm(each):
                    ready.append(each)
            if self._strict or any(each.reads(sample) for each in ready):
                return
            for each in self._library.standby(language, self._names()):
                if each.voice not in [tried.voice for tried in embedded] and await self._warm(each):
                    return

        served = (self._warm(each) for each in voices if not isinstance(each.voice, EmbeddedVoice))
        await asyncio.gather(warm_embedded(), *served)

    async def speak(self, clause: Clause) -> AsyncGenerator[Samples, None]:
        """Mono float32 at `tts.audio.RATE`, ending in a pause. Raises VoiceError if no voice could say it."""
        if len(clause.text) > MAX_CLAUSE_CHARACTERS:
            raise VoiceError(f"A clause is limited to {MAX_CLAUSE_CHARACTERS:,} characters.", "text_too_long")
        if not speakable(clause.text):
            return
        clause = replace(clause, language=language_of(clause))
        failures: list[tuple[str, VoiceError]] = []
        for synthesizer in self._candidates(clause, failures):
            voice = synthesizer.voice.id
            heard = 0
            try:
                async with aclosing(self._library.render(synthesizer, clause, patient=self._strict)) as stream:
                    async for samples in stream:
                        self._report(failures)
                        heard += len(samples)
                        self.voice = voice
                        yield samples
            except VoiceError as error:
                if self._strict:
                    raise
                failures.append((voice, error))
                clause = _unheard(await clause.written(), heard / RATE * clause.pace * synthesizer.voice.speed)
            else:
                self._report(failures)
                self._succeeded(voice)
                return
        raise self._final_error(clause, failures)

    def _names(self) -> Sequence[str]:
        names = [name for name in self._choose() if name]
        return names[:1] if self._strict else names

    def _chosen(self) -> Iterator[Synthesizer]:
        for name in self._names():
            try:
                yield self._library.open(name)
            except VoiceError as error:
                if self._strict:
                    raise
                self._failed(name, error)

    def _candidates(self, clause: Clause, failures: list[tuple[str, VoiceError]]) -> Iterator[Synthesizer]:
        """`failures` grows as they are tried."""
        tried: set[str] = set()
        for synthesizer in self._chosen():
            if synthesizer.voice.id not in tried and synthesizer.reads(clause):
                tried.add(synthesizer.voice.id)
                yield synthesizer
        for synthesizer in () if self._strict else self._library.standby(clause.language, self._names()):
            if synthesizer.voice.id not in tried:
                yield synthesizer
            # Those that are installed came first, and one download is enough.
            if any(voice == synthesizer.voice.id and error.code == "voice_downloading" for voice, error in failures):
                return

    async def _warm(self, synthesizer: Synthesizer) -> bool:
        try:
            await synthesizer.warm()
        except VoiceError as error:
            if self._strict:
                raise
            self._failed(synthesizer.voice.id, error)
            return False
        return True

    def _final_error(self, clause: Clause, failures: list[tuple[str, VoiceError]]) -> VoiceError:
        for voice, error in failures:
            if error.code not in _NOT_AT_HAND:
                self._streaks[voice] = 0
                return error
        who = f"The voice {self._names()[0]} cannot" if self._strict and self._names() else "No voice at hand can"
        reason = f" {failures[-1][1]}" if failures else "" if self._strict else _ADD_ONE
        return VoiceError(f"{who} speak {language_name(clause.language)}.{reason}", "no_voice")

    def _report(self, failures: list[tuple[str, VoiceError]]) -> None:
        while failures:
            self._failed(*failures.pop(0))

    def _failed(self, voice: str, error: VoiceError) -> None:
        self._streaks[voice] = 0
        told = self._told.setdefault(voice, set())
        if error.code not in told:
            told.add(error.code)
            self._notify(error)

    def _succeeded(self, voice: str) -> None:
        self._streaks[voice] = self._streaks.get(voice, 0) + 1
        if self._streaks[voice] >= _RECOVERED_AFTER:
            self._told.pop(voice, None)


def _unheard(clause: Clause, seconds: float) -> Clause:
    """The clause from the phrase that was being said. A repeated word is better than a missing one."""
    pieces = phrases(clause.text)
    while len(pieces) > 1 and seconds > (length := 1.05 * spoken_seconds(pieces[0])):
        seconds -= length
        del pieces[0]
        clause = replace(clause, text=" ".join(pieces))
    return clause
