"""Echo, quiet speech, a telephone line and a bad network, through the real Silero and Whisper."""

import random
from fractions import Fraction
from functools import cache
from unittest.mock import Mock

import av
import numpy as np
import pytest
import soxr
from aiortc import RTCRtpCodecParameters
from aiortc.codecs.opus import OpusEncoder
from aiortc.rtp import RtpPacket

from tests.speech import spoken, whisper
from voice_agent.asr import RATE
from voice_agent.asr.guards import bare
from voice_agent.asr.input import AudioInput
from voice_agent.asr.vad import Silero, VoiceDetector
from voice_agent.call.actions import Abandon, Draft, Order, Transcribe
from voice_agent.call.turns import TurnMachine
from voice_agent.transport.audio_in import REORDER_DEPTH, Microphone, ReorderBuffer

SENTENCE = "The weather is lovely this morning."
STORY = "The keeper climbed the stairs at dusk, and counted every step as he went."
silero = cache(Silero)


def in_a_room(speech, before=0.5, after=0.5):
    sound = np.pad(speech, (round(before * RATE), round(after * RATE)))
    return (sound + np.random.default_rng(0).normal(0, 3e-4, len(sound))).astype(np.float32)


def hear(sound, playing=None):
    """The last draft, and when a reply that was `playing` was first held. Until then, `playing` has an echo."""
    audio_input, machine, pending, held = AudioInput(VoiceDetector(silero())), TurnMachine(), {}, None
    if playing:
        machine.reply_begun()
    for at in range(0, len(sound) - 320, 320):
        piece = sound[at : at + 320]
        if playing:
            reply, echo = playing
            audio_input.echo.played(np.pad(reply, (0, 3 * len(sound)))[3 * at : 3 * at + 960] * (held is None))
            piece = piece + echo[at : at + 320] * (held is None or at / RATE < held + 0.3)
        for action in (action for probability in audio_input.hear(piece) for action in machine.frame(probability)):
            if action is Order.HOLD:
                held = at / RATE
            elif isinstance(action, Transcribe):
                pending[action.span] = action.voice
            elif isinstance(action, Abandon):
                del pending[action.span]
    actions = []
    for span, voice in pending.items():
        text = (
            whisper().transcribe(audio_input.buffer.between(span.start, span.end), "en", voice=voice, hasty=True).text
        )
        actions += machine.transcribed(span, text)
    return next((bare(action.text) for action in actions if isinstance(action, Draft)), None), held


