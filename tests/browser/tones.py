"""A language of tones, in which each phrase that the tests use has a pitch of its own.

A tone is heard as the same words on every run, and costs next to nothing to make or to read. Run as a program,
this is `voice-agent` with tones in place of Piper, Silero and Whisper.
"""

from datetime import timedelta

import numpy as np

PHRASES = (
    "My secret.",
    "Good morning.",
    "Good evening.",
    "I sat by the window.",
    "Hear my voice.",
    "Wren, do you like the rain?",
    "Can you see the harbor from there?",
    "The rain stopped before noon, so we took the long way home.",
    "The tide was out",
    "The boats are all home",
)
PITCHES = {phrase: 500 + 100 * place for place, phrase in enumerate(PHRASES)}
OTHER_PITCH = 300  # of any other words that a persona says
WORD_SECONDS = 0.2
# As the page's mouth shows it, a persona is then well over half open.
LEVEL = 0.4
_QUIET = 0.02
# Pitch is read in blocks of 40 ms, so within 25 Hz. A phrase has to fill this many of them.
_BLOCKS_A_SECOND, _LEAST_BLOCKS = 25, 3


def tone(text, rate, seconds=None):
    pitch = next((pitch for phrase, pitch in PITCHES.items() if phrase in text), OTHER_PITCH)
    seconds = seconds or max(0.6, WORD_SECONDS * len(text.split()))
    return (LEVEL * np.sin(2 * np.pi * pitch * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def pitches_in(sound, rate):
    """One for each block that is not silent, in order."""
    size = rate // _BLOCKS_A_SECOND
    blocks = sound[: len(sound) // size * size].reshape(-1, size)
    loud = blocks[blocks.std(axis=1) > _QUIET]
    return [int(peak) * _BLOCKS_A_SECOND for peak in np.abs(np.fft.rfft(loud)).argmax(axis=1)]


def phrases_in(sound, rate):
    pitches = pitches_in(sound, rate)
    return [phrase for phrase, pitch in PITCHES.items() if pitches.count(pitch) >= _LEAST_BLOCKS]


def main():
    from tests.fakes.engines import LoudnessDetector
    from tts import audio
    from tts.piper_engine import PiperEngine
    from voice_agent import asr, cli
    from voice_agent.asr import recognizer
    from voice_agent.asr.whisper import Transcript
    from voice_agent.call import proactive, timing
    from voice_agent.memory.learning import idle, learner

    class Detector(LoudnessDetector):
        def feed(self, samples, whispers=True):
            return super().feed(np.abs(samples))

    class Whisper:
        device = "cpu"

        def transcribe(self, samples, *_):
            return Transcript(" ".join(phrases_in(samples, asr.RATE)), "en", finality=3)

    async def stream(engine, voice, text, speed, whole=None, **_):
        yield audio.Audio(tone(await whole() if whole else text, audio.RATE), audio.RATE)

    PiperEngine.stream = stream
    recognizer.Silero, recognizer.VoiceDetector, recognizer.Whisper = object, lambda _: Detector(), lambda _: Whisper()
    # Nothing may depend on the machine's speed. A late greeting would be dropped, a summary made meanwhile would take
    # the reply that a test has set, and small talk would come unasked.
    timing.GREETING_DEADLINE_S, idle.IDLE_S, proactive.IDLE = 60, 86_400, timedelta(days=1)
    learner.PATIENCE_S = 86_400
    cli.main()


if __name__ == "__main__":
    main()
