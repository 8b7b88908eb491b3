"""Finding the English words in text of another script."""

import re

_LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
# Digits stay with the sentence's language: the 15 of "iPhone 15" is said in Mandarin.
_LATIN = re.compile(rf"([{_LETTER}]+(?:(?:[ '’&.-]|[,!?.] )[{_LETTER}]+)*)")


def latin_runs(text: str) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is a run of words in Latin letters."""
    return [(piece, bool(index % 2)) for index, piece in enumerate(_LATIN.split(text)) if piece]
