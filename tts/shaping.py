"""Turns an engine's raw stream into audio that joins well: trimmed, levelled, faded and at the call's rate."""

import math

import numpy as np
import soxr

from tts.audio import RATE, SILENCE_LEVEL, SPEECH_LEVEL, Audio, Samples, fade_in, fade_out, frame_levels, silence

_FRAME_SECONDS = 0.01
# Shares of the loudest frame so far: sound that is kept, and speech that counts towards the level.
_SOUND = 0.02
_SPEECH = 0.1
# In frames. Soft consonants lie just outside what counts as sound.
_LEAD = 2
_TAIL = 4
_LONGEST_PAUSE = 50
_GAIN_RAMP = 5
_MAX_GAIN = 16.0
_KNEE = 0.8


class Shaper:
    """Shapes one clause. It holds back only its last frame and any silence after it.

    `known_level` is this voice's `level` in an earlier clause, which steadies the gain while little has arrived.
    """

    def __init__(self, known_level: float | None = None) -> None:
        self._prior = known_level or SPEECH_LEVEL
        self._prior_frames = 30 if known_level else 3
        self._rate = self._frame = 0
        self._resampler: soxr.ResampleStream | None = None
        self._held = silence(0)
        self._loudest = self._energy = self._gain = 0.0
        self._speech_frames = 0
        self.started = False

    @property
    def level(self) -> float:
        """The RMS of the speech as it arrived."""
        frames = self._speech_frames
        if not frames:
            return self._prior
        measured = math.sqrt(self._energy / frames)
        return float(self._prior * (measured / self._prior) ** (frames / (frames + self._prior_frames)))

    def feed(self, audio: Audio) -> Samples:
        """What can be played now, which may be nothing. All of a clause's audio has one rate."""
        if not self._rate:
            self._rate, self._frame = audio.rate, round(audio.rate * _FRAME_SECONDS)
            if audio.rate != RATE:
                self._resampler = soxr.ResampleStream(audio.rate, RATE, 1)
        frame = self._frame
        seen = len(self._held) // frame
        samples = np.concatenate([self._held, audio.samples])
        levels = frame_levels(samples, frame)
        self._measure(levels[seen:])
        sound = np.flatnonzero(levels > max(SILENCE_LEVEL, self._loudest * _SOUND))
        if not len(sound):
            self._hold(samples)
            return silence(0)
        start = 0 if self.started else max(0, sound[0] - _LEAD)
        if sound[-1] <= start:
            self._hold(samples)
            return silence(0)
        ready = self._without_long_pauses(samples, sound, start)
        if not self.started:
            ready = fade_in(ready, frame // 2)
            self.started = True
        self._hold(samples[sound[-1] * frame :])
        return self._render(ready, last=False)

    def finish(self, pause: float) -> Samples:
        """The rest, faded out and followed by `pause` seconds of silence; nothing if there was never a sound."""
        if not self.started:
            return silence(0)
        tail = fade_out(self._held[: (1 + _TAIL) * self._frame], self._frame)
        return np.concatenate([self._render(tail, last=True), silence(pause)])

    def _measure(self, levels: Samples) -> None:
        self._loudest = max(self._loudest, float(levels.max(initial=0)))
        speech = levels[levels > max(SILENCE_LEVEL, self._loudest * _SPEECH)]
        self._energy += float(np.square(speech).sum())
        self._speech_frames += len(speech)

    def _hold(self, samples: Samples) -> None:
        """Keeps a bounded amount, dropping whole frames so that the frames stay where they were."""
        frame = self._frame
        head, most = (_LONGEST_PAUSE // 2, _LONGEST_PAUSE) if self.started else (0, _LEAD + 1)
        excess = len(samples) // frame - most
        if excess > 0:
            samples = np.concatenate([samples[: head * frame], samples[(head + excess) * frame :]])
        self._held = samples

    def _without_long_pauses(self, samples: Samples, sound: np.ndarray, start: int) -> Samples:
        frame, half = self._frame, _LONGEST_PAUSE // 2
        pieces = []
        for index in np.flatnonzero(np.diff(sound) > _LONGEST_PAUSE):
            pieces.append(samples[start * frame : (sound[index] + half) * frame])
            start = sound[index + 1] - half
        return np.concatenate([*pieces, samples[start * frame : sound[-1] * frame]])

    def _render(self, samples: Samples, *, last: bool) -> Samples:
        gain = min(SPEECH_LEVEL / self.level, _MAX_GAIN)
        gains = np.full(len(samples), gain, np.float32)
        ramp = min(len(samples), _GAIN_RAMP * self._frame)
        gains[:ramp] = np.linspace(self._gain or gain, gain, ramp)
        self._gain = gain
        samples = samples * gains
        if self._resampler is not None:
            samples = self._resampler.resample_chunk(samples, last=last)
        return _limit(samples)


def _limit(samples: Samples) -> Samples:
    """Rounds off the peaks that would clip."""
    over = np.abs(samples) > _KNEE
    peaks = samples[over]
    room = 0.99 - _KNEE
    samples[over] = np.sign(peaks) * (_KNEE + room * np.tanh((np.abs(peaks) - _KNEE) / room))
    return samples
