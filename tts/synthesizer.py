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

    async def ready(self, *, patient: bool) -> None:
        """Raises VoiceError if the voice is known to be unusable just now. With `patient`, waits and tries anyway."""

    async def warm(self) -> None: ...

    def stream(self, clause: Clause) -> AsyncGenerator[Audio, None]:
        """Raw audio at one rate; none if nothing in the text is for this voice."""
