"""What a request to forget covers: the user's words, and the replies to them. No I/O."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from voice_agent.language import HAN
from voice_agent.memory.learning.terms import terms
from voice_agent.storage.items import Item
from voice_agent.storage.learning import TranscriptLine

_CHINESE_GLUE = re.compile("我们?|自己|的|在哪里?儿?|什么|[那这][个件些]|[是了]")


@dataclass(frozen=True)
class Targets:
    said: tuple[TranscriptLine, ...] = ()  # by the user
    replies: tuple[TranscriptLine, ...] = ()
    notes: tuple[Item, ...] = ()

    @property
    def ids(self) -> list[str]:
        return [*(line.id for line in (*self.said, *self.replies)), *(note.id for note in self.notes)]


def about(topic: str, lines: Sequence[TranscriptLine], notes: Sequence[Item]) -> Targets:
    """All that holds every word of the topic, and the messages behind such a fact."""
    mentions = _matcher(topic)
    found = tuple(note for note in notes if mentions(note.text))
    sources = {id for note in found if note.kind == "fact" for id in note.sources}
    said = {line.id for line in lines if line.role == "user" and (line.id in sources or mentions(line.text))}
    if not said and not found:
        return Targets()
    replies = tuple(_replies(lines, said, mentions))
    return Targets(tuple(line for line in lines if line.id in said), replies, found)


def told(words: Sequence[str], lines: Sequence[TranscriptLine]) -> list[str]:
    """Those that the user has said."""
    said = [line.text for line in lines if line.role == "user"]
    return [word for word in words if any(map(_matcher(word), said))]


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
    lines: Sequence[TranscriptLine], said: Collection[str], mentions: Callable[[str], bool]
) -> Iterator[TranscriptLine]:
    """The answers to those messages, and later replies with the topic. The eraser finds those that echo other words."""
    answering = begun = False
    for line in lines:
        if line.role == "user":
            answering = line.id in said
            begun |= answering
        elif answering or (begun and mentions(line.text)):
            yield line
