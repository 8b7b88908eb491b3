"""Which of a list of names a text holds, by spelling or, where the recognizer misheard, by sound."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from voice_agent.nlu.sounds import Likeness, likeness
from voice_agent.nlu.words import tokens

K = TypeVar("K", bound=Hashable)
_LONG = 6  # letters; a shorter name shares its consonants with too many words


@dataclass(frozen=True)
class Named(Generic[K]):
    key: K
    start: int
    end: int
    sure: bool  # False where it is only near in sound, as "rent" is to "Wren": ask before acting on that


def names_in(text: str, options: Mapping[K, Iterable[str]], by_sound: bool = True) -> list[Named[K]]:
    """In the order said. `options` has the spellings of each, and two that fit the same words equally are both given.

    Sound costs about a millisecond for each spelling and ten words, so pass only the words where a name should be.
    """
    words = tokens(text)
    said = [word[0].casefold().replace("’", "'") for word in words]
    found: list[tuple[int, Named[K]]] = []
    for key, spellings in options.items():
        for spelling in spellings:
            wanted = [word[0].casefold().replace("’", "'") for word in tokens(spelling)]
            # A recognizer may break a name in two, or run two words together.
            for width in range(max(1, len(wanted) - 1), len(wanted) + 2) if wanted else ():
                for first in range(len(words) - width + 1):
                    start, end = words[first].start(), words[first + width - 1].end()
                    fit = _fit(wanted, said[first : first + width], by_sound)
                    if fit:
                        found.append((fit, Named(key, start, end, fit > Likeness.LOOSE)))
    kept: list[tuple[int, Named[K]]] = []
    for fit, name in sorted(found, key=lambda each: (-each[0], each[1].start - each[1].end)):
        rivals = [(other_fit, other) for other_fit, other in kept if other.start < name.end and name.start < other.end]
        if all((f, o.start, o.end) == (fit, name.start, name.end) and o.key != name.key for f, o in rivals):
            kept.append((fit, name))
    return sorted((name for _, name in kept), key=lambda name: name.start)


def _fit(wanted: list[str], heard: list[str], by_sound: bool) -> int:
    """The spelling itself, or its plural or possessive, is above any likeness of sound."""
    name, words = "".join(wanted), "".join(heard)
    if words == name or (len(heard) == len(wanted) and words in (f"{name}s", f"{name}es", f"{name}'s")):
        return Likeness.SAME + 1
    if not by_sound or abs(len(name) - len(words)) > (3 if name.isascii() == words.isascii() else 12):
        return Likeness.NONE
    sound = likeness(*((" " if "".join(each).isascii() else "").join(each) for each in (wanted, heard)))
    if sound or not name.isascii() or len(name) < _LONG:
        return sound
    # An unfamiliar name is often written with the right consonants and other vowels.
    consonants = [re.sub(r"(.)\1", r"\1", re.sub("(?<=[aeiou])r|[aeiouy]", "", each)) for each in (name, words)]
    return Likeness.LOOSE if consonants[0] == consonants[1] else Likeness.NONE
