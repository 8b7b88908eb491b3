"""A call over a WebSocket, for where UDP cannot pass.

Text frames are what a data channel would carry. Binary frames are 16-bit little-endian mono sound: 16 kHz from the
client, and 48 kHz to it, paced as it is played.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from starlette.websockets import WebSocket, WebSocketDisconnect

from tts import audio
from voice_agent import asr
from voice_agent.dialogue.events import Notice
from voice_agent.transport.audio_out import PacedTrack
from voice_agent.transport.base import Admission, Transport
from voice_agent.transport.controls import ClientState
from voice_agent.transport.limits import TokenBucket

# A client that sends no sound is taken to be silent, since the microphone is the call's clock.
_STALL_S = 0.5
# Silence is sent for this many frames after a sound, so that the pauses in a reply keep their length.
_TRAILING_FRAMES = 50
# A client that is this many messages behind has stopped reading.
_MAX_UNSENT = 1000
_LINGER_S = 1.0
# A member's sound may run this far ahead of the clock, as it does when a stalled link recovers.
SOUND_BURST_S = 20
_SOUND_RATE = 1.5


class WebSocketTransport(Transport):
    def __init__(
        self, id: str, admission: Admission, socket: WebSocket, on_connected: Callable[[Transport], None]
    ) -> None:
        self._socket = socket
        self._unsent: deque[str | bytes] = deque()
        self._written = asyncio.Event()
        self._caught_up = asyncio.Event()
        self._last_heard = 0.0
        self._sound_limit = TokenBucket(SOUND_BURST_S, _SOUND_RATE) if admission.is_members else None
        super().__init__(id, admission, ClientState(), on_connected)

    def _begin(self) -> None:
        self._connect()
        for work in (self._read(), self._write(), self._play(), self._keep_time()):
            self._spawn(work)

    def _send(self, text: str | bytes) -> None:
        if len(self._unsent) >= _MAX_UNSENT:
            self.ended.set()
            return
        self._unsent.append(text)
        self._written.set()

    async def _hang_up(self) -> None:
        # Starlette raises RuntimeError for a socket that has closed already.
        with suppress(TimeoutError, WebSocketDisconnect, RuntimeError):
            async with asyncio.timeout(_LINGER_S):
                await self._flush()
                await self._socket.close()

    async def _read(self) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive" and not self.ended.is_set():
            if (sound := message.get("bytes")) is not None:
                self._hear(sound)
            else:
                self._on_message(message["text"])
            await asyncio.sleep(0)  # frames that have piled up would otherwise hold the event loop
        self.ended.set()

    def _hear(self, sound: bytes) -> None:
        seconds = len(sound) / 2 / asr.RATE
        if len(sound) % 2:
            self._refuse("Sound should be whole 16-bit samples.", None)
        elif self._sound_limit and self._sound_limit.take(seconds):
            self._emit(Notice("rate_limited", "Sound is arriving faster than it could be spoken."))
            self._leave()
        elif sound:
            self._last_heard = asyncio.get_running_loop().time()
            self.call.hear(np.frombuffer(sound, "<i2").astype(np.float32) / np.float32(32768))

    async def _keep_time(self) -> None:
        while True:
            before = self._last_heard
            await asyncio.sleep(_STALL_S)
            if self._last_heard == before:
                self.call.hear(audio.silence(_STALL_S, asr.RATE))

    async def _play(self) -> None:
        track, silent_frames = PacedTrack(self.call.speak), _TRAILING_FRAMES
        while True:
            samples = (await track.recv()).to_ndarray()
            silent_frames = 0 if samples.any() else silent_frames + 1
            if silent_frames < _TRAILING_FRAMES:
                self._send(samples.astype("<i2").tobytes())
                # What is read from the call counts as heard, so a link that is stuck must stop the reading.
                self._caught_up.clear()
                await self._caught_up.wait()

    async def _write(self) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                await self._written.wait()
                await self._flush()
                self._written.clear()
                self._caught_up.set()
        self.ended.set()

    async def _flush(self) -> None:
        while self._unsent:
            data = self._unsent.popleft()
            await (self._socket.send_text(data) if isinstance(data, str) else self._socket.send_bytes(data))
