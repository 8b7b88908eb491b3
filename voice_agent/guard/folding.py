"""Reducing text to what a listener would make of it. It goes a character at a time, so chunks do not matter."""

import unicodedata
from functools import lru_cache

from voice_agent.language import has_han

_MARKDOWN = "*`~\\"
# Combining marks, and format characters such as the zero-width space.
_UNSEEN = ("Mn", "Me", "Cf")


@lru_cache(maxsize=8192)
def fold_character(character: str) -> str:
    """Lower case, at half width, without accents. A dash or any space is " ", and what is not spoken is ""."""
    folded = ""
    for part in unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold()):
        category = unicodedata.category(part)
        if part.isspace() or category == "Pd":
            folded += " "
        elif part not in _MARKDOWN and category not in _UNSEEN:
            folded += "'" if part == "’" else part
    return folded


def fold(text: str) -> str:
    return "".join(map(fold_character, text))


def in_spaced_word(character: str) -> bool:
    """Whether it is a letter or digit of a script that puts spaces between words."""
    return character.isalnum() and not has_han(character) and not "\u3040" <= character <= "\u30ff"
