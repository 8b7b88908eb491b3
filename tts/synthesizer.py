"""A voice that is bound to its engine, and the one path from a clause to audio, for calls, previews and checks."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace
from typing import Protocol, TypeVar

from tts.amplifier import Amplifier
from tts.audio import Audio, Samples
from tts.clause import Clause, pause_after
from tts.errors import VoiceError
from tts.pacing import Pacing
from tts.shaping import Shaper
from tts.voice import Voice

_PAUSE_AFTER_FAILURE = 0.2
# A later clause is asked for while an earlier one plays, so it can give way to first clauses for this long.
LATER_SECONDS = 1.0

T = TypeVar("T")


class JobQueue(Protocol):
    """One thread, which takes the job that is due soonest on the clock of `time.monotonic`."""

    async def run(self, job: Callable[[], T], due: float) -> T: ...

    async def close(self) -> None: ...


class Synthesizer(Protocol):
    """Cheap to make: whatever is loaded or learned lives in the engine."""

    @property
    def voice(self) -> Voice: ...

    @property
    def pacing(self) -> Pacing: ...

    def reads(self, clause: Clause) -> bool: ...

    async def warm(self) -> None: ...

    def stream(self, clause: Clause, *, patient: bool) -> AsyncGenerator[Audio, None]:
        """Raw audio at one rate; none if nothing in the text is for this voice.

        Unless `patient`, a voice that is downloading or known to be down raises VoiceError at once.
        """


async def render(
    synthesizer: Synthesizer, clause: Clause, levels: dict[str, float], *, patient: bool
) -> AsyncGenerator[Samples, None]:
    """`levels` remembers how loud each voice is."""
    voice = synthesizer.voice
    clause = replace(clause, pace=min(2.0, max(0.5, clause.pace)))
    clause = clause if synthesizer.pacing.opens else await clause.written()
    shaper, amplifier = Shaper(levels.get(voice.id)), Amplifier(clause.gain)
    try:
        async with aclosing(synthesizer.stream(clause, patient=patient)) as stream:
            async for audio in stream:
                if len(samples := amplifier.feed(shaper.feed(audio))):
                    yield samples
    except VoiceError:
        # Fades out what was playing, so that the failure makes no click.
        if shaper.started:
            yield amplifier.feed(shaper.finish(_PAUSE_AFTER_FAILURE), last=True)
        raise
    clause = await clause.written()
    if shaper.started:
        levels[voice.id] = shaper.level
        yield amplifier.feed(shaper.finish(pause_after(clause.text) / clause.pace), last=True)
