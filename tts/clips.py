"""Makes a reference clip out of whatever was recorded: 3 to 10 seconds, cut at pauses and levelled."""

from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from tts.audio import SPEECH_LEVEL, Audio, Samples, fade_in, fade_out, frame_levels
from tts.decode import decode_native, resample
from tts.errors import VoiceError
from tts.gpt_sovits.references import content_name
from tts.voice import MAX_CLIP_BYTES

MAX_RECORDING_SECONDS = 180.0
CLIP_RATE = 48_000
# In frames of 10 ms. With its margins a clip stays clear of the server's limits of 3 and 10 s.
_SHORTEST, _LONGEST, _LEAST_SPEECH, _MARGIN = 320, 960, 200, 15
_PAUSE, _SENTENCE_PAUSE, _LONGEST_PAUSE = 12, 40, 70
# A click is shorter than this.
_SYLLABLE = 6
# RMS, -50 and -63 dBFS. Between them, only sound that stands 20 dB above its background is speech.
_QUIET, _QUIETEST = 0.003, 0.0007
# Shares of the speech's samples that are flattened.
_CLIPPED, _SLIGHTLY_CLIPPED = 0.01, 0.001

Span = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Clip:
    """`cut` says that some speech was left out, so that a transcript of the whole recording no longer fits.

    `notes` are remarks for the user that did not stop the clip from being made.
    """

    audio: Audio = field(repr=False)
    wav: bytes = field(repr=False)
    filename: str
    cut: bool
    notes: tuple[str, ...]

    def samples(self, rate: int) -> Samples:
        return resample(self.audio, rate).samples


def prepare_clip(source: Path | bytes, *, keep_whole: bool = False) -> Clip:
    """Blocks. Raises VoiceError for a recording that is unreadable, too large, silent, clipped or too short.

    `keep_whole` is for a clip that someone has already chosen and transcribed: one of 3 to 10 s is taken as it is.
    """
    size = len(source) if isinstance(source, bytes) else source.stat().st_size if source.is_file() else 0
    if size > MAX_CLIP_BYTES:
        raise VoiceError(f"The recording is larger than the limit of {MAX_CLIP_BYTES // 10**6} MB.", "too_large")
    recording = decode_native(source, MAX_RECORDING_SECONDS)
    frame = round(recording.rate / 100)
    centred = recording.samples - recording.samples.mean()
    levels = frame_levels(centred, frame)
    # The level that a fifth of a second reaches, so that one knock does not pass for speech.
    loud = float(np.sort(levels)[-20:][0]) if len(levels) else 0.0
    noise = float(np.percentile(levels, 5)) if len(levels) else 0.0
    if loud < min(_QUIET, max(_QUIETEST, 10 * noise)) and recording.seconds > 1:
        message = "The recording is silent. Check that the right microphone is chosen and is not muted."
        raise VoiceError(message, "clip_silent")
    if keep_whole and 3 <= recording.seconds <= 10:
        return _clip(Audio(centred, recording.rate), False, [])
    runs = _speech_runs(levels, loud, noise)
    spoken = sum(end - start for start, end in runs)
    if recording.seconds < 3 or spoken < _LEAST_SPEECH:
        message = f"The recording is too short: it has {spoken / 100:.1f} seconds of speech. Speak for 3 to 10 seconds."
        raise VoiceError(message, "clip_too_short")
    chosen = _choose(runs, levels)
    notes = _check_clipping(np.concatenate([recording.samples[a * frame : b * frame] for a, b in chosen]))
    if loud < _QUIET:
        notes.append("The recording is very quiet. It was turned up, along with its noise.")
    cut = chosen != runs
    if cut:
        notes.append(f"Only the speech from {chosen[0][0] / 100:.1f} to {chosen[-1][1] / 100:.1f} seconds is used.")
    return _clip(Audio(_assemble(centred, frame, chosen, runs), recording.rate), cut, notes)


