"""A reply that is drafted on the words as they stood when the voice began to fade."""

import asyncio

import pytest

from tests.dialogue.test_turns import run
from tests.speech import spoken
from tests.support import until
from voice_agent.asr import RATE
from voice_agent.asr.input import AudioInput
from voice_agent.asr.vad import FRAME, Silero, VoiceDetector
from voice_agent.asr.whisper import Transcript
from voice_agent.call.actions import Abandon, Transcribe
from voice_agent.call.turns import TurnMachine


def speaking(seconds, quick=True):
    machine = TurnMachine()
    machine.configure(patience=1, captions=True, quick=quick)
    run(machine, seconds, 0.99)
    return machine


@pytest.mark.parametrize(("more", "kept"), [(0.06, True), (0.3, False)])
def test_a_preview_gives_a_head_start_only_if_the_pause_follows_at_once(more, kept):
    machine = speaking(1)
    (preview,) = machine.fading()
    *dropped, asked = run(machine, more, 0.99) + run(machine, 0.1, 0)
    assert (dropped, asked.head_start) == (([], preview.span) if kept else ([Abandon(preview.span)], None))


def test_a_later_fade_takes_the_place_of_an_earlier_one():
    machine = speaking(1)
    (first,) = machine.fading()
    run(machine, 0.1, 0.99)
    dropped, second = machine.fading()
    assert dropped == Abandon(first.span) and isinstance(second, Transcribe) and second.span.end == machine.now


def test_a_word_or_two_and_a_slow_recognizer_get_no_head_start():
    assert speaking(0.4).fading() == speaking(1, quick=False).fading() == []


def test_a_real_voice_begins_to_fade_shortly_before_its_pause():
    audio_input, sound = AudioInput(VoiceDetector(Silero())), spoken("I would like to go home now.", RATE)
    frames = [
        (audio_input.hear(sound[at : at + FRAME]), audio_input.began_to_fade) for at in range(0, len(sound), FRAME)
    ]
    last_voice = max(index for index, (found, _) in enumerate(frames) if found and found[0] >= 0.35)
    assert 0 <= last_voice + 1 - max(index for index, (_, fades) in enumerate(frames) if fades) <= 8


@pytest.mark.parametrize(("whole", "requests"), [("I had a dog.", 1), ("I had a doctor.", 2)])
async def test_the_model_is_asked_on_the_preview_and_only_checked_words_are_kept(phone, llm, whole, requests):
    answers = asyncio.Queue()

    async def transcribe(samples, language, *_):
        return Transcript(await answers.get(), language, finality=2)

    llm.replies = ["One.", "Two."]
    phone.recognizer.transcribe, phone.recognizer.has_time = transcribe, True
    machine = phone.call._machine
    machine.configure(patience=1, captions=True, quick=True)
    phone.recognizer.quick = True
    await phone.run(1, loud=True)
    phone.call._do(machine.fading())
    await phone.run(0.1)
    answers.put_nowait("I had a dog.")
    await phone.synthesized(1)
    await phone.run(1)
    assert not phone.levels
    answers.put_nowait(whole)
    await until(answers.empty)
    await phone.synthesized(requests)
    await phone.run_until("idle")
    assert await phone.history() == [("user", whole), ("assistant", ["One.", "Two."][requests - 1])]
