"""Parsing and shaping a stream of audio, and preparing its text."""

import struct
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fakes.gpt_sovits import encoded
from tests.fakes.speech_server import tone, wav_header
from tests.tts.listening import floats, loudness
from tts.audio import RATE, Audio, silence
from tts.clause import phrases
from tts.money import spell_money
from tts.shaping import Shaper
from tts.wavstream import OggFiles, WavStream

quick = settings(derandomize=True, deadline=None, max_examples=40, database=None)
UPSTREAM_HEADER = bytes.fromhex(
    "524946462400000057415645666d74201000000001000100007d000000fa0000020010006461746100000000"
)


def cut(data, places):
    return [data[a:b] for a, b in pairwise([0, *sorted(places), len(data)])]


def shape(pieces, rate, pause=0.0):
    shaper = Shaper()
    return np.concatenate([*(shaper.feed(Audio(piece, rate)) for piece in pieces), shaper.finish(pause)])


def test_the_fakes_header_is_upstreams():
    assert wav_header(32_000) == UPSTREAM_HEADER


@quick
@given(st.lists(st.integers(0, 120), max_size=30))
def test_a_wav_stream_survives_any_split(places):
    samples, parser = tone(0.01, 32_000), WavStream()
    pieces = [audio for data in cut(UPSTREAM_HEADER + samples.tobytes(), places) if (audio := parser.feed(data))]
    assert {audio.rate for audio in pieces} == {32_000}
    assert np.array_equal(np.concatenate([audio.samples for audio in pieces]), floats(samples))


@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_f32le"])
def test_a_whole_wav_may_have_other_chunks_and_formats(codec):
    samples = tone(0.01, 24_000)
    data = encoded(np.repeat(samples, 2), 24_000, "wav", codec, "stereo") + b"LIST" + struct.pack("<I", 8) + b"trailing"
    assert WavStream(sized=True).feed(data).samples == pytest.approx(floats(samples), abs=1e-4)


@pytest.mark.parametrize("data", [b"RIFFxxxxAVI LIST", wav_header(0), wav_header(32_000, bits=8)])
def test_a_senseless_header_is_refused(data):
    with pytest.raises(ValueError):
        WavStream().feed(data)


@quick
@given(st.lists(st.integers(0, 3000), max_size=20))
def test_ogg_files_come_apart_where_they_were_joined(places):
    files, parser = [encoded(tone(0.1, 48_000, hertz), 48_000, "ogg", "libopus") for hertz in (200, 300)], OggFiles()
    assert [file for data in cut(b"".join(files), places) for file in parser.feed(data)] == files


@quick
@given(
    st.sampled_from([22_050, 24_000, 32_000, 48_000]),
    st.floats(0.02, 1.0),
    st.lists(st.integers(0, 100_000), max_size=30),
)
def test_shaping_trims_levels_and_never_clicks(rate, level, places):
    # It starts and stops at a peak, which would click unfaded.
    speech = floats(tone(1.5, rate, 200, level, start=rate // 800))
    samples = shape(cut(np.concatenate([silence(0.4, rate), speech]), places), rate, pause=0.1)
    assert len(samples) / RATE == pytest.approx(1.62, abs=0.015)
    assert loudness(samples[RATE // 2 :]) == pytest.approx(-20, abs=1.5)
    assert abs(samples).max() < 1
    # Only the source's own abrupt start may be steeper than the tone.
    assert abs(np.diff(samples[RATE // 10 :])).max() < 0.02
    assert abs(samples[0]) < 1e-3


@pytest.mark.parametrize("size", [100, 1_000_000])
def test_a_long_inner_silence_is_shortened(size):
    word = floats(tone(0.5, RATE))
    source = np.concatenate([word, silence(3), word, silence(3)])
    assert len(shape(cut(source, range(size, len(source), size)), RATE)) / RATE == pytest.approx(1.54, abs=0.02)


def test_sound_is_passed_on_as_soon_as_it_arrives():
    assert len(Shaper().feed(Audio(floats(tone(0.2, 32_000)), 32_000))) / RATE > 0.15


@pytest.mark.parametrize(
    ("text", "language", "said"),
    [
        ("It is $3.50.", "en", "It is 3 dollars and 50 cents."),
        ("$1, $1.01 or $.5", "en", "1 dollar, 1 dollar and 1 cent or 50 cents"),
        ("£2.05 or €1,200.00", "en", "2 pounds and 5 pence or 1,200 euros"),
        ("US$1.5 million, $20k, $5 more", "en", "1.5 million dollars, 20 thousand dollars, 5 dollars more"),
        ("$0.125 and ¥500", "en", "0.125 dollars and 500 yen"),
        ("The $ sign", "en", "The $ sign"),
        ("$3.5万和￥1,200.00元", "zh", "3.5万美元和1200元"),
    ],
)
def test_money_is_said_as_people_say_it(text, language, said):
    assert spell_money(text, language) == said


def test_phrases_do_not_break_names_or_numbers():
    assert phrases("Well, Dr. Li paid 1,000.50 for it, and then he left.", 1.0) == [
        "Well, Dr. Li paid 1,000.50 for it,",
        "and then he left.",
    ]
