"""The public face of the GPT-SoVITS client."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Self

import numpy as np

from tts.audio import Audio
from tts.clause import guess_language
from tts.gpt_sovits.request import SPOKEN, Reference, SynthesisRequest, Weights
from tts.gpt_sovits.server import Server
from tts.gpt_sovits.turns import Priority
from tts.gpt_sovits.wire import DEFAULT_URL, server_url


class GptSovitsClient:
    """Speaks to one api_v2.py or legacy api.py server. Concurrent calls take turns; every failure is a VoiceError."""

    def __init__(self, url: str = DEFAULT_URL) -> None:
        self._server = Server(server_url(url))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._server.close()

    def stream(
        self,
        text: str,
        reference: Reference,
        *,
        language: str | None = None,
        weights: Weights | None = None,
        speed: float = 1.0,
        sampling: Mapping[str, float] | None = None,
    ) -> AsyncGenerator[Audio, None]:
        """Audio at the model's own rate, as it is made. Closing the generator abandons the request.

        `language` defaults to a guess from the script.
        """
        guess = guess_language(text)
        language = language or (guess if guess in SPOKEN else "auto")
        request = SynthesisRequest(text, language, reference, weights, speed, dict(sampling or {}))
        return self._server.stream(request, Priority.CLAUSE, patient=True)

    async def synthesize(
        self,
        text: str,
        reference: Reference,
        *,
        language: str | None = None,
        weights: Weights | None = None,
        speed: float = 1.0,
        sampling: Mapping[str, float] | None = None,
    ) -> Audio:
        """All of `stream` in one piece."""
        stream = self.stream(text, reference, language=language, weights=weights, speed=speed, sampling=sampling)
        async with aclosing(stream):
            pieces = [audio async for audio in stream]
        return Audio(np.concatenate([piece.samples for piece in pieces]), pieces[0].rate)
