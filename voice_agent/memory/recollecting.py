"""Choosing what goes into the prompt, and wording it within a budget."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import tzinfo

import numpy as np
from sqlalchemy import Connection

from voice_agent.language import estimate_tokens
from voice_agent.memory.query import Query
from voice_agent.memory.ranking import Ranking
from voice_agent.memory.results import Names, Recollection
from voice_agent.memory.search_index import Mask, SearchIndex
from voice_agent.nlu.dates import weekday_name
from voice_agent.storage import items, memory_writer
from voice_agent.storage.items import Item
from voice_agent.storage.messages import OVERHEARD
from voice_agent.storage.terms import terms

MOST_MESSAGES, MOST_SUMMARIES, MOST_OTHER_NOTES, MOST_STANDING = 13, 5, 8, 60
SCORE_SPAN = 4.0  # below the best of its sort, beyond which a memory is only noise
STANDING_SHARE = 0.5  # of the budget, before the best match has its turn
MESSAGE_TOKENS, NOTE_TOKENS, SURROUNDING_TOKENS, LEAST_TOKENS = 110, 220, 50, 24
# With no subject to go by, as in "what did we talk about?", longer messages and the user's own say more.
SUBSTANCE, OWN_WORDS = 0.8, 0.8

_SENTENCE_ENDS = re.compile(r"(?<=[.!?] )|(?<=[。！？])")


@dataclass
class _Budgeted:
    """The lines chosen so far, by place."""

    query: Query
    names: Names
    zone: tzinfo | None
    left: int
    lines: dict[int, str] = field(default_factory=dict)
    texts: set[str] = field(default_factory=set)

    def add(self, place: int, item: Item, most: int, keep: int = 0) -> bool:
        """Shortened to `most` tokens or to what is left, apart from `keep` tokens."""
        text = " ".join(item.text.split())
        if place in self.lines or text in self.texts or not text:
            return False
        label = self._label(item)
        room = min(most, self.left - keep - estimate_tokens(label))
        if estimate_tokens(text) > room and room < LEAST_TOKENS:
            return False
        self.lines[place] = line = label + _excerpt(text, self.query, room)
        self.texts.add(text)
        self.left -= estimate_tokens(line)
        return True

    def _label(self, item: Item) -> str:
        if item.kind in ("seed", "world"):
            return ""
        day = item.time.astimezone(self.zone or item.time.tzinfo).date()
        name = {"user": self.names.user, "assistant": self.names.persona}.get(item.role or "") or item.speaker
        name = item.speaker if item.id.startswith(OVERHEARD) else name
        return f"{day} {weekday_name(day)[:3]}{f', {name}' if name else ''}: "


def recollect(
    connection: Connection,
    index: SearchIndex,
    query: Query,
    ranking: Ranking,
    exclude: Collection[str],
    budget: int,
    names: Names,
    zone: tzinfo | None,
) -> Recollection:
    seen = np.zeros(len(index) + 1, bool)
    seen[
        index.places(
            np.array([*memory_writer.seqs_of(connection, index.version.partition, list(exclude)).values()], np.int64)
        )
    ] = True
    seen[-1] = True  # the place of a missing neighbour
    stands = index.of_kind("fact") & (index["general"] | index["pinned"]) & ~index["superseded"]
    # Those that are asked about first, then by importance and use.
    standing = Ranking(ranking.scores + 100 * ranking.relevant, ranking.relevant).best(stands, MOST_STANDING).tolist()
    matches = _matches(index, query, ranking, ranking.relevant & ~seen[:-1] & ~stands)
    around = {
        place: [int(near) for near in (index.after[place], index.before[place]) if not seen[near]] for place in matches
    }
    places = list({*standing, *matches, *(near for nears in around.values() for near in nears)})
    loaded = items.by_seq(connection, index["seq"][places].tolist())
    found = {place: loaded[int(index["seq"][place])] for place in places}
    visible = set(exclude)
    matches = [place for place in matches if not (found[place].sources and visible >= set(found[place].sources))]

    page = _Budgeted(query, names, zone, budget)
    for place in standing:
        page.add(place, found[place], NOTE_TOKENS, keep=round(budget * (1 - STANDING_SHARE)) if matches else 0)
    for rank, place in enumerate(matches):
        added = page.add(place, found[place], MESSAGE_TOKENS if found[place].kind == "message" else NOTE_TOKENS)
        if rank == 0:
            for each in standing:
                page.add(each, found[each], NOTE_TOKENS)
        # The surroundings of the best are worth more than the last of the matches.
        for near in around[place] if added and rank < 3 else ():
            if near not in around:
                page.add(near, found[near], SURROUNDING_TOKENS, keep=budget // 3)
    for near in [near for place in matches if place in page.lines for near in around[place]]:
        page.add(near, found[near], SURROUNDING_TOKENS)

    def position(place: int) -> tuple[bool, bool, float, int]:
        return found[place].kind != "fact", found[place].kind == "message", index["epoch"][place], index["order"][place]

    chosen = sorted(page.lines, key=position)
    asked = sorted(
        (place for place in [*standing, *matches] if ranking.relevant[place]), key=lambda place: -ranking.scores[place]
    )
    needed = {*matches[:1], *(place for place in chosen if found[place].kind == "fact")}
    spare = () if query.asks or query.of_the_past else set(chosen) - needed
    return Recollection(
        lines=tuple(page.lines[place] for place in chosen),
        ids=tuple(found[place].id for place in chosen),
        matched=tuple(found[place].id for place in asked if place in page.lines),
        spare=frozenset(found[place].id for place in spare),
    )


def _matches(index: SearchIndex, query: Query, ranking: Ranking, eligible: Mask) -> list[int]:
    """Best first."""
    said, summaries = index.of_kind("message"), index.of_kind("summary", "diary")
    if not query.topics:
        substance = SUBSTANCE * np.log1p(index["length"]) + OWN_WORDS * (index["by_user"] | ~said) + summaries
        ranking = Ranking(ranking.scores + substance, ranking.relevant)
    places: list[int] = []
    for sort, most in ((said, MOST_MESSAGES), (summaries, MOST_SUMMARIES), (~said & ~summaries, MOST_OTHER_NOTES)):
        best = ranking.best(eligible & sort, most).tolist()
        near_best = (place for place in best if ranking.scores[place] > ranking.scores[best[0]] - SCORE_SPAN)
        places += {*near_best, *(place for place in best if int(index["seq"][place]) in index.situations)}
    return sorted(places, key=lambda place: (-ranking.scores[place], -place))


def _excerpt(text: str, query: Query, tokens: int) -> str:
    """From the sentence that has most of the query's words."""
    if estimate_tokens(text) <= tokens:
        return text
    sentences = _SENTENCE_ENDS.split(text)
    start = max(range(len(sentences)), key=lambda each: len(query.topics.intersection(terms(sentences[each]))))
    text = "…" * bool(start) + "".join(sentences[start:])
    end = min(len(text), 4 * tokens)
    while estimate_tokens(text[:end] + "…") > tokens:
        end -= 1 + end // 30
    return text if end == len(text) else text[:end].rstrip() + "…"