def _clip(sound: Audio, cut: bool, notes: list[str]) -> Clip:
    audio = Audio(_levelled(resample(sound, CLIP_RATE).samples), CLIP_RATE)
    wav = audio.wav()
    return Clip(audio, wav, content_name(wav), cut, tuple(notes))


def _speech_runs(levels: Samples, loud: float, noise: float) -> list[Span]:
    speech = np.flatnonzero(levels > max(loud * 0.04, min(noise * 2.5, loud * 0.3)))
    groups = np.split(speech, np.flatnonzero(np.diff(speech) > _PAUSE) + 1)
    return [(int(group[0]), int(group[-1]) + 1) for group in groups if len(group) >= _SYLLABLE]


def _choose(runs: list[Span], levels: Samples) -> list[Span]:
    """The stretch of whole runs that is longest and has the clearest pauses at its ends."""
    gaps = [_LONGEST_PAUSE, *(min(b[0] - a[1], _LONGEST_PAUSE) for a, b in pairwise(runs)), _LONGEST_PAUSE]
    best: tuple[int, list[Span]] = (0, [])
    for first in range(len(runs)):
        length = -gaps[first]
        for last in range(first, len(runs)):
            length += gaps[last] + runs[last][1] - runs[last][0]
            if length > _LONGEST:
                break
            if (first, last) == (0, len(runs) - 1):
                return runs
            score = length + 10 * (min(gaps[first], _SENTENCE_PAUSE) + min(gaps[last + 1], _SENTENCE_PAUSE))
            if length >= _SHORTEST and score > best[0]:
                best = (score, runs[first : last + 1])
    if best[1]:
        return best[1]
    # With no pause in the right place, the quietest moment is most likely between two words.
    start, end = max(runs, key=lambda run: run[1] - run[0])
    if end - start > _LONGEST:
        earliest = start + _LONGEST * 2 // 3
        end = earliest + int(np.convolve(levels[earliest : start + _LONGEST], np.ones(5), "valid").argmin()) + 2
    return [(start, end)]


def _assemble(samples: Samples, frame: int, chosen: list[Span], runs: list[Span]) -> Samples:
    """The chosen runs with long pauses shortened, and margins that stop short of the speech left out."""
    start, end = chosen[0][0], chosen[-1][1]
    before = min([_MARGIN, start, *((start - run[1]) // 2 for run in runs if run[1] <= start)])
    after = min([_MARGIN, *(max(0, run[0] - end) // 2 for run in runs if run[1] > end)])
    cuts = [start - before]
    for left, right in pairwise(chosen):
        if right[0] - left[1] > _LONGEST_PAUSE:
            cuts += [left[1] + _LONGEST_PAUSE // 2, right[0] - _LONGEST_PAUSE // 2]
    cuts.append(end + after)
    pieces = [samples[a * frame : b * frame] for a, b in zip(cuts[::2], cuts[1::2], strict=True)]
    joined = np.concatenate([fade_out(fade_in(piece, frame), frame) for piece in pieces])
    return np.pad(joined, (0, max(0, _SHORTEST * frame - len(joined))))


def _check_clipping(speech: Samples) -> list[str]:
    size = np.abs(speech)
    # Flat tops at a lower level mean that it was clipped and then turned down. Quiet ones are only rounding.
    flat = (size[1:-1] >= max(0.25, 0.98 * size.max())) & (size[1:-1] == size[:-2]) & (size[1:-1] == size[2:])
    share = max(float(np.mean(size >= 0.99)), float(np.mean(flat)))
    if share > _CLIPPED:
        message = "The recording is clipped: it was too loud and is distorted. Lower the input level or move back."
        raise VoiceError(message, "clip_clipped")
    return ["The loudest moments are slightly clipped, which the voice may copy."] if share > _SLIGHTLY_CLIPPED else []


def _levelled(samples: Samples) -> Samples:
    levels = frame_levels(samples, CLIP_RATE // 100)
    level = float(np.sqrt(np.mean(np.square(levels[levels > 0.1 * np.percentile(levels, 95)]))))
    return samples * np.float32(min(SPEECH_LEVEL / level, 0.95 / float(np.abs(samples).max())))
