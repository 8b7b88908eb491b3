"""Taking a skill's word lists out of a short request, to see what is left."""

import math

from voice_agent.language import has_han
from voice_agent.nlu.times import times_in
from voice_agent.nlu.words import tokens, without


def stray_words(text: str, *keys: str) -> int:
    """Words that are neither in these lists nor among those that any request may hold. Two characters are one word."""
    left = tokens(without(text, *keys, "vocabulary.small", "speech.openings", "speech.closings"))
    return math.ceil(sum(0.5 if has_han(word[0]) else 1 for word in left))


def without_times(text: str) -> str:
    for phrase in reversed(times_in(text)):
        text = f"{text[: phrase.start]} {text[phrase.end :]}"
    return text
