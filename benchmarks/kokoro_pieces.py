"""How far Kokoro's sound in pieces, with borrowed statistics, is from the same sentence made whole.

    uv run python -m benchmarks.kokoro_pieces [VOICE ...]

The spectrum is compared in 39 bands, down to 50 dB below its peak. For scale, the whole sentence is also compared with
itself 5 ms later.
"""

import sys
from unittest.mock import patch

import numpy as np

from benchmarks.voices import REPLIES
from tests.kokoro import kokoro, style
from tts.kokoro import model
from tts.kokoro.engine import LANGUAGES
from tts.kokoro.phonemes import phonemes
from tts.runtime import Inference

VOICES = ("af_heart", "am_michael", "zf_xiaoxiao", "em_alex")
HOP = 300


def made(sentence, voice):
    return np.concatenate(
        [each.samples for each in kokoro().synthesize(sentence, style(voice), 1, Inference("Kokoro"))]
    )


def spectrum(samples):
    windows = np.lib.stride_tricks.sliding_window_view(samples / samples.std(), 1024)[::HOP] * np.hanning(1024)
    bands = np.add.reduceat(abs(np.fft.rfft(windows)) ** 2, np.geomspace(8, 500, 39).astype(int), axis=1)
    return 10 * np.log10(bands + bands.max() / 1e5)


def distance(one, other):
    return abs(spectrum(one) - spectrum(other)).mean()


def main():
    for voice in sys.argv[1:] or VOICES:
        language = LANGUAGES[voice[0]]
        for reply in (REPLIES[language][1], REPLIES[language][8], REPLIES[language][4]):
            [sentence] = kokoro().sentences(phonemes(reply, language))
            if len(sentence) < min(model._SPECIMENS):
                continue
            pieced = made(sentence, voice)
            with patch.object(model, "_SPECIMENS", {}):
                whole = made(sentence, voice)
            stretches = (whole[start : start + len(pieced)] for start in range(0, len(whole) - len(pieced), HOP))
            same = min(stretches, key=lambda each: distance(pieced, each))
            print(
                f"{voice:12} {len(sentence):3} symbols: spectrum {distance(pieced, same):.1f} dB "
                f"(shifted: {distance(same[:-120], same[120:]):.1f}), "
                f"level {20 * np.log10(pieced.std() / same.std()):+.1f} dB, "
                f"{1 - (same**2).sum() / (whole**2).sum():.3%} of the energy cut off",
                flush=True,
            )


if __name__ == "__main__":
    main()
