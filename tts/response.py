"""Reads a speech server's 200 as audio, and finds out whether it was a failure after all."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING

import httpx

from tts.audio import SILENCE_LEVEL, Audio
from tts.errors import VoiceError
from tts.wavstream import OggFiles, WavStream

if TYPE_CHECKING:
    import httpx2

_MAX_COMPRESSED_BYTES = 20_000_000


async def read_speech(
    response: "httpx.Response | httpx2.Response",
    url: str,
    max_seconds: float,
    on_audio: Callable[[Audio], None] | None = None,
) -> AsyncGenerator[Audio, None]:
    """Silence is passed on only once sound follows it or the body ends well, so it never passes for progress.

    `on_audio` sees every piece as it arrives, silent or not.
    """
    quiet: list[Audio] = []
    seconds = 0.0
    heard = False
    try:
        async with aclosing(_decode(response, max_seconds)) as pieces:
            async for audio in pieces:
                if on_audio:
                    on_audio(audio)
                seconds += audio.seconds
                if seconds > max_seconds:
                    raise VoiceError(f"The voice server at {url} sent far more audio than text.", "bad_audio")
                quiet.append(audio)
                # A sine's peak is 1.4 times its RMS, and that of speech more.
                if abs(audio.samples).max() > 3 * SILENCE_LEVEL:
                    heard = True
                    while quiet:
                        yield quiet.pop(0)
    except ValueError as error:
        message = f"The server at {url} answered with something that is not audio. Check the voice's address."
        raise VoiceError(message, "bad_audio") from error
    if not seconds:
        raise VoiceError(f"The voice server at {url} sent no audio for this text.", "empty_audio")
    if not heard:
        raise silent(url)
    for audio in quiet:
        yield audio


def silent(url: str) -> VoiceError:
    message = f"The voice server at {url} sent only silence. Its log should say why; often it is out of memory."
    return VoiceError(message, "silent_audio")


async def _decode(response: "httpx.Response | httpx2.Response", max_seconds: float) -> AsyncGenerator[Audio, None]:
    wav, ogg = WavStream(sized="content-length" in response.headers), OggFiles()
    kind = b""
    pending = bytearray()
    async for data in response.aiter_bytes():
        pending += data
        if len(pending) + len(ogg.rest) > _MAX_COMPRESSED_BYTES:
            raise ValueError("too much to hold")
        if not kind and len(pending) >= 4:
            kind = bytes(pending[:4])
        if kind == b"RIFF":
            audio = wav.feed(bytes(pending))
            pending.clear()
            if audio:
                yield audio
        elif kind == b"OggS":
            files = ogg.feed(bytes(pending))
            pending.clear()
            for file in files:
                yield await asyncio.to_thread(_decompress, file, max_seconds)
    if rest := bytes(pending) or ogg.rest:
        yield await asyncio.to_thread(_decompress, rest, max_seconds)


def _decompress(data: bytes, max_seconds: float) -> Audio:
    # PyAV is slow to import, and most servers never make it necessary.
    from tts.decode import decode_native

    try:
        return decode_native(data, max_seconds)
    except VoiceError as error:
        raise ValueError(str(error)) from error
