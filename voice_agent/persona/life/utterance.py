"""What the user said, cut into plain clauses for the rules to match."""

import re
import unicodedata

from voice_agent.language import HAN, close_up

MAX_CHARACTERS = 4000  # the rules read no further

# Whisper often marks a pause in Chinese with only a space.
_BREAK = re.compile(rf"[.,!?;:。、~*()\[\]\n—–]+|\s-+\s|(?<=[{HAN}]) +(?=[{HAN}])")
_NOT_WORDS = re.compile(r"[^\w']+|(?<!\w)'|'(?!\w)")
_ASKING = re.compile(r"(.)[不没]\1|\bwhy (?:not|don't|can't)\b|不好意思|不错|不如|不过|特别|\bno problem\b")
_NEGATION = re.compile(r"\b(?:not|never|no longer|cannot|dont|nobody|hardly|stop)\b|n't\b|[不没别勿甭]")


def clauses_of(text: str) -> list[str]:
    """In lower case, without punctuation."""
    text = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).casefold().replace("’", "'")
    plain = (close_up(_NOT_WORDS.sub(" ", part).strip()) for part in _BREAK.split(text))
    return [clause for clause in plain if clause]


def negates(before: str) -> bool:
    """Whether the start of a clause denies what follows it. "能不能" and "why not" do not."""
    return bool(_NEGATION.search(_ASKING.sub(" ", before[-40:])))
