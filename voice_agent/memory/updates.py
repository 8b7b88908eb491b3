"""What the user said later about the subject of a memory, so that it is never recalled without that."""

from collections import defaultdict

import numpy as np
from sqlalchemy import Connection

from voice_agent.memory.matching import UNSEEN_MEMORIES, rarity
from voice_agent.memory.search_index import Mask, Places, SearchIndex
from voice_agent.memory.subjects import CHANGE, SINGULAR, STANDING, keywords
from voice_agent.nlu.words import pattern
from voice_agent.storage import items
from voice_agent.storage.items import Item
from voice_agent.storage.terms import Trait, fold

# A tie is the sum, over the words that two remarks share, of how rare each is, from 0 to 1.
CHANGE_TIE, MENTION_TIE = 0.3, 0.5  # that a remark needs if it tells of a change, and if it does not
SUBJECT_TIE, COSINE = 0.5, 0.33  # what one subject counts for, or a meaning as near as this
_MOST_WORDS = 12


class Updates:
    """For one recall. Changes are facts, since a sentence that tells of one is stored as such when it is said."""

    def __init__(self, connection: Connection, index: SearchIndex, usable: Mask, seen: Mask) -> None:
        self._connection, self._index, self._seen = connection, index, seen
        self._facts = index.of_kind("fact") & usable
        self._changes = np.flatnonzero(self._facts & index.about(CHANGE))
        self._told = index["by_user"] & usable & ~index.having(Trait.ASKS)
        self._items: dict[int, Item] = {}

    def load(self, places: list[int]) -> dict[int, Item]:
        """Gives all that has been loaded so far, by place."""
        seqs = {int(self._index["seq"][place]): place for place in places if place not in self._items}
        self._items |= {seqs[seq]: item for seq, item in items.by_seq(self._connection, list(seqs)).items()}
        return self._items

    def of(self, place: int, thorough: bool) -> tuple[list[int], list[int]]:
        """The remarks that must come along, and those that had better. Only if `thorough` are there any of those."""
        index, item = self._index, self.load([place])[place]
        if item.kind in ("seed", "world"):
            return [], []
        subjects = SINGULAR.intersection(item.subjects)
        ties, rank = self.ties(item), index.rank[place]
        needed: list[int] = []
        for subject in subjects:
            needed += self._latest(np.flatnonzero(self._facts & index.about(subject) & (index.rank > rank)))
        needed += (found := self.changes(item, rank, ties, place))
        for last in found[-1:]:  # which may itself have been overtaken
            further = self.load([last])[last]
            needed += self.changes(further, index.rank[last], self.ties(further), last)
        if not thorough:
            return needed, []
        mentions = np.array([each for each, tie in ties.items() if tie >= MENTION_TIE], np.intp)
        mentions = mentions[self._told[mentions] & (index.rank[mentions] > rank) & ~self._seen[mentions]]
        mentions = mentions[mentions != index.source[place]]
        return [*needed, *self._next_remark(place)], self._best(mentions, ties)

    def changes(self, item: Item, rank: float, ties: dict[int, float], place: int | None = None) -> list[int]:
        """Those since `rank` that are tied to the item, oldest first. It has no `place` if another persona has it."""
        index = self._index
        later = self._changes[index.rank[self._changes] > rank]
        if place is not None:
            later = later[index.source[later] != place]
        strengths = np.array([ties.get(each, 0) for each in later.tolist()], float)
        if len(later):
            strengths += SUBJECT_TIE * index.about(*SINGULAR.intersection(item.subjects), among=later)
            if place is not None:
                strengths += SUBJECT_TIE * (index.cosines_between(place, later) >= COSINE)
        return self._best(later[strengths >= CHANGE_TIE], dict(zip(later.tolist(), strengths.tolist(), strict=True)))

    def ties(self, item: Item) -> dict[int, float]:
        """By place, for the memories that share an uncommon word with it."""
        among = len(self._index) + UNSEEN_MEMORIES
        # "Live" and "work" are in every such fact, and in much else.
        text = pattern(*(f"facts.{each}" for each in sorted(STANDING))).sub(" ", fold(item.text))
        ties: dict[int, float] = defaultdict(float)
        for term, weight in [each for each in keywords(text).items() if not each[0].isdigit()][:_MOST_WORDS]:
            places, _ = self._index.occurrences(self._connection, term)
            if (worth := weight * rarity(len(places), among) / rarity(1, among)) >= CHANGE_TIE / 2:
                for each in places[self._facts[places] | (worth >= CHANGE_TIE)].tolist():
                    ties[each] += worth
        return ties

    def _next_remark(self, place: int) -> list[int]:
        """The user's next message, if it goes on about the same thing: "Actually, it's Hannah", "He died"."""
        index = self._index
        said = place if index["by_user"][place] else index.source[place]
        for each in (index.after[said], index.after[index.after[said]]):
            if each < len(index) and index["by_user"][each]:
                if not self._told[each] or self._seen[each] or index.rank[each] < index.rank[place]:
                    return []
                text = fold(self.load([int(each)])[int(each)].text)
                return [int(each)] * bool(pattern("facts.following", "facts.change").search(text))
        return []

    def _best(self, places: Places, ties: dict[int, float]) -> list[int]:
        """The most closely tied, and the latest that is nearly so, oldest first."""
        if not len(places):
            return []
        strengths = np.array([ties[each] for each in places.tolist()])
        best = strengths.max()
        return list(
            dict.fromkeys(each for least in (best, best / 2) for each in self._latest(places[strengths >= least]))
        )

    def _latest(self, places: Places) -> list[int]:
        return [int(places[self._index.rank[places].argmax()])] if len(places) else []