def story(ringing):
    """Another voice than the user's, and its echo at -15 dB, 250 ms late."""
    reply = soxr.resample(spoken(STORY, RATE), RATE, 2.2 * RATE).astype(np.float32)
    response = np.random.default_rng(0).normal(0, ringing, 5000) * np.exp(-np.arange(5000) / 900)
    response[0] = 1
    echo = np.convolve(np.tanh(4 * soxr.resample(reply, 3 * RATE, RATE)), response)
    return reply, np.pad(echo * reply.std() / echo.std() * 10 ** (-15 / 20), (RATE // 4, 5 * RATE)).astype(np.float32)


@pytest.mark.parametrize("ringing", [0, 0.03])
def test_its_own_echo_does_not_hold_a_reply(ringing):
    reply, echo = story(ringing)
    silence = in_a_room(np.zeros(3 * RATE))
    assert hear(silence, (reply, echo)) == (None, None)
    assert hear(silence[:RATE], (0 * reply, echo))[1] is not None


def test_an_interruption_over_the_echo_is_heard_at_once_and_whole():
    words, held = hear(in_a_room(spoken(SENTENCE, RATE), before=1.5), story(0.03))
    assert words == bare(SENTENCE)
    assert 1.5 < held < 1.8


@pytest.mark.parametrize("text", ["No.", SENTENCE])
def test_quiet_speech_is_a_turn(text):
    speech = spoken(text, RATE, pace=1.6 if text == "No." else 1) * 10 ** (-25 / 20)
    assert hear(in_a_room(speech))[0] == bare(text)


@pytest.mark.parametrize(
    ("word", "written"),
    [("Five.", ("five", "5")), ("Two.", ("two", "2")), ("Tomorrow.", ("tomorrow",)), ("Bye.", ("bye",))],
)
def test_one_word_is_a_turn(word, written):
    assert hear(in_a_room(spoken(word, RATE)))[0] in written


def test_speech_in_telephone_bandwidth_is_a_turn():
    spectrum = np.fft.rfft(speech := spoken(SENTENCE, RATE))
    hertz = np.fft.rfftfreq(len(speech), 1 / RATE)
    assert hear(in_a_room(np.fft.irfft(spectrum * ((hertz > 300) & (hertz < 3400)))))[0] == bare(SENTENCE)


def whispered(speech):
    """Each 32 ms keeps the outline of its spectrum, which noise then fills."""
    rng, out, window = np.random.default_rng(0), np.zeros(len(speech)), np.hanning(512)
    for at in range(0, len(speech) - 512, 128):
        outline = np.fft.irfft(np.log(np.abs(np.fft.rfft(speech[at : at + 512] * window)) + 1e-6))
        outline[30:-29] = 0
        spectrum = np.exp(np.fft.rfft(outline).real + 2j * np.pi * rng.random(257)) * np.minimum(np.arange(257) / 40, 1)
        out[at : at + 512] += np.fft.irfft(spectrum) * window
    return out


def test_a_whisper_is_a_turn():
    assert hear(in_a_room(whispered(spoken(SENTENCE, RATE)), after=1))[0] == bare(SENTENCE)


@pytest.mark.parametrize(("before", "wanted", "heard"), [(0.0, True, True), (0.99, True, False), (0.0, False, False)])
def test_doubtful_sound_is_no_whisper_just_after_a_voice_or_over_a_reply(before, wanted, heard):
    beliefs = iter([before] * 5 + [0.3] * 15 + [0.0] * 15)
    model = Mock(step=lambda *_: (next(beliefs), {}))
    found = VoiceDetector(model).feed(np.full(35 * 512, 0.1, np.float32), wanted)
    assert (found[19] >= 0.5, found[-1]) == (heard, 0)


async def test_words_come_through_loss_reordering_and_jitter_and_the_delay_recovers():
    rng, encoder, buffer = random.Random(1), OpusEncoder(), ReorderBuffer()
    pcm = (soxr.resample(in_a_room(spoken(SENTENCE, RATE), after=1.2), RATE, 48_000) * 32767).astype(np.int16)
    arrivals, count = [], len(pcm) // 960
    for number in range(count):
        frame = av.AudioFrame.from_ndarray(pcm[None, number * 960 : (number + 1) * 960], format="s16", layout="mono")
        frame.sample_rate, frame.pts, frame.time_base = 48_000, number * 960, Fraction(1, 48_000)
        (payload,), _ = encoder.encode(frame)
        stormy = number < count - 20
        if not stormy or rng.random() > 0.05:
            packet = RtpPacket(sequence_number=number, timestamp=number * 960, payload=payload)
            arrivals.append((20 * number + stormy * rng.uniform(0, 60), packet))
    heard, delays = [], []
    microphone, opus = Microphone(heard.append), RTCRtpCodecParameters("audio/opus", 48_000, 2)
    for time, packet in sorted(arrivals, key=lambda arrival: arrival[0]):
        for frame in buffer.add(packet)[1]:
            delays.append(time - frame.timestamp / 48)
            microphone.decode(opus, frame)
    assert len(delays) < count
    assert max(delays) <= 20 * (REORDER_DEPTH + 2) + 60
    assert delays[-10:] == [0] * 10

    assert hear(np.concatenate(heard))[0] == bare(SENTENCE)
