"""Carrying out one call's transcriptions."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from voice_agent.asr import Samples, end_of_turn
from voice_agent.asr.guards import bare
from voice_agent.asr.input import AudioInput
from voice_agent.asr.recognizer import Recognizer
from voice_agent.asr.whisper import Transcript
from voice_agent.call import timing
from voice_agent.call.turns import Span, Transcribe
from voice_agent.call.wake_gate import WakeGate
from voice_agent.dialogue.profile import Profile
from voice_agent.errors import VoiceAgentError


class Transcriber:
    def __init__(
        self,
        recognizer: Recognizer,
        wake_gate: WakeGate,
        spawn: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]],
        deliver: Callable[[Span, str, float, bool], None],
    ) -> None:
        """`deliver` gets each span's words, their completeness, and whether a second opinion will follow."""
        self.audio_input = AudioInput(recognizer.detector())
        self._recognizer = recognizer
        self._wake_gate = wake_gate
        self._spawn = spawn
        self._deliver = deliver
        self._tasks: dict[Span, asyncio.Task[None]] = {}
        self._failed_at: int | None = None  # the start of the speech that last could not be transcribed

    @property
    def captions(self) -> bool:
        return self._recognizer.captions

    def begin(self, order: Transcribe, profile: Profile, just_played: str) -> None:
        samples = self.audio_input.buffer.between(order.span.start, order.span.end)
        brief = len(samples) < timing.LONGEST_LEAK
        suspect = just_played if brief and self.audio_input.echo.leaking else ""
        self._tasks[order.span] = self._spawn(self._transcribe(order, samples, profile, suspect))

    def abandon(self, span: Span) -> None:
        self._tasks.pop(span).cancel()

    async def finish(self) -> None:
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _transcribe(self, order: Transcribe, samples: Samples, profile: Profile, suspect: str) -> None:
        heard, recognizer = Transcript("", profile.language), self._recognizer
        ask = partial(
            recognizer.transcribe, samples, profile.language, self._wake_gate.hints, order.voice, order.before
        )
        try:
            if order.preview and (self._wake_gate.dozing or not recognizer.has_time):
                return
            heard = await ask()
            # The second opinion comes while the language model is being waited for.
            if heard.provisional and not order.preview:
                self._deliver(order.span, *self._weigh(heard, profile, suspect), True)
                if order.span in self._tasks:
                    heard = await ask(doubted=heard)
        except VoiceAgentError:
            # The same speech is asked about at each of its pauses, and one notice will do.
            if order.span.start != self._failed_at:
                self._failed_at = order.span.start
                raise
        finally:
            # Whatever went wrong, the machine must hear back, unless it has abandoned the span.
            if self._tasks.get(order.span) is asyncio.current_task():
                del self._tasks[order.span]
                self._deliver(order.span, *self._weigh(heard, profile, suspect), False)

    def _weigh(self, heard: Transcript, profile: Profile, suspect: str) -> tuple[str, float]:
        if bare(heard.text) in bare(suspect):
            return "", 0.0  # at most a scrap of our own words, which got past the judge of echoes
        if self._wake_gate.by_name and self._wake_gate.admit(heard.text) == profile.persona.name:
            return heard.text, end_of_turn.GOING_ON  # the name alone is usually followed by what is wanted
        return heard.text, end_of_turn.completeness(heard.text, heard.finality)
