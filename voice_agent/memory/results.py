"""What searching and recalling take and give."""

from dataclasses import dataclass
from typing import Literal

from voice_agent.storage.items import Item

State = Literal["off", "loading", "indexing", "ready", "failed"]


@dataclass(frozen=True)
class Names:
    """What the two parties are called in the prompt. A message's own speaker stands in for a missing name."""

    user: str | None = None
    persona: str | None = None


@dataclass(frozen=True)
class Hit:
    item: Item
    score: float  # comparable only within one search


@dataclass(frozen=True)
class Recollection:
    lines: tuple[str, ...] = ()  # for the prompt, each dated: facts, then other notes, then messages as they were said
    ids: tuple[str, ...] = ()  # of the memory behind each line
    matched: tuple[str, ...] = ()  # those that the words brought up, best first: no standing facts or surroundings
    spare: frozenset[str] = frozenset()  # what a slow model does without
    optional: frozenset[str] = frozenset()  # and what one that crawls does without as well

    def brief(self, crawling: bool) -> "Recollection":
        dropped = self.spare | self.optional if crawling else self.spare
        kept = [(line, id) for line, id in zip(self.lines, self.ids, strict=True) if id not in dropped]
        matched = tuple(id for id in self.matched if id not in dropped)
        return Recollection(tuple(line for line, _ in kept), tuple(id for _, id in kept), matched)


@dataclass(frozen=True)
class Imported:
    added: int
    skipped: int  # there already


@dataclass(frozen=True)
class IndexStatus:
    embeddings: State
    model: str | None
    counts: dict[str, int]  # by kind
    waiting: int  # to be embedded; keywords find them meanwhile
    notice: str | None
