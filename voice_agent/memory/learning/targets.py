"""What a request to forget covers: the user's words, and the replies that repeat them. No I/O."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from voice_agent.language import HAN
from voice_agent.memory.learning.terms import particulars, places_of, terms
from voice_agent.nlu.dates import MONTHS, WEEKDAYS
from voice_agent.storage.items import Item
from voice_agent.storage.learning import TranscriptLine

_CHINESE_GLUE = re.compile("我们?|自己|的|在哪里?儿?|什么|[那这][个件些]|[是了]")
_COMMON = terms(" ".join((*WEEKDAYS, *MONTHS)))


@dataclass(frozen=True)
class Targets:
    said: tuple[TranscriptLine, ...] = ()  # by the user
    replies: tuple[TranscriptLine, ...] = ()
    notes: tuple[Item, ...] = ()

    @property
    def ids(self) -> list[str]:
        return [*(line.id for line in (*self.said, *self.replies)), *(note.id for note in self.notes)]


def about(topic: str, lines: Sequence[TranscriptLine], notes: Sequence[Item], names: Sequence[str] = ()) -> Targets:
    """All that holds every word of the topic, and the messages behind such a fact. `names` are the persona's."""
    mentions = _matcher(topic)
    found = tuple(note for note in notes if mentions(note.text))
    sources = {id for note in found if note.kind == "fact" for id in note.sources}
    said = {line.id for line in lines if line.role == "user" and (line.id in sources or mentions(line.text))}
    if not said and not found:
        return Targets()
    replies = tuple(_replies(lines, said, mentions, terms(" ".join(names)) | _COMMON))
    return Targets(tuple(line for line in lines if line.id in said), replies, found)


def _matcher(topic: str) -> Callable[[str], bool]:
    chinese = re.findall(f"[{HAN}]+", _CHINESE_GLUE.sub(" ", topic))
    words = terms(re.sub(f"[{HAN}]", " ", topic))
    # Looking for the letters first spares splitting years of messages into terms. A number may be spelt out,
    # and a stem may end in another letter than its word, as that of "salary" does.
    letters = [*chinese, *(word[:-1] or word for word in words if not word.isdigit())]

    def mentions(text: str) -> bool:
        folded = text.casefold()
        return bool(chinese or words) and all(each in folded for each in letters) and words <= terms(text)

    return mentions


def _replies(
    lines: Sequence[TranscriptLine], said: Collection[str], mentions: Callable[[str], bool], common: set[str]
) -> list[TranscriptLine]:
    """The answers to those messages, and later replies with the topic, one of their names or most of their words."""
    answers: set[int] = set()
    wordings: dict[frozenset[str], int] = {}  # each with the place where it was first said
    marks: dict[str, int] = {}
    answering = False
    for place, line in enumerate(lines):
        if line.role != "user":
            answers.update([place] * answering)
        elif answering := line.id in said:
            wordings.setdefault(frozenset(terms(line.text)), place)
            marks = {term: place for term in particulars(line.text) - common if len(term) > 2} | marks
    if not wordings:
        return []
    later = [place for place in range(min(wordings.values()), len(lines)) if lines[place].role != "user"]
    holding = places_of(frozenset().union(*wordings), ((place, lines[place].text) for place in later))
    having = {term: np.array(places, np.intp) for term, places in holding.items()}
    echoes = np.zeros(len(lines), bool)
    for term, since in marks.items():
        echoes[having[term][having[term] > since]] = True
    for wording, since in wordings.items():
        if len(wording) > 1:
            shared = np.bincount(np.concatenate([having[term] for term in wording]), minlength=len(lines))
            echoes[since:] |= shared[since:] >= math.ceil(2 * len(wording) / 3)
    return [lines[place] for place in later if place in answers or echoes[place] or mentions(lines[place].text)]
