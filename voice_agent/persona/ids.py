"""Making an id, which is also a folder's name and part of a URL, from a name that may be any text."""

import itertools
import re
import unicodedata
from collections.abc import Container

_MAX_CHARACTERS = 40
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")


def fold(name: str) -> str:
    """The form in which names are compared."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def slug(name: str) -> str:
    words = "-".join(re.findall(r"\w+", fold(name)))[:_MAX_CHARACTERS].strip("-") or "persona"
    return f"{words}-persona" if _WINDOWS_DEVICE.fullmatch(words) else words


def free_id(name: str, taken: Container[str]) -> str:
    base = slug(name)
    candidates = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
    return next(each for each in candidates if each not in taken)
