"""How well each memory answers a query, by words, by meaning and by time, before these are weighed together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from voice_agent.memory.embedders import Floats
from voice_agent.memory.periods import Period
from voice_agent.memory.query import Query
from voice_agent.memory.records import CONVERSATION_GAP
from voice_agent.memory.search_index import Mask, SearchIndex

K1, B = 1.2, 0.5  # BM25's saturation and length normalisation
# Counted as if there were this many more memories without the term, so that in a new index no word looks common.
UNSEEN_MEMORIES = 30
FEW_FACTS = 4
TOLD_LATER_SECONDS = 7 * 86400  # people tell of a thing for about this long after it


@dataclass(frozen=True)
class WordMatch:
    """Each array is by place."""

    own: Floats  # BM25
    nearby: Floats  # the terms that are in it or within two messages of it, each counted once
    conversation: Floats  # BM25 of its whole conversation
    coverage: Floats  # its share of the query's topics, 0 to 1
    rarest: Floats  # how rare its rarest whole word of those is, 0 to 1
    of_a_fact: Mask  # it is a fact with a whole word of those that few other facts have


def match_words(connection: Connection, index: SearchIndex, query: Query) -> WordMatch:
    size = len(index)
    own, nearby, coverage, rarest = np.zeros((4, size + 1), np.float32)
    lengths, conversations = index["length"], index["conversation"]
    mean_length = max(float(lengths.mean()), 1)
    totals = np.bincount(conversations, lengths)
    held = max(int(np.count_nonzero(totals)), 1)
    total_norms = K1 * (1 - B + B * totals / max(totals.sum() / held, 1))
    by_conversation = np.zeros(len(totals))
    facts, of_a_fact = index.of_kind("fact") & ~index["superseded"], np.zeros(size, bool)
    wanted = 0.0
    for term, weight in query.terms.items():
        places, counts = index.occurrences(connection, term)
        rare = rarity(len(places), size + UNSEEN_MEMORIES)
        worth = weight * rare
        if term in query.topics:
            chinese = not term.isascii() and len(term) <= 2
            # Most pairs of characters are not words, so one that nobody has used is not held against a memory.
            wanted += worth if len(places) else 0 if chinese and len(term) == 2 else worth / 2
            coverage[places] += worth
        if term in query.topics and len(term) > 1:
            rarest[places] = np.maximum(rarest[places], rare / rarity(1, size + UNSEEN_MEMORIES))
            # Its rarity among all memories falls with each message that repeats it, the one being answered included.
            if len(having := places[facts[places]]) <= FEW_FACTS:
                of_a_fact[having] = True
        if not len(places):
            continue
        own[places] += worth * counts * (K1 + 1) / (counts + K1 * (1 - B + B * lengths[places] / mean_length))
        near = np.zeros(size + 1, np.float32)
        before, after = index.before[places], index.after[places]
        near[index.before[before]] = near[index.after[after]] = near[before] = near[after] = near[places] = worth
        nearby += near
        within = np.bincount(conversations[places], counts, len(totals))
        by_conversation += weight * rarity(np.count_nonzero(within), held) * within / (within + total_norms)
    by_conversation[0] = 0  # notes are in none
    whole = by_conversation.astype(np.float32)[conversations]
    covered = coverage[:size] / np.float32(wanted or 1)
    return WordMatch(own[:size], nearby[:size], whole, covered, rarest[:size], of_a_fact)


def match_time(index: SearchIndex, query: Query, now: float) -> tuple[Mask, Floats]:
    """Which memories are from the time asked about, and how soon after it the others are, 0 to 1."""
    epochs: NDArray[np.float64] = index["epoch"]
    periods = [*query.periods, *(_last_conversation(index, now) if query.last_time else ())]
    if not periods:
        return np.zeros(len(index), bool), np.zeros(len(index), np.float32)
    starts, ends = np.array(sorted(periods)).T
    latest = np.searchsorted(starts, epochs, side="right") - 1
    since = np.where(latest < 0, np.inf, epochs - np.maximum.accumulate(ends)[latest])
    dated = ~index.of_kind("seed", "world")  # their time is only when they were loaded
    return (since < 0) & dated, (np.exp(-since.clip(0) / TOLD_LATER_SECONDS) * dated).astype(np.float32)


def _last_conversation(index: SearchIndex, now: float) -> list[Period]:
    epochs, conversations = index["epoch"][index.said], index["conversation"][index.said]
    going_on = conversations[np.abs(now - epochs) < CONVERSATION_GAP.total_seconds()]
    over = np.flatnonzero(~np.isin(conversations, going_on))
    if not len(over):
        # There has been only this one, so "last time" was earlier in it.
        return [(epochs.min(), now)] if len(epochs) else []
    last = epochs[conversations == conversations[over[epochs[over].argmax()]]]
    return [(last.min(), last.max() + 1)]


def rarity(having: int | np.intp, among: int | np.intp) -> float:
    return float(np.log(1 + (among - having + 0.5) / (having + 0.5)))
