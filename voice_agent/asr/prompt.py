"""The text that goes to a recognizer with the sound, and what is kept of the text that comes back."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from voice_agent.asr import guards
from voice_agent.language import HAN

# Biases Whisper toward simplified script and punctuation.
MANDARIN_HINT = "以下是普通话的句子。"
# Whisper mixes these with their full-width forms.
_AFTER_HAN = re.compile(f"(?<=[{HAN}])([,?!;:]) ?")


def hint(language: str, names: Sequence[str], before: str) -> str:
    """Text that Whisper takes to have come just before, and whose spellings it follows."""
    if language == "zh":
        return ("、".join(names) + "。" if names else "") + MANDARIN_HINT + before
    return (f" {', '.join(names)}." if names else "") + (f" {before}" if before else "")


def repeats(text: str, hint: str) -> bool:
    """Whether the text opens with a phrase of the hint."""
    return len(text.split()) > 2 and guards.bare(" ".join(text.split()[:3])) in guards.bare(hint)


def agree(one: str, other: str) -> bool:
    return SequenceMatcher(None, guards.bare(one), guards.bare(other)).ratio() > 0.6


def believed(text: str, log_probability: float, no_speech: float, looping: bool, voice: float) -> str:
    """What somebody really said, of a text in simplified script. The figures are those of `guards.credible`."""
    text = guards.without_inventions(text)
    text = guards.unlooped(text) if looping else text
    parroted = guards.bare(text) == guards.bare(MANDARIN_HINT)
    if parroted or not guards.credible(text, log_probability, no_speech, looping, voice):
        return ""
    return _AFTER_HAN.sub(lambda mark: chr(ord(mark[1]) + 0xFEE0), text)
