import numpy as np
import pytest
from aiortc import RTCRtpCodecParameters
from aiortc.jitterbuffer import JitterFrame

from tests.light_caller import FRAME, encoded
from tests.tts.listening import pitch
from voice_agent.asr import RATE
from voice_agent.transport.audio_in import Microphone

OPUS = RTCRtpCodecParameters("audio/opus", 48_000, 2)
HUM = encoded(0.3 * np.sin(2 * np.pi * 200 * np.arange(48_000) / 48_000))
PACKET = RATE // 50


def heard(packets, codec=OPUS, ticks=FRAME):
    """None stands for a lost packet."""
    pieces = []
    microphone = Microphone(pieces.append)
    for number, data in enumerate(packets):
        if data:
            microphone.decode(codec, JitterFrame(data, number * ticks))
    return np.concatenate(pieces)


@pytest.mark.parametrize("instead", [None, b"\xff\xff\xff"])
def test_a_lost_or_damaged_packet_is_filled_with_the_sound_before_it(instead):
    sound = heard([*HUM[:30], instead, *HUM[31:]])
    assert len(sound) == len(heard(HUM))
    hole = sound[30 * PACKET : 31 * PACKET]
    assert (pitch(hole, RATE), hole.std() > 0.1) == (200, True)


def test_a_long_loss_is_filled_only_in_part():
    assert len(heard([*HUM[:10], *[None] * 30, *HUM[40:]])) == len(heard(HUM)) - 20 * PACKET


def test_a_telephone_codec_keeps_its_pauses_too():
    pcmu = RTCRtpCodecParameters("audio/PCMU", 8000, 1)
    sound = heard([b"\x10" * 160] * 5 + [None] + [b"\x10" * 160] * 5, pcmu, 160)
    assert len(sound) == pytest.approx(11 * PACKET, abs=40)
    assert sound[PACKET : 2 * PACKET].mean() < -0.1


@pytest.mark.parametrize(("hertz", "level"), [(1000, 0.3), (6500, 0.3), (9000, 0)])
def test_sound_keeps_its_level_and_what_is_too_high_does_not_fold_back(hertz, level):
    sound = heard(encoded(0.3 * np.sin(2 * np.pi * hertz * np.arange(24_000) / 48_000)))[5 * PACKET :]
    assert sound.std() * 2**0.5 == pytest.approx(level, abs=0.03)
