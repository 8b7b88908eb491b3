"""What the user said later about the subject of a memory, so that it is never recalled without that."""

import numpy as np
from sqlalchemy import Connection

from voice_agent.memory.embedders import Floats
from voice_agent.memory.matching import UNSEEN_MEMORIES, rarity
from voice_agent.memory.search_index import Mask, Places, SearchIndex
from voice_agent.memory.subjects import CHANGE, SINGULAR, STANDING, keywords, names_and_numbers
from voice_agent.nlu.words import has, pattern, tokens
from voice_agent.storage import items
from voice_agent.storage.items import Item
from voice_agent.storage.terms import Trait, fold

# A tie is the sum, over the words that two remarks share, of how rare each is, from 0 to 1.
CHANGE_TIE, MENTION_TIE = 0.3, 0.5  # that a remark needs if it tells of a change, and if it does not
SUBJECT_TIE, COSINE = 0.5, 0.33  # what one subject counts for, or a meaning as near as this
ALIKE = 0.15  # how much nearer in meaning than the user's usual remark
_FRAGMENT = 6  # words
_PRONOUN_REACH = 3  # of the user's messages
_MOST_WORDS, _COMPARED = 12, 128


class Updates:
    """For one recall. Changes are facts, since a sentence that tells of one is stored as such when it is said."""

    def __init__(self, connection: Connection, index: SearchIndex, usable: Mask, seen: Mask) -> None:
        self._connection, self._index, self._seen = connection, index, seen
        self._facts = index.of_kind("fact") & usable
        self._changes = np.flatnonzero(self._facts & index.about(CHANGE))
        self._told = index["by_user"] & usable & ~index.having(Trait.ASKS)
        self._remarks = np.flatnonzero(self._told)
        self._items: dict[int, Item] = {}

    def load(self, places: list[int]) -> dict[int, Item]:
        """Gives all that has been loaded so far, by place."""
        seqs = {int(self._index["seq"][place]): place for place in places if place not in self._items}
        self._items |= {seqs[seq]: item for seq, item in items.by_seq(self._connection, list(seqs)).items()}
        return self._items

    def next_said(self, place: int) -> list[int]:
        """The user's next message in the conversation after this one, or after the one that this fact is from."""
        index = self._index
        said = place if index["by_user"][place] else index.source[place]
        after = (int(each) for each in (index.after[said], index.after[index.after[said]]) if each < len(index))
        return [each for each in after if index["by_user"][each]][:1]

    def _said_soon_after(self, place: int) -> list[int]:
        places = [place]
        while len(places) <= _PRONOUN_REACH and (following := self.next_said(places[-1])):
            places += following
        return places[1:]

    def of(self, place: int, thorough: bool) -> tuple[list[int], list[int]]:
        """The remarks that must come along, and those that had better. Only if `thorough` are there any of those."""
        index, item = self._index, self.load([place])[place]
        if item.kind in ("seed", "world"):
            return [], []
        subjects = SINGULAR.intersection(item.subjects)
        rank = index.rank[place]
        if not (thorough or (index.rank[self._changes] > rank).any()):
            return [], []
        ties = self.ties(item)
        needed: list[int] = []
        for subject in subjects:
            needed += self._latest(np.flatnonzero(self._facts & index.about(subject) & (index.rank > rank)))
        needed += (found := self.changes(item, rank, ties, place))
        for last in found[-1:]:  # which may itself have been overtaken
            further = self.load([last])[last]
            needed += self.changes(further, index.rank[last], self.ties(further), last)
        if not thorough:
            return needed, []
        mentions = np.flatnonzero(ties >= MENTION_TIE)
        mentions = mentions[self._told[mentions] & (index.rank[mentions] > rank) & ~self._seen[mentions]]
        mentions = mentions[mentions != index.source[place]]
        return [*needed, *self._next_remark(place)], [*self._best(mentions, ties[mentions]), *self._alike(place)]

    def changes(self, item: Item, rank: float, ties: Floats, place: int | None = None) -> list[int]:
        """Those since `rank` that are tied to the item, oldest first. It has no `place` if another persona has it."""
        index = self._index
        later = self._changes[index.rank[self._changes] > rank]
        if place is not None:
            later = later[index.source[later] != place]
        strengths = ties[later]
        if len(later):
            strengths += SUBJECT_TIE * index.about(*SINGULAR.intersection(item.subjects), among=later)
            if place is not None:
                strengths += SUBJECT_TIE * (index.cosines_between(place, later) >= COSINE)
        return self._best(later[strengths >= CHANGE_TIE], strengths[strengths >= CHANGE_TIE])

    def ties(self, item: Item) -> Floats:
        """How closely each memory is tied to it by their words."""
        among = len(self._index) + UNSEEN_MEMORIES
        # "Live" and "work" are in every such fact, and in much else.
        text = pattern(*(f"facts.{each}" for each in sorted(STANDING))).sub(" ", fold(item.text))
        words = [(term, weight) for term, weight in keywords(text).items() if not term.isdigit()]
        ties = np.zeros(len(self._index), np.float32)
        for term, weight in words[:_MOST_WORDS]:
            places, _ = self._index.occurrences(self._connection, term)
            ties[places] += weight * rarity(len(places), among) / rarity(1, among)
        return ties

    def _alike(self, place: int) -> list[int]:
        """The remark that is nearest in meaning, of the first few since and the latest few, if it stands out."""
        index = self._index
        said = index.source[place] if index.source[place] < len(index) else place
        start = np.searchsorted(self._remarks, said, side="right")
        later = np.union1d(self._remarks[start : start + _COMPARED], self._remarks[start:][-_COMPARED:])
        if not len(later := later[index.rank[later] > index.rank[place]]):
            return []
        cosines = index.cosines_between(said, later)
        best = int(later[cosines.argmax()])
        return [best] if cosines.max() >= max(np.median(cosines) + ALIKE, COSINE) and not self._seen[best] else []

    def _next_remark(self, place: int) -> list[int]:
        """If it goes on about the same thing: "Actually, it's Hannah", "He died"."""
        rank, item = self._index.rank, self._items[place]
        # A "he" may come a remark or two later, but is then not about the user's own name, home or work.
        of_another = item.kind == "fact" and not STANDING.intersection(item.subjects)
        remarks = self._said_soon_after(place) if of_another else self.next_said(place)
        texts = {each: self.load(remarks)[each].text for each in remarks}
        return [
            each
            for each, text in texts.items()
            if self._told[each]
            and not self._seen[each]
            and rank[each] > rank[place]
            and (_follows(text) if each == remarks[0] else has(fold(text), "facts.referring"))
        ]

    def _best(self, places: Places, ties: Floats) -> list[int]:
        """The most closely tied, and the latest that is nearly so, oldest first."""
        best = ties.max(initial=0)
        return list(dict.fromkeys(each for least in (best, best / 2) for each in self._latest(places[ties >= least])))

    def _latest(self, places: Places) -> list[int]:
        return [int(places[self._index.rank[places].argmax()])] if len(places) else []


def _follows(text: str) -> bool:
    """A few words with a name or a number and no "I", as in "er, Una", put the remark before them right."""
    fragment = len(tokens(text)) <= _FRAGMENT and names_and_numbers(text) and not has(text, "facts.oneself")
    return bool(fragment) or has(fold(text), "facts.following", "facts.change")
