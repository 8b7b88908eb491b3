"""What a speaker needs from a voice that is bound to its engine."""

from collections.abc import AsyncGenerator
from typing import Protocol

from tts.audio import Audio
from tts.clause import Clause
from tts.pacing import Pacing
from tts.voice import Voice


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
