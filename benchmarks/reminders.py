"""Requests for reminders, spoken by Piper voices and transcribed by Whisper: how many get the time that was meant.

    python benchmarks/reminders.py [VOICE...]

What is meant is what the rules make of the written request, which the tests check.
"""

import sys
from datetime import UTC, datetime

import numpy as np
import soxr
from piper import PiperVoice, SynthesisConfig

from voice_agent.asr import RATE
from voice_agent.asr.whisper import Whisper
from voice_agent.features.reminders.reading import command_in
from voice_agent.model_store import ModelStore
from voice_agent.nlu.tidying import tidy
from voice_agent.nlu.when import Unclear, resolve
from voice_agent.settings import Settings

VOICES = ("en_US-john-medium", "en_US-kristin-medium")
NOW = datetime(2026, 3, 4, 14, tzinfo=UTC)
REQUESTS = (
    "Remind me in ten minutes to stretch.",
    "Remind me to take the bread out in half an hour.",
    "In an hour and a half, remind me to call my sister.",
    "Remind me at eight PM to take my pills.",
    "Remind me at eight thirty to lock the door.",
    "Remind me at quarter past six to leave.",
    "Remind me at ten to eight to start dinner.",
    "Remind me at seven oh five to catch the bus.",
    "Remind me tomorrow morning to buy milk.",
    "Remind me on Friday at noon to pay the rent.",
    "Can you remind me on March twentieth at four PM about the dentist?",
    "Remind me in two minutes to stir the soup.",
    "Remind me at two to check the post.",
    "Remind me every day at nine AM to water the plants.",
    "Remind me to drink water every forty-five minutes.",
    "Wake me at seven.",
    "Wake me up at six forty-five tomorrow.",
    "Set an alarm for seven thirty AM.",
    "Set a timer for ninety seconds.",
    "Set a timer for four minutes.",
    "Set a twenty-five minute timer.",
    "Start a timer for two and a half minutes.",
    "Set a timer for ten minutes, no wait, fifteen.",
    "Um, remind me at five, sorry, at six to call the vet.",
    "Remind me every day at eight AM and eight PM to take my pills.",
    "Remind me on the first of every month at nine to pay the rent.",
    "Remind me every other Tuesday at seven PM to take the bins out.",
    "Add five minutes to the timer.",
    "Pause the timer.",
    "Move my alarm to half past seven.",
    "Don't wake me tomorrow.",
    "What have I got on tomorrow?",
    "How long is left on the timer?",
    "What reminders do I have?",
    "Cancel the timer.",
    "Cancel all my reminders.",
    "Snooze for ten minutes.",
    "That reminds me of my grandmother.",
    "Remind me what your name is.",
    "My alarm didn't wake me at seven.",
)


def meaning(text: str) -> object:
    if (command := command_in(tidy(text))) is None:
        return None
    if command.unsure:
        return "asked"
    try:
        dues = [resolve(item.when, NOW, item.kind == "alarm") for item in command.items]
        return command.action, dues, command.when.but("number"), command.target.whens
    except Unclear as unclear:
        return command.action, unclear.trouble


def main() -> None:
    store = ModelStore(Settings().models_dir)
    whisper, right, voices = Whisper(store.whisper("whisper-base")), 0, sys.argv[1:] or VOICES
    for name in voices:
        voice = PiperVoice.load(store.fetch(name))
        for request in REQUESTS:
            chunks = list(voice.synthesize(request, SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.5)))
            samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
            heard = whisper.transcribe(soxr.resample(samples, chunks[0].sample_rate, RATE), "en").text
            if meaning(heard) == meaning(request):
                right += 1
            else:
                print(f"{name}: {request!r} was heard as {heard!r}: {meaning(heard)}", flush=True)
    print(f"{right} of {len(voices) * len(REQUESTS)} were understood as meant.")


if __name__ == "__main__":
    main()
