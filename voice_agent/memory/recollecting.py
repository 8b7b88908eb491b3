"""Choosing what goes into the prompt, and wording it within a budget."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain

import numpy as np
from sqlalchemy import Connection

from voice_agent.language import estimate_tokens
from voice_agent.memory.query import Query
from voice_agent.memory.ranking import Ranking
from voice_agent.memory.results import Names, Recollection
from voice_agent.memory.search_index import Mask, Places, SearchIndex
from voice_agent.memory.subjects import CHANGE, SAFETY, STANDING
from voice_agent.memory.updates import Updates
from voice_agent.nlu.dates import weekday_name
from voice_agent.nlu.words import has
from voice_agent.storage import memory_writer
from voice_agent.storage.items import Item
from voice_agent.storage.messages import OVERHEARD
from voice_agent.storage.terms import fold, terms

MOST_MESSAGES, MOST_SUMMARIES, MOST_OTHER_NOTES, MOST_STANDING = 13, 5, 8, 60
MOST_ON_A_SUBJECT = 3  # of the quotes on the user's name, home or work that are always given
SAFETY_TOKENS = 400  # what bears on safety may take, however small the budget
SCORE_SPAN = 4.0  # below the best of its sort, beyond which a memory is only noise
STANDING_SHARE = 0.5  # of the budget, before the best match has its turn
MESSAGE_TOKENS, NOTE_TOKENS, SURROUNDING_TOKENS, LEAST_TOKENS = 110, 220, 50, 24
# With no subject to go by, as in "what did we talk about?", longer messages and the user's own say more.
SUBSTANCE, OWN_WORDS = 0.8, 0.8
_THOROUGH = 3  # the best matches, which bring their surroundings and later mentions

_SENTENCE_ENDS = re.compile(r"(?<=[.!?] )|(?<=[。！？])")


@dataclass(frozen=True)
class Asking:
    """Who a recall is for, and its limits."""

    user: str
    names: Names
    now: datetime
    exclude: Collection[str]
    budget: int


@dataclass
class _Page:
    """The lines chosen so far, by place. A shared fact has a place beyond the index."""

    query: Query
    asking: Asking
    fiction: Mask
    left: int
    lines: dict[int, str] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)

    def add(self, group: dict[int, Item], most: int, keep: int = 0) -> bool:
        """All or none. Each is shortened to `most` tokens or to its share of what is left, apart from `keep` tokens."""
        texts, lines, left = list(self.texts), {}, self.left
        for count, (place, item) in enumerate(reversed(group.items())):
            text = " ".join(item.text.split())
            quoted = item.origin == "quote"
            if place in self.lines or not text or any(text in each if quoted else text == each for each in texts):
                continue
            label = self._label(place, item)
            limit = most if count == len(group) - 1 else min(most, SURROUNDING_TOKENS)
            room = min(limit, left - keep - estimate_tokens(label))
            if estimate_tokens(text) > room and room < LEAST_TOKENS:
                return False
            texts.append(_excerpt(text, self.query, room))
            lines[place] = label + texts[-1]
            left -= estimate_tokens(lines[place])
        self.texts, self.left = texts, left
        self.lines |= lines
        return True

    def _label(self, place: int, item: Item) -> str:
        if item.kind in ("seed", "world"):
            return ""
        now, names = self.asking.now, self.asking.names
        day = item.time.astimezone(now.tzinfo or item.time.tzinfo).date()
        parts = [f"{day} {weekday_name(day)[:3]}" if day <= now.date() + timedelta(days=1) else "Some time ago"]
        if place < len(self.fiction) and self.fiction[place]:
            parts.append("in a story")
        if item.expires and item.expires.timestamp() <= now.timestamp():
            parts.append("about a day now past")
        if item.role == "user" or item.origin == "quote":
            parts.append(names.user or (item.speaker != self.asking.user and item.speaker) or "the user")
        elif item.speaker:
            parts.append(item.speaker if item.id.startswith(OVERHEARD) else names.persona or item.speaker)
        return ", ".join(parts) + ": "


def recollect(
    connection: Connection, index: SearchIndex, query: Query, ranking: Ranking, asking: Asking, shared: Sequence[Item]
) -> Recollection:
    """`shared` are facts from the user's other personas."""
    seen = np.zeros(len(index) + 1, bool)
    excluded = memory_writer.seqs_of(connection, index.version.partition, list(asking.exclude))
    seen[index.places(np.array([*excluded.values()], np.int64))] = True
    hidden = seen | np.append(index["withheld"], True)  # the last is the place of a missing neighbour
    current = ~index["superseded"] & ~index["withheld"]
    updates = Updates(connection, index, current & ~index.fiction, seen)
    over = _over(index, asking.now)
    vital, standing = _standing(index, ranking, current & ~over)
    wanted = ranking.relevant & current & ~hidden[:-1] & (~over | query.of_the_past)
    if query.of_user and not (index.playing or has(fold(query.text), "facts.of_fiction")):
        wanted &= ~index.fiction
    wanted &= ~seen[index.source]  # a fact from a message in view would only push the others down
    wanted[[*vital, *standing]] = False
    matches = _matches(index, query, ranking, wanted)
    around = {
        place: [int(near) for near in (index.after[place], index.before[place]) if not hidden[near]]
        for place in matches
    }
    following = [each for place in (*vital, *standing, *matches[:_THOROUGH]) for each in updates.next_said(place)]
    found = updates.load([*vital, *standing, *matches, *following, *chain(*around.values())])
    visible = set(asking.exclude)
    matches = [place for place in matches if not (found[place].sources and visible >= set(found[place].sources))]
    page = _Page(query, asking, index.fiction, max(asking.budget, SAFETY_TOKENS))
    later: dict[int, tuple[list[int], list[int]]] = {}

    def add(place: int, most: int, keep: int = 0, thorough: bool = False) -> bool:
        """With what has changed since, or not at all."""
        if place in page.lines or page.left - keep < LEAST_TOKENS // 3:
            return place in page.lines
        if place not in later:
            later[place] = updates.of(place, thorough or found[place].kind == "fact")
        needed, mentions = later[place]
        updates.load([*needed, *mentions])
        group = {each: found[each] for each in (place, *needed)}
        fuller = (group | {each: found[each] for each in mentions[start:]} for start in range(len(mentions) + 1))
        return any(page.add(each, most, keep) for each in fuller)

    def add_shared(safety: bool) -> None:
        for place, fact in enumerate(shared, len(index) + 1):
            if (SAFETY in fact.subjects) == safety:
                found[place] = fact
                since = updates.changes(fact, index.rank_at(fact.time.timestamp()), updates.ties(fact))
                page.add({each: updates.load(since)[each] for each in (place, *since)}, NOTE_TOKENS)

    for place in vital:
        add(place, NOTE_TOKENS)
    add_shared(safety=True)
    # Safety may have taken more than the budget, but leaves room for the best match.
    page.left = max(page.left - max(SAFETY_TOKENS - asking.budget, 0), asking.budget // 2)
    for_matches = round(asking.budget * (1 - STANDING_SHARE)) if matches else 0
    for place in standing:
        add(place, NOTE_TOKENS, for_matches * (not ranking.relevant[place]) or for_matches // 2)
    if matches:
        add(matches[0], _most_tokens(found[matches[0]]), thorough=True)
    add_shared(safety=False)
    for place in standing:
        add(place, NOTE_TOKENS)
    for rank, place in enumerate(matches):
        added = add(place, _most_tokens(found[place]), thorough=rank < _THOROUGH)
        # The surroundings of the best are worth more than the last of the matches.
        for near in around[place] if added and rank < _THOROUGH else ():
            if near not in around:
                add(near, SURROUNDING_TOKENS, keep=asking.budget // 3)
    for near in [near for place in matches if place in page.lines for near in around[place]]:
        add(near, SURROUNDING_TOKENS)

    def position(place: int) -> tuple[bool, float]:
        """What is always given goes first, so that a model can read it ahead."""
        return (place not in always, index.rank[place]) if place < len(index) else (False, -1)

    def along(places: Collection[int]) -> set[int]:
        return {each for place in places for some in ([place], *later.get(place, ())) for each in some}

    always = along({*vital, *standing})
    chosen = sorted(page.lines, key=position)
    asked = [place for place in (*vital, *standing, *matches) if ranking.relevant[place] and place in page.lines]
    asked.sort(key=lambda place: -ranking.scores[place])
    facts = along({place for place in chosen if found[place].kind == "fact"})
    best = along(matches[:1]) - facts
    others = set(chosen) - facts - best
    favour = has(query.text, "facts.favours") and not has(query.text, "facts.inquiring")
    wonders = query.of_the_past or (query.asks and not favour)
    spare = () if wonders else others
    optional = () if query.of_the_past else others if wonders else best.intersection(chosen)
    # The persona's own past leads a small model off the point, if it only has a word in common with what was said.
    tangents = {
        place
        for place in chosen
        if found[place].kind == "seed"
        and not (query.of_persona or query.speakers or int(index["seq"][place]) in index.situations)
        and len(query.topics.intersection(terms(found[place].text))) < 2
    }
    return Recollection(
        lines=tuple(page.lines[place] for place in chosen),
        ids=tuple(found[place].id for place in chosen),
        matched=tuple(found[place].id for place in asked),
        spare=frozenset(found[place].id for place in {*spare, *tangents}),
        optional=frozenset(found[place].id for place in optional),
    )


def _most_tokens(item: Item) -> int:
    return MESSAGE_TOKENS if item.kind == "message" else NOTE_TOKENS


def _over(index: SearchIndex, now: datetime) -> Mask:
    """The plans whose date has passed, and the messages that told of them."""
    over = np.append(index["expires"] <= now.timestamp(), False)
    over[index.source[over[:-1]]] = True
    return np.asarray(over[:-1] & ~index["pinned"])


def _standing(index: SearchIndex, ranking: Ranking, current: Mask) -> tuple[list[int], list[int]]:
    """The facts that bear on safety, gravest first, and the others that are always given, best first."""
    facts = index.of_kind("fact") & current
    vital = np.flatnonzero(facts & index.about(SAFETY))
    # A passing remark on a standing subject is a quote too, so only the latest few of those stand.
    loose = index["quoted"] & index.about(*STANDING) & ~index["pinned"] & (index["corrected"] == 0)
    stands = facts & (index["general"] | index["pinned"]) & ~loose
    for subject in STANDING:
        for sort in (index.about(CHANGE), ~index.about(CHANGE)):
            places = np.flatnonzero(facts & loose & index["general"] & index.about(subject) & sort)
            stands[places[np.argsort(-index.rank[places])[:MOST_ON_A_SUBJECT]]] = True
            stands[_weightiest(index, places)[:1]] = True
    stands[vital] = False
    # Those that are asked about first, then by importance and use.
    standing = Ranking(ranking.scores + 100 * ranking.relevant, ranking.relevant).best(stands, MOST_STANDING)
    return _weightiest(index, vital)[:MOST_STANDING].tolist(), standing.tolist()


def _weightiest(index: SearchIndex, places: Places) -> Places:
    """The most important first, and of those the latest."""
    return places[np.lexsort((-index.rank[places], -index["importance"][places]))]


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
