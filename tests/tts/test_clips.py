"""Decoding recordings, and making reference clips of them."""

import asyncio

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fakes.gpt_sovits import encoded
from tests.fakes.speech_server import FakeSpeechServer, tone
from tests.tts.listening import floats, loudness, pitch
from tts import VoiceError
from tts.audio import Audio, silence
from tts.clips import prepare_clip
from tts.decode import decode_audio


def recording(*seconds, level=0.3):
    """Silence and sound by turns."""
    parts = [floats(tone(length, 16_000, 310, 0.9)) * (index % 2) for index, length in enumerate(seconds)]
    return Audio(np.concatenate(parts) * np.float32(level / 0.9), 16_000).wav()


def refusal(source):
    with pytest.raises(VoiceError) as caught:
        prepare_clip(source)
    return caught.value.code


@pytest.mark.parametrize(
    ("container", "codec", "rate"),
    [
        ("wav", "pcm_u8", 8000),
        ("wav", "pcm_s24le", 96_000),
        ("wav", "pcm_f32le", 22_050),
        ("mp3", "libmp3lame", 44_100),
        ("ipod", "aac", 44_100),
        ("ogg", "libopus", 48_000),
        ("flac", "flac", 32_000),
        ("webm", "libopus", 48_000),
    ],
)
def test_takes_any_common_format_in_stereo(tmp_path, container, codec, rate):
    path = tmp_path / "录音 1.bin"
    path.write_bytes(encoded(np.repeat(tone(4, rate, 310, 0.05), 2), rate, container, codec, "stereo"))
    clip = prepare_clip(path)
    assert pitch(clip.samples(16_000), 16_000) == 310
    assert clip.audio.seconds == pytest.approx(4, abs=0.1)
    assert loudness(decode_audio(clip.wav, 48_000, 10)) == pytest.approx(-20, abs=0.5)
    assert (clip.cut, clip.notes) == (False, ())
    assert prepare_clip(path.read_bytes()).filename == clip.filename != prepare_clip(recording(0, 4)).filename


def test_cuts_a_long_recording_at_its_pauses():
    clip = prepare_clip(recording(2, 4, 0.5, 4, 0.5, 4, 2))
    assert clip.cut
    assert clip.audio.seconds == pytest.approx(8.8, abs=0.05)
    assert not clip.audio.samples[:4800].round(3).any()
    assert not clip.audio.samples[-4800:].round(3).any()


def test_shortens_long_pauses_before_it_drops_any_speech():
    clip = prepare_clip(recording(3, 3, 6, 3, 3))
    assert (clip.cut, round(clip.audio.seconds)) == (False, 7)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(st.floats(0.01, 12), min_size=2, max_size=8))
def test_a_clip_is_always_one_that_the_server_accepts(seconds):
    try:
        assert 3.1 < prepare_clip(recording(*seconds)).audio.seconds < 9.95
    except VoiceError as error:
        assert error.code in ("clip_too_short", "clip_silent")
        assert sum(seconds[1::2]) < 3.1


def test_explains_a_bad_recording(tmp_path):
    hiss = np.random.default_rng(0).normal(0, 0.0005, 80_000).astype(np.float32)
    knock = np.concatenate([silence(2), floats(tone(0.03, 48_000)), silence(2)])
    turned_down = np.clip(floats(tone(5, 16_000, 310, 0.9)), -0.3, 0.3)
    assert refusal(recording(5)) == refusal(Audio(hiss, 16_000).wav()) == "clip_silent"
    assert refusal(Audio(knock, 48_000).wav()) == "clip_silent"
    assert refusal(recording(0, 2.5)) == refusal(recording(3, 1, 3)) == refusal(recording(0, 0.001)) == "clip_too_short"
    assert refusal(recording(0, 5, level=3)) == refusal(Audio(turned_down, 16_000).wav()) == "clip_clipped"
    assert refusal(b"") == refusal(recording(0)) == "audio_empty"
    assert refusal(b"words " * 99) == refusal(tmp_path) == refusal(tmp_path / "absent.wav") == "audio_unreadable"
    assert refusal(recording(0, 181)) == "audio_too_long"
    assert refusal(bytes(50_000_001)) == "too_large"


def test_very_quiet_speech_is_turned_up_with_a_note():
    clip = prepare_clip(recording(1, 4, 1, level=0.002))
    assert loudness(clip.audio.samples) == pytest.approx(-20, abs=0.5)
    assert "very quiet" in clip.notes[0]


def test_a_recording_that_was_cut_off_is_good_up_to_there():
    flac = encoded(tone(8, 16_000), 16_000, "flac", "flac")
    assert 2 < len(decode_audio(flac[: len(flac) * 3 // 4], 16_000, 10)) / 16_000 < 7


async def test_a_playlist_is_not_followed(tmp_path):
    (tmp_path / "real.wav").write_bytes(recording(0, 5))
    async with FakeSpeechServer() as fake:
        playlists = {
            "list.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n{fake.url}/a.aac\n#EXT-X-ENDLIST\n",
            "list.ffconcat": "ffconcat version 1.0\nfile real.wav\n",
        }
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
            assert await asyncio.to_thread(refusal, tmp_path / name) == "audio_unreadable"
    assert fake.requests == []
