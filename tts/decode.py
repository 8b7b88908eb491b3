"""Decodes a recording in any common format, with no ffmpeg program."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
import soxr

from tts.audio import Audio, Samples
from tts.errors import VoiceError

# Only containers that hold their own audio: a playlist would have FFmpeg open other files and URLs.
_OPTIONS = {
    "format_whitelist": "wav,w64,aiff,caf,au,mp3,aac,mov,ogg,flac,matroska,asf,amr",
    "protocol_whitelist": "none",
}
_RATES = range(4_000, 384_001)


def decode_audio(source: Path | bytes, rate: int, max_seconds: float) -> Samples:
    """Mono float32 samples at `rate`. Blocks, and raises VoiceError if the audio is unreadable, empty or too long."""
    return resample(decode_native(source, max_seconds), rate).samples


def decode_native(source: Path | bytes, max_seconds: float) -> Audio:
    """As `decode_audio`, at the recording's own rate."""
    name = str(source) if isinstance(source, Path) else "The recording"
    pieces: list[Audio] = []
    seconds = 0.0
    try:
        with _open(source) as file:
            for piece in _pieces(file):
                seconds += piece.seconds
                if seconds > max_seconds:
                    raise VoiceError(f"{name} is longer than the limit of {max_seconds:g} seconds.", "audio_too_long")
                pieces.append(piece)
    except (av.FFmpegError, ValueError) as error:
        # A recording that was cut off is still good up to that point.
        if not pieces:
            message = f"{name} is not audio that can be read. Use WAV, MP3, M4A, Ogg, FLAC or WebM."
            raise VoiceError(message, "audio_unreadable") from error
    except OSError as error:
        raise VoiceError(f"Cannot read {name}: {error.strerror or error}.", "audio_unreadable") from error
    if not seconds:
        raise VoiceError(f"{name} holds no audio.", "audio_empty")
    rate = pieces[0].rate
    samples = np.concatenate([resample(piece, rate).samples for piece in pieces])
    return Audio(np.nan_to_num(samples, copy=False, posinf=1, neginf=-1), rate)


def resample(audio: Audio, rate: int) -> Audio:
    return audio if audio.rate == rate else Audio(soxr.resample(audio.samples, audio.rate, rate), rate)


def _open(source: Path | bytes) -> BinaryIO:
    if not isinstance(source, Path):
        return io.BytesIO(source)
    if source.exists() and not source.is_file():
        raise VoiceError(f"{source} is not a file.", "audio_unreadable")
    return source.open("rb")


def _pieces(file: BinaryIO) -> Iterator[Audio]:
    if not file.read(1):
        return
    file.seek(0)
    with av.open(file, "r", container_options=_OPTIONS, metadata_errors="ignore") as container:
        if not container.streams.audio:
            return
        for packet in container.demux(container.streams.audio[0]):
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                # Players skip a damaged packet too, such as a tag in the middle of an MP3.
                continue
            for frame in frames:
                if frame.sample_rate not in _RATES:
                    raise ValueError("sample rate out of range")
                yield Audio(_mono(frame), frame.sample_rate)


def _mono(frame: av.AudioFrame) -> Samples:
    data = frame.to_ndarray()
    channels = data if frame.format.is_planar else data.reshape(-1, frame.layout.nb_channels).T
    mono: Samples = channels.mean(axis=0, dtype=np.float32)
    if data.dtype == np.uint8:
        return (mono - np.float32(128)) / np.float32(128)
    return mono if data.dtype.kind == "f" else mono / np.float32(2 ** (8 * data.itemsize - 1))
