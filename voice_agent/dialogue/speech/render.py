"""Speaking a whole text outside a call, through the same filter, clauses and stream."""

import numpy as np

from tts.audio import RATE, Audio, Samples
from tts.speaker import Clause, Speaker
from voice_agent.dialogue.speech.clauses import ClauseCutter
from voice_agent.dialogue.speech.text import SpeechText
from voice_agent.errors import VoiceAgentError


async def recite(speaker: Speaker, text: str, language: str) -> Audio:
    speech = SpeechText()
    speech.feed(text)
    speech.finish()
    cutter = ClauseCutter(speech, language)
    sound: list[Samples] = []
    while clause := cutter.next(speaker.pacing):
        sound += [samples async for samples in speaker.speak(Clause(clause.text, clause.language, first=not sound))]
    if not sound:
        raise VoiceAgentError("There is nothing to say in that text.", "invalid")
    return Audio(np.concatenate(sound), RATE)
