"""Recognition as the event loop sees it: here on a thread that calls share, or at a server. It can be abandoned."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from voice_agent.asr import RATE, Abandonment, Samples
from voice_agent.asr.remote import RemoteWhisper
from voice_agent.asr.vad import FRAME, Silero, VoiceDetector
from voice_agent.asr.whisper import Transcript, Whisper
from voice_agent.errors import VoiceAgentError
from voice_agent.language import join_text
from voice_agent.worker import Worker

# All in frames of the detector.
_LONGEST = 20 * RATE // FRAME
_MARGIN = 10
_LONG_SILENCE = 2 * RATE // FRAME


def speech_pieces(samples: Samples, detector: VoiceDetector) -> list[tuple[Samples, float]]:
    """The stretches that hold speech, each cut where speech is least likely, with its highest probability."""
    probabilities = np.array(detector.feed(np.pad(samples, (0, FRAME))))
    if len(probabilities) <= _LONGEST:
        # Whole, since the detector may miss part of a whisper. Where it is in doubt, Whisper has to be sure.
        return [(samples, float(probabilities.max()))] if samples.any() else []
    voiced = np.flatnonzero(probabilities >= 0.5)
    spans = []
    for run in np.split(voiced, np.flatnonzero(np.diff(voiced) > _LONG_SILENCE) + 1):
        if len(run) < 2:
            continue
        start, end = max(0, run[0] - _MARGIN), run[-1] + _MARGIN
        while end - start > _LONGEST + _MARGIN:
            choices = probabilities[start + _LONGEST // 2 : start + _LONGEST]
            cut = start + _LONGEST // 2 + int(np.convolve(choices, np.ones(5), "valid").argmin()) + 2
            spans.append((start, cut))
            start = cut
        spans.append((start, end))
    return [(samples[start * FRAME : end * FRAME], float(probabilities[start:end].max())) for start, end in spans]


# A caption's transcription may hold up the one that a turn waits for, so a model that is slower than the first
# figure gives no live captions. One that is slower than the second is not `quick`.
_CAPTION_S, _QUICK_S = 0.5, 0.2
# Neither holds for one that has had a queue within this long.
_CROWDED_S = 10.0
# How long a second opinion, and a piece of a recording, give way to turns that come after them.
_SECOND_OPINION_S, _RECORDING_S = 1.0, 5.0
# A hosted server charges for a request that is thrown away, so it is not asked at pauses shorter than this.
HESITATION_S = 0.2


class Recognizer:
    def __init__(self) -> None:
        self._worker = Worker("whisper")
        self._models: tuple[Silero, Whisper | RemoteWhisper] | None = None
        self._waiting = 0
        self._crowded_at = -math.inf
        self._recent: deque[float] = deque(maxlen=5)  # seconds that each took

    async def load(self, folder: Path) -> None:
        """Load and warm a model. The one in use goes on working until then, and stays if this fails."""
        await self._use(await asyncio.to_thread(Whisper, folder))

    async def connect(self, url: str, model: str, key: str | None, check: bool = False) -> None:
        """Use a server. With `check`, the recognizer in use stays unless that server answers."""
        remote = await asyncio.to_thread(RemoteWhisper, url, model, key)
        try:
            if check:
                await remote.check()
        except BaseException:
            await remote.close()
            raise
        await self._use(remote)

    @property
    def place(self) -> str:
        """The device or the URL."""
        model = self._loaded()[1]
        return model.url if isinstance(model, RemoteWhisper) else model.device

    @property
    def captions(self) -> bool:
        """Whether speech is ever transcribed only to be shown."""
        return not isinstance(self._loaded()[1], RemoteWhisper)

    @property
    def has_time(self) -> bool:
        """For a transcription that no turn depends on."""
        return not self._waiting and self._takes_under(_CAPTION_S)

    @property
    def quick(self) -> bool:
        """Whether a transcription that is begun too soon is little loss."""
        return self._takes_under(_QUICK_S)

    def detector(self) -> VoiceDetector:
        return VoiceDetector(self._loaded()[0])

    async def transcribe(
        self,
        samples: Samples,
        language: str,
        names: Sequence[str],
        voice: float,
        before: str = "",
        draft: str = "",
        hasty: bool = True,
    ) -> Transcript:
        """One utterance of a call, of up to 30 s. Cancelling frees the model soon.

        The arguments are those of `Whisper.transcribe`. For a second opinion, ask again without haste.
        """
        model = self._loaded()[1]
        if isinstance(model, RemoteWhisper) and not model.local:
            await asyncio.sleep(HESITATION_S)
        slack = 0 if hasty else _SECOND_OPINION_S
        return await self._transcribe(samples, language, names, voice, before, draft, hasty, slack)

    async def transcribe_recording(self, samples: Samples, language: str, names: Sequence[str] = ()) -> Transcript:
        """A recording of any length. Under "auto", its language is the one with the most text."""
        pieces = await asyncio.to_thread(speech_pieces, samples, self.detector())
        parts = [
            await self._transcribe(each, language, names, voice, "", "", False, _RECORDING_S) for each, voice in pieces
        ]
        longest = max(parts, key=lambda part: len(part.text.encode()), default=Transcript("", language))
        return Transcript(join_text(part.text for part in parts), longest.language)

    async def close(self) -> None:
        await self._worker.close()
        if self._models and isinstance(self._models[1], RemoteWhisper):
            await self._models[1].close()

    async def _use(self, model: Whisper | RemoteWhisper) -> None:
        silero, old = self._models or (await asyncio.to_thread(Silero), None)
        self._models = silero, model
        self._recent.clear()
        if isinstance(old, RemoteWhisper):
            await old.close()

    async def _transcribe(
        self,
        samples: Samples,
        language: str,
        names: Sequence[str],
        voice: float,
        before: str,
        draft: str,
        hasty: bool,
        slack: float,
    ) -> Transcript:
        """It gives way to later work for `slack` seconds."""
        model = self._loaded()[1]
        if isinstance(model, RemoteWhisper):
            return await model.transcribe(samples, language, names, voice, before)
        abandoned, began, alone = Abandonment(), time.monotonic(), not self._waiting
        self._crowded_at = self._crowded_at if alone else began
        self._waiting += 1
        try:
            job = partial(model.transcribe, samples, language, names, voice, abandoned, before, hasty, draft)
            transcript = await self._worker.run(job, began + slack)
            if alone:
                self._recent.append(time.monotonic() - began)
            return transcript
        except RuntimeError as error:
            raise VoiceAgentError(f"Speech recognition failed: {error}", "asr_failed") from error
        finally:
            self._waiting -= 1
            abandoned.set()

    def _takes_under(self, seconds: float) -> bool:
        calm = time.monotonic() - self._crowded_at > _CROWDED_S
        return self.captions and calm and min(self._recent, default=0) < seconds

    def _loaded(self) -> tuple[Silero, Whisper | RemoteWhisper]:
        if self._models is None:
            raise VoiceAgentError("The speech recognizer is still loading.", "not_ready")
        return self._models
