"""Keeps track of the weights that a server has loaded, since it cannot be asked."""

import asyncio
import uuid
from contextlib import suppress
from pathlib import Path

import httpx

from tts.errors import VoiceError
from tts.gpt_sovits.request import Api, Weights
from tts.gpt_sovits.wire import Wire

# Each failed switch makes the server load the good weights again, which takes seconds.
_RETRY_SECONDS = 60.0


class LoadedWeights:
    """`stamp_file` changes at every switch, by which processes that share the server learn of each other's."""

    def __init__(self, wire: Wire, stamp_file: Path | None) -> None:
        self._wire = wire
        self._stamp_file = stamp_file
        self._stamp = self._read_stamp()
        self._loaded: Weights | None = None
        self._last_good: Weights | None = None
        self._original = True
        self._refused: dict[Weights, tuple[float, VoiceError]] = {}

    def suit(self, weights: Weights | None) -> bool:
        if (stamp := self._read_stamp()) != self._stamp:
            self._stamp, self._loaded, self._original = stamp, None, False
        return self._original if weights is None else weights == self._loaded

    def doubt(self) -> None:
        """The server may have restarted or lost its models."""
        self._loaded = None

    async def load(self, api: Api, weights: Weights | None, *, patient: bool) -> None:
        """Call it only while holding the server's turn."""
        if weights is None:
            raise VoiceError(
                f"The server at {self._wire.url} now has another voice's weights, and cannot say which it had before. "
                "Give this voice gpt_weights and sovits_weights too.",
                "weights_needed",
            )
        now = asyncio.get_running_loop().time()
        if not patient and (refused := self._refused.get(weights)) and now - refused[0] < _RETRY_SECONDS:
            raise VoiceError(str(refused[1]), refused[1].code)
        try:
            await self._switch(api, weights)
        except VoiceError as error:
            self._refused[weights] = (now, error)
            # The server remembers a bad path, and would be left with no models at its next reload.
            if self._last_good and self._last_good != weights:
                with suppress(VoiceError):
                    await self._switch(api, self._last_good)
            raise

    async def _switch(self, api: Api, weights: Weights) -> None:
        loaded, self._loaded = self._loaded, None
        original, self._original = self._original, False
        try:
            await self._wire.set_weights(api, weights, loaded)
        except VoiceError as error:
            # The SoVITS weights go first, so if they were refused nothing has changed.
            self._original = original and weights.sovits in str(error)
            raise
        except httpx.ConnectError:
            self._original = original
            raise
        finally:
            if not self._original:
                self._write_stamp()
        self._loaded = self._last_good = weights
        self._refused.pop(weights, None)

    def _read_stamp(self) -> bytes:
        with suppress(OSError):
            if self._stamp_file:
                return self._stamp_file.read_bytes()
        return b""

    def _write_stamp(self) -> None:
        with suppress(OSError):
            if self._stamp_file:
                self._stamp_file.write_text(uuid.uuid4().hex, "ascii")
                self._stamp = self._read_stamp()
