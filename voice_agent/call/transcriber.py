"""Carrying out one call's transcriptions."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from voice_agent.asr import Samples, end_of_turn
from voice_agent.asr.guards import bare
from voice_agent.asr.input import AudioInput
from voice_agent.asr.recognizer import Recognizer
from voice_agent.asr.whisper import Transcript
from voice_agent.call import timing
from voice_agent.call.actions import Span, Transcribe
from voice_agent.call.lead_in import LeadIn
from voice_agent.call.wake_gate import WakeGate
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.profile import Profile
from voice_agent.errors import VoiceAgentError


@dataclass(frozen=True)
class Recognized:
    """The fields are as in `TurnMachine.transcribed`."""

    text: str
    completeness: float = 0.0
    provisional: bool = False
    unclear: bool = False


class Transcriber:
    def __init__(
        self,
        recognizer: Recognizer,
        wake_gate: WakeGate,
        spawn: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]],
        deliver: Callable[[Span, Recognized], None],
    ) -> None:
        self.audio_input = AudioInput(recognizer.detector())
        self.lead_in = LeadIn()
        self._recognizer = recognizer
        self._wake_gate = wake_gate
        self._spawn = spawn
        self._deliver = deliver
        self._tasks: dict[Span, asyncio.Task[None]] = {}
        self._latest = Span(0, 0), Transcript("", "")
        self._failed_at: int | None = None  # the start of the speech that last could not be transcribed

    def begin(self, order: Transcribe, profile: Profile, just_played: str, conversation: Conversation) -> None:
        span, echo = order.span, self.audio_input.echo
        leak = span.end - span.start < timing.LONGEST_LEAK and echo.leaking and echo.sounding
        local, dozing = self._recognizer.captions, self._wake_gate.dozing
        before = order.before if dozing else self.lead_in.before(order, conversation, local)
        samples, suspect = self.audio_input.buffer.between(span.start, span.end), just_played if leak else None
        preview = self._tasks.pop(order.head_start) if order.head_start else None
        task = self._tasks[span] = self._spawn(self._transcribe(order, samples, profile, before, suspect, preview))
        if preview:
            task.add_done_callback(lambda _: preview.cancel())

    def abandon(self, span: Span) -> None:
        self._tasks.pop(span).cancel()

    async def finish(self) -> None:
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _transcribe(
        self,
        order: Transcribe,
        samples: Samples,
        profile: Profile,
        before: str,
        suspect: str | None,
        preview: asyncio.Task[None] | None,
    ) -> None:
        """`suspect` is what we have just said, if the sound may be its echo. `preview` is the order's head start."""
        span, heard = order.span, Transcript("", profile.language)

        async def ask(samples: Samples, hasty: bool) -> Transcript:
            hints, draft = self._wake_gate.hints, self._latest[1].text if self._latest[0].start == span.start else ""
            found = await self._recognizer.transcribe(
                samples, profile.language, hints, order.voice, before, draft, hasty
            )
            self._latest = span, found
            self.lead_in.heard(found)
            return found

        async def offer(words: Transcript) -> None:
            """A reply is drafted on them, and they are checked while the language model is being waited for."""
            self._deliver(span, self._weigh(words, profile, before, suspect, provisional=True))
            await asyncio.sleep(timing.CHECK_DELAY_S)

        try:
            if order.preview and (self._wake_gate.dozing or not self._recognizer.has_time):
                return
            if preview:
                await asyncio.wait([preview])
                if self._latest[0] == order.head_start and self._latest[1].text:
                    await offer(heard := self._latest[1])
            heard = await ask(samples, hasty=True)
            if heard.provisional and not order.preview:
                await offer(heard)
                tail = self.audio_input.buffer.between(span.end, span.end + timing.TAIL * bool(order.silence))
                longer = np.concatenate([samples, tail])
                heard = replace(await ask(longer, hasty=False), finality=heard.finality)  # a beam search gives none
        except VoiceAgentError:
            # The same speech is asked about at each of its pauses, and one notice will do.
            if span.start != self._failed_at:
                self._failed_at = span.start
                raise
        finally:
            # Whatever went wrong, the machine must hear back, unless it has abandoned the span.
            if self._tasks.get(span) is asyncio.current_task():
                del self._tasks[span]
                self._deliver(span, self._weigh(heard, profile, before, suspect, provisional=False))

    def _weigh(
        self, heard: Transcript, profile: Profile, before: str, suspect: str | None, provisional: bool
    ) -> Recognized:
        if suspect is not None and bare(heard.text) in bare(suspect):
            return Recognized("", provisional=provisional)  # at most a scrap of our own words
        gate = self._wake_gate
        completeness = end_of_turn.completeness(heard.text, heard.finality, asked=before.endswith(("?", "？")))
        if gate.by_name and gate.admit(heard.text) == profile.persona.name:
            completeness = timing.NAME_ALONE
        return Recognized(heard.text, completeness, provisional, heard.unclear and not gate.dozing)
