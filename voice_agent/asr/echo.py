"""Recognizing our own voice in the microphone, from what we played.

It only judges frames. A canceller would also subtract, and that costs the user words when both sides talk. Here the
user's first sound pauses the reply, so the rest of their speech has no echo to be cleaned of.
"""

import numpy as np

from tts import audio
from voice_agent.asr import RATE, Samples
from voice_agent.asr.buffer import write_round
from voice_agent.asr.vad import FRAME

_SPAN = FRAME * audio.RATE // RATE  # played samples in the time of one frame, so that both spectra have the same bins
_HOPS_IN_FRAME = 4
_HOP = _SPAN // _HOPS_IN_FRAME
_LAGS = 128  # in hops: an echo may come up to a second late
_RING = 2 * _LAGS
_BINS = slice(4, 124)  # 125 Hz to 3.9 kHz
_BANDS = 12
_AUDIBLE = 1e-7  # power, of full scale
_ROOM_DECAY = 0.8  # of power in a hop, as in a room that rings for half a second
# A frame that is this like what we played is echo, unless it has this many times the power.
_ALIKE, _STILL_ALIKE = 0.72, 0.4
_LOUDEST = 10
# And when frames are this alike on average at one lag, there is a leak, whose level can be taken from them.
_LEAKING = 0.3
# A voice has this share of its power above the expected echo and its margin.
_OWN_SHARE, _MARGIN_DB = 0.3, 7
_NO_LEAK_DB, _STEP_DB, _SMOOTHING = -60.0, 0.3, 0.06
_RINGING_HOPS = 32  # after which a sound has died away
_WIDTH = _BINS.stop - _BINS.start
_WINDOWS = {length: (np.hanning(length) * 4 / length).astype(np.float32) for length in (FRAME, _SPAN)}
# Takes from each bin the mean of the 13 around it.
_DETAIL = np.array(
    [each - np.convolve(np.pad(each, 6, "edge"), np.ones(13) / 13, "valid") for each in np.eye(_WIDTH)],
    np.float32,
)


def _analyse(windows: Samples) -> tuple[Samples, Samples]:
    """For each row: the power in each band, and the spectrum's fine pattern as a unit vector."""
    magnitude = np.abs(np.fft.rfft(windows * _WINDOWS[windows.shape[1]])[:, _BINS]).astype(np.float32)
    pattern = np.sqrt(magnitude) @ _DETAIL
    bands = np.square(magnitude).reshape(len(windows), _BANDS, -1).sum(axis=2)
    return bands, pattern / (np.sqrt(np.square(pattern).sum(axis=1, keepdims=True)) + 1e-9)


class EchoDetector:
    def __init__(self) -> None:
        self._sound = np.zeros((_RING, _HOP), np.float32)
        self._loud = np.zeros(_RING, bool)
        self._samples = self._hops = 0  # played so far
        self._analysed = 0  # hops
        self._last_sound = -_RING
        self._frames = 0  # heard so far
        self._patterns = np.zeros((_RING, _WIDTH), np.float32)
        self._ringing = np.zeros((_RING, _BANDS), np.float32)
        # By the offset between the two clocks, which stays put while packets come early or late.
        self._likeness = np.zeros(_RING, np.float32)
        self._evidence = np.zeros(_RING, np.float32)
        self._leak_db = np.full(_BANDS, _NO_LEAK_DB, np.float32)
        self._matched = False  # the last frame
        self.leaking = False

    @property
    def sounding(self) -> bool:
        """Whether we have played anything lately enough for it to come back."""
        return self._hops - self._last_sound <= _LAGS

    def played(self, samples: audio.Samples) -> None:
        """Everything that is sent to the loudspeaker, silence too. It is analysed only if the microphone stirs."""
        write_round(self._sound.reshape(-1), self._samples, samples)
        self._samples += len(samples)
        loud = float(samples @ samples) > _AUDIBLE * len(samples)
        for hop in range(self._hops, self._samples // _HOP):
            self._loud[hop % _RING] = loud
        self._hops = self._samples // _HOP
        self._last_sound = self._hops if loud else self._last_sound

    def pass_over(self) -> None:
        """The microphone's next frame held only the room, which speaks against a leak wherever we were playing."""
        self._frames += 1
        self._matched = False
        if self.sounding:
            hops = np.arange(self._hops - _LAGS, self._hops)
            offsets = (hops[self._loud[hops % _RING]] - _HOPS_IN_FRAME * self._frames) % _RING
            self._likeness[offsets] *= 1 - _SMOOTHING
            self._evidence[offsets] += _SMOOTHING * (1 - self._evidence[offsets])

    def is_echo(self, frame: Samples) -> bool:
        """Whether the microphone's next frame holds nothing but what we played."""
        self._frames += 1
        if not self.sounding:
            return False
        self._catch_up()
        (bands,), (pattern,) = _analyse(frame[None])
        hops = np.arange(self._hops - _LAGS, self._hops)
        offsets = (hops - _HOPS_IN_FRAME * self._frames) % _RING
        patterns = self._patterns[hops % _RING]
        alike, sounded = patterns @ pattern, np.asarray(patterns.any(axis=1))
        self._likeness[offsets[sounded]] += _SMOOTHING * (alike - self._likeness[offsets])[sounded]
        self._evidence[offsets[sounded]] += _SMOOTHING * (1 - self._evidence[offsets])[sounded]
        best = int((self._likeness[offsets] + 0.1 * alike).argmax())
        likeness, evidence = self._likeness[offsets[best]], self._evidence[offsets[best]]
        self.leaking = bool(likeness > _LEAKING * max(evidence, 0.3))
        source = self._ringing[hops[max(0, best - 1) : best + 3] % _RING].max(axis=0) + 1e-12
        # Until the leak's level is known, a likeness that goes on from the last frame has to do.
        enough = _STILL_ALIKE if self._matched and evidence < 0.5 else _ALIKE
        self._matched = bool(alike[best] > enough and _AUDIBLE < bands.sum() < _LOUDEST * source.sum())
        if sounded[best]:
            self._learn(bands, source, quickly=self._matched or (self.leaking and alike[best] > _STILL_ALIKE))
        if self._matched:
            return True
        expected = source * 10 ** ((self._leak_db + _MARGIN_DB) / 10)
        own = np.maximum(bands - expected, 0).sum()
        return self.leaking and bool(bands.sum() > _AUDIBLE and own < _OWN_SHARE * bands.sum())

    def _catch_up(self) -> None:
        first = max(self._analysed, self._hops - _LAGS - _RINGING_HOPS)
        if first == self._hops:
            return
        hops = np.arange(first, self._hops)
        windows = self._sound[(hops[:, None] + np.arange(1 - _HOPS_IN_FRAME, 1)) % _RING]
        bands, patterns = _analyse(windows.reshape(len(hops), _SPAN))
        self._patterns[hops % _RING] = patterns * (bands.sum(axis=1, keepdims=True) > _AUDIBLE)
        for at, power in zip((hops % _RING).tolist(), bands, strict=True):
            self._ringing[at] = np.maximum(power, _ROOM_DECAY * self._ringing[at - 1])
        self._analysed = self._hops

    def _learn(self, bands: Samples, source: Samples, quickly: bool) -> None:
        """Follow the upper part of the leak's range, in the bands that we played enough in to tell."""
        error = 10 * np.log10(bands / source + 1e-12) - self._leak_db
        step = np.where(error > 0, 0.5 * error if quickly else error.clip(max=_STEP_DB), error.clip(min=-_STEP_DB))
        self._leak_db = np.maximum(self._leak_db + step * (source > 1e-3 * source.max()), _NO_LEAK_DB)
