"""A change of volume keeps a clause's length and shape, however it arrives."""

import numpy as np
import pytest

from tts.amplifier import CEILING, Amplifier
from tts.audio import RATE


def tone(amplitude, seconds=0.3):
    return (amplitude * np.sin(2 * np.pi * 120 * np.arange(round(seconds * RATE)) / RATE)).astype(np.float32)


def amplified(samples, gain, piece):
    amplifier = Amplifier(gain)
    pieces = [amplifier.feed(samples[at : at + piece]) for at in range(0, len(samples), piece)]
    return np.concatenate([*pieces, amplifier.feed(samples[:0], last=True)])


@pytest.mark.parametrize("gain", [0.1, 1, 2.5])
def test_soft_sound_is_only_scaled(gain):
    assert np.allclose(amplified(tone(0.2)[:-7], gain, 1000), gain * tone(0.2)[:-7], atol=1e-6)


@pytest.mark.parametrize("piece", [97, 960, 10**6])
def test_a_peak_is_turned_down_and_not_cut_off(piece):
    samples = np.concatenate([tone(0.1), tone(0.95), tone(0.1)])
    out = amplified(samples, 2.5, piece)
    assert len(out) == len(samples)
    assert np.abs(out).max() <= CEILING + 1e-6
    assert np.allclose(out, amplified(samples, 2.5, 5000), atol=1e-6)
    loud = slice(round(0.35 * RATE), round(0.55 * RATE))
    assert np.allclose(out[loud], samples[loud] * CEILING / 0.95, atol=0.02)  # still a sine
    assert np.allclose(out[-RATE // 5 :], 2.5 * samples[-RATE // 5 :], atol=1e-6)
