"""Weighing words, meaning, neighbours, speaker, time and use into one score for each memory.

The weights are log-odds, fitted on LoCoMo and rounded; docs/performance.md has the method. Those for use and for the
pronouns are set by judgement, since LoCoMo has neither.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from voice_agent.memory.embedders import Floats
from voice_agent.memory.matching import WordMatch, match_time, match_words
from voice_agent.memory.query import Query
from voice_agent.memory.search_index import Mask, Places, SearchIndex
from voice_agent.memory.subjects import cued_by
from voice_agent.storage.items import PERMANENT_USES, USUAL_IMPORTANCE
from voice_agent.storage.terms import Trait

OWN_WORDS, QUESTION_WORDS, NEARBY_WORDS, CONVERSATION_WORDS, COVERAGE = 1.0, 0.7, 2.2, 1.2, 0.7
WORDS_ALONE = 1.4  # how much more they count when there is no vector
# For each standard deviation of the cosine.
OWN_MEANING, QUESTION_MEANING, NEIGHBOUR_MEANING, CONVERSATION_MEANING = 0.4, 0.2, 0.12, 0.3
NAMED_SPEAKER, PRONOUN_SPEAKER = 2.3, 1.2
IN_PERIOD, SOON_AFTER = 1.7, 1.8
TRAITS = {Trait.ASKS: -0.5, Trait.TELLS_WHEN: 0.5, Trait.PERSONAL: 0.4}
ANSWERS_WHEN, ANSWERS_PLANS, OPENS_CONVERSATION = 1.5, 1.0, 0.5
IMPORTANCE, PINNED, EACH_USE, FRESH = 1.0, 0.8, 0.05, 0.6
HALF_LIFE_SECONDS = 180 * 86400  # of FRESH, for a memory that is not recalled

# What it takes to be relevant. A question is given the benefit of the doubt.
COSINE, ASKED_COSINE, SUPPORTING_COSINE = 0.5, 0.33, 0.22
ENOUGH_COVERAGE, ASKED_COVERAGE = 0.55, 0.35
RARE = 0.6
_LEAST_TERMS, _STANDS_OUT = 4, 0.3  # of a match by meaning alone; the second is above the median cosine
# A few vectors do not show what an ordinary cosine is, so these many typical ones are counted in.
_TYPICAL_COUNT, _TYPICAL_COSINE, _TYPICAL_SPREAD = 10, 0.1, 0.1


@dataclass(frozen=True)
class Ranking:
    scores: Floats
    relevant: Mask
    matching: Mask | None = (
        None  # for someone who searches: it has a word of the query, or is near it in meaning or time
    )

    def best(self, among: Mask, count: int) -> Places:
        """The later of two equals comes first."""
        places = np.flatnonzero(among)[::-1]
        if len(places) > count:
            places = places[self.scores[places] >= np.partition(self.scores[places], -count)[-count]]
        return places[np.argsort(-self.scores[places], kind="stable")[:count]]


def rank(connection: Connection, index: SearchIndex, query: Query, vector: Floats | None, now: float) -> Ranking:
    words = match_words(connection, index, query)
    in_period, soon_after = match_time(index, query, now)
    said = index.of_kind("message")
    embedded = (index["scale"] > 0) & (vector is not None)
    cosines = np.zeros(len(index), np.float32)
    scores = _by_words(index, words, said) * np.where(embedded, np.float32(1), np.float32(WORDS_ALONE))
    if vector is not None and embedded.any():
        cosines = index.cosines(vector)
        scores += _by_meaning(index, cosines, embedded, said)
    scores += IN_PERIOD * in_period + SOON_AFTER * soon_after
    scores += _by_speaker(index, query, said) + _by_form(index, query, said) + _by_use(index, now)
    relevant = _relevant(index, query, words, cosines, embedded, in_period, said)
    # Nonsense is fairly near to everything, and most of all to what says little.
    usual = np.median(np.append(cosines[embedded], [_TYPICAL_COSINE] * 2))
    near = (cosines >= usual + _STANDS_OUT) & (index["length"] >= _LEAST_TERMS)
    return Ranking(scores, relevant, (words.own > 0) | in_period | near | index.about(*cued_by(query.text)))


def _by_words(index: SearchIndex, words: WordMatch, said: Mask) -> Floats:
    own, nearby = _share(words.own), _share(words.nearby)
    # An answer seldom repeats the words of its question.
    question = _at(own * index.having(Trait.ASKS), index.before)
    conversation = np.where(said, _share(words.conversation), nearby)
    scores = OWN_WORDS * own + QUESTION_WORDS * question + NEARBY_WORDS * nearby + CONVERSATION_WORDS * conversation
    return np.asarray(scores + COVERAGE * words.coverage, np.float32)


def _by_meaning(index: SearchIndex, cosines: Floats, embedded: Mask, said: Mask) -> Floats:
    known = cosines[embedded]
    count = len(known) + _TYPICAL_COUNT
    mean = (known.sum() + _TYPICAL_COUNT * _TYPICAL_COSINE) / count
    spread = np.sqrt((np.square(known - mean).sum() + _TYPICAL_COUNT * _TYPICAL_SPREAD**2) / count)
    own = (cosines - mean) / spread * embedded
    question = _at(own.clip(0) * index.having(Trait.ASKS), index.before)
    neighbours = _at(own, index.after) + _at(own, index.before[index.before])
    best = np.zeros(index["conversation"].max() + 1, own.dtype)
    np.maximum.at(best, index["conversation"], own)
    conversation = np.where(said, best[index["conversation"]], own)
    around = QUESTION_MEANING * question + NEIGHBOUR_MEANING * neighbours + CONVERSATION_MEANING * conversation
    return np.asarray(OWN_MEANING * own + around, np.float32)


def _by_speaker(index: SearchIndex, query: Query, said: Mask) -> NDArray[Any]:
    """Pronouns come first: in "Wren, where did I park?" the name is not whom it is about. Notes are about anyone."""
    if query.of_user or query.of_persona:
        return np.asarray(PRONOUN_SPEAKER * (~said | (index["by_user"] == query.of_user)))
    if len(query.speakers) == 1:
        return np.asarray(NAMED_SPEAKER * (~said | (index["speaker"] == index.speakers[query.speakers[0]])))
    return np.zeros(len(index))


def _by_form(index: SearchIndex, query: Query, said: Mask) -> NDArray[Any]:
    weights = TRAITS | {Trait.PLANS: ANSWERS_PLANS * query.asks_plans}
    weights[Trait.TELLS_WHEN] += ANSWERS_WHEN * query.asks_when
    by_traits = np.array(
        [sum(worth for trait, worth in weights.items() if traits & trait.value) for traits in range(1 << len(Trait))]
    )
    # News comes in each party's first message.
    opens = index.before[index.before[:-1]] == len(index)
    return np.asarray(by_traits[index["traits"]] + OPENS_CONVERSATION * (opens | ~said))


def _by_use(index: SearchIndex, now: float) -> NDArray[Any]:
    permanent = index["pinned"] | (index["uses"] >= PERMANENT_USES)
    idle = (np.abs(now - index["touched"]) * ~permanent).astype(np.float32)
    used = PINNED * index["pinned"] + EACH_USE * index["uses"].clip(max=PERMANENT_USES)
    return np.asarray(
        IMPORTANCE * (index["importance"] - USUAL_IMPORTANCE) + used + FRESH * np.exp2(-idle / HALF_LIFE_SECONDS)
    )


def _relevant(
    index: SearchIndex, query: Query, words: WordMatch, cosines: Floats, embedded: Mask, in_period: Mask, said: Mask
) -> Mask:
    """Scores only compare memories with one another, so this goes by absolute measures."""
    relevant = np.zeros(len(index), bool)
    personal = query.asks and (query.of_user or query.of_persona or query.of_the_past or bool(query.speakers))
    if query.topics:
        relevant |= words.coverage >= (ASKED_COVERAGE if personal else ENOUGH_COVERAGE)
        relevant |= cosines >= (ASKED_COSINE if personal else COSINE)
        # One rare word is enough, unless the embedder finds that it means something else there.
        relevant |= (words.rarest >= RARE) & (~embedded | (cosines >= SUPPORTING_COSINE))
    if query.asks_plans:
        relevant |= (
            index.having(Trait.PLANS) & ~index.having(Trait.ASKS) & (~said | (index["by_user"] != query.of_persona))
        )
    if query.of_the_past:
        relevant |= in_period
        if not query.topics and in_period.any():
            relevant &= in_period
    relevant |= words.of_a_fact & (~embedded | (cosines >= SUPPORTING_COSINE))
    relevant |= index.about(*cued_by(query.text))
    for seq, phrases in index.situations.items():
        if any(phrase <= query.every_term for phrase in phrases):
            relevant[index.places(np.array([seq]))] = True
    return np.asarray(relevant & ~index["superseded"])


def _share(values: Floats) -> Floats:
    return values / np.float32(values.max() or 1)


def _at(values: NDArray[Any], places: Places) -> NDArray[Any]:
    """0 where there is no such neighbour."""
    return np.append(values, values.dtype.type(0))[places[:-1]]
