"""Cutting a finished recording into pieces that fit Whisper's window."""

import numpy as np

from voice_agent.hearing import RATE, Samples
from voice_agent.hearing.vad import FRAME, VoiceDetector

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
