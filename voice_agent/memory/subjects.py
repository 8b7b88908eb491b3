"""What facts are about, and which words tie one remark to another. The word lists are in the locales' facts.toml."""

import re
from functools import lru_cache

from voice_agent.language import HAN
from voice_agent.memory.query import topic_weights
from voice_agent.nlu.words import has, pattern
from voice_agent.storage.terms import fold

SAFETY, CHANGE, PLAN = "safety", "change", "plan"
# These names are stored and exported, so they must not change between releases.
STANDING = frozenset(("name", "home", "work"))  # always in the prompt
CUED = ("partner", "family", "pet", "vehicle", "diet", "taste", "dates", PLAN)  # there when their cues are said
SUBJECTS = (*sorted(STANDING), *CUED)
# A person has one of each, so any later fact on the subject may overtake an earlier one.
SINGULAR = STANDING | {"partner", "vehicle", "diet"}


def cued_by(text: str) -> list[str]:
    folded = fold(text)
    return [each for each in CUED if has(folded, f"facts.{each}_cues")]


def names_and_numbers(text: str) -> str:
    """Only names in Latin letters show as such."""
    return " ".join(re.findall(rf"\d+|(?:(?<=[a-z,] )|(?<=[{HAN}])|(?<=[{HAN}] ))[A-Z][a-zA-Z]+", text))


@lru_cache(maxsize=1024)
def keywords(text: str) -> dict[str, float]:
    """The index's terms for what a remark is about, with their weights. Treat the result as read-only."""
    return topic_weights(pattern("facts.whenever").sub(" ", fold(text)))
