"""What else goes when the user corrects or forgets a memory, so that nothing brings it back.

No list of the retracted words is kept. The messages that still hold them are found now, and marked as withheld.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from voice_agent.memory.subjects import keywords, names_and_numbers
from voice_agent.storage import changes, edits, items, learning, memory_writer, words
from voice_agent.storage.items import Item, Selection
from voice_agent.storage.terms import terms

_MOST_VERSIONS = 10_000  # of one fact
# Of a longer list, as when a topic is forgotten, the asker has found the echoes already.
_MOST_TRACED = 20


@dataclass
class Fallout:
    """Each is by id."""

    removed: dict[str, Item] = field(default_factory=dict)
    # Messages that stay in the chat and in exports, but that no model is shown again.
    withheld: dict[str, Item] = field(default_factory=dict)
    spared: dict[str, Item] = field(default_factory=dict)  # notes that outlive a source


@dataclass(frozen=True)
class _Retracted:
    gone: frozenset[str]  # the terms that are no longer to be believed
    context: frozenset[str]  # the other terms of the statement
    named: bool  # `gone` is a name or a number, which gives the statement away by itself

    def held_by(self, item: Item) -> bool:
        """Of those that have all of `gone`. A fact must say the same; for a reply, the words alone are enough."""
        shared = len(self.context.intersection(terms(item.text)))
        if item.kind == "fact" or (item.kind != "message" and not item.sources):
            return 3 * shared >= 2 * len(self.context) and (self.named or len(self.gone | self.context) > 1)
        echo = item.role == "assistant" and not all(term.isdigit() for term in self.gone)
        return self.named or echo or 2 * shared >= len(self.context)


class _Tracing:
    def __init__(self, connection: Connection, user: str, persona: str) -> None:
        self.fallout = Fallout()
        self._where = connection, user, persona

    def remove(self, found: Iterable[Item]) -> None:
        self.fallout.removed |= {item.id: item for item in found}

    def withhold(self, found: Iterable[Item]) -> None:
        self.fallout.withheld |= {item.id: item for item in found if item.aside != "withheld"}

    def follow(self, item: Item, new_text: str | None) -> None:
        """Find what else holds the words that `item` loses: all of them, or those that `new_text` lacks."""
        old, kept = _subject_terms(item.text), set(terms(new_text or ""))
        retracted = self._by_name(item, old, kept) or _Retracted(frozenset(old - kept), frozenset(old & kept), False)
        sources = items.by_id(*self._where, item.sources)
        if item.kind == "fact":
            self.withhold(sources)
        for said in [item] if item.role == "user" else sources if item.kind == "fact" else ():
            answers = items.answers_to(*self._where, said.id)
            self.withhold(each for each in answers if item.kind == "fact" or (old - kept) & set(terms(each.text)))
        if item.kind == "fact" or (new_text is not None and item.kind in ("summary", "diary")):
            for other in self._holding(retracted.gone):
                if other.id == item.id or other.kind in ("seed", "world") or not retracted.held_by(other):
                    continue
                if other.kind == "message":
                    self.withhold([other])
                elif not other.protected:
                    self.remove([other])
                    self.withhold(items.by_id(*self._where, other.sources) if other.kind == "fact" else ())

    def settle(self, asked: Sequence[Item], reworded: str | None = None) -> Fallout:
        """Add the notes that were made from all this. One that the user stands by outlives a sibling."""
        fallout, ids = self.fallout, {item.id for item in asked}
        behind = {id for item in asked for id in item.sources}
        fallout.withheld = {id: item for id, item in fallout.withheld.items() if id not in fallout.removed}
        for note in items.derived_from(*self._where, [*fallout.removed]):
            if note.protected and note.id not in fallout.removed and behind.intersection(note.sources):
                fallout.spared[note.id] = note
            else:
                self.remove([note])
        if reworded is not None:
            derived = items.derived_from(*self._where, [*ids])
            self.remove(
                each for each in derived if not (each.protected or (each.kind == "fact" and each.text in reworded))
            )
        stale = items.derived_from(*self._where, [*fallout.withheld])
        self.remove(note for note in stale if note.kind != "fact" and not note.protected and note.id not in ids)
        summed = [id for item in (*asked, *fallout.removed.values()) if item.kind == "summary" for id in item.sources]
        days = items.derived_from(*self._where, summed)
        self.remove(note for note in days if note.kind == "diary" and not note.protected and note.id not in ids)
        return fallout

    def _by_name(self, item: Item, old: set[str], kept: set[str]) -> _Retracted | None:
        """None if it loses no name or long number, or if another fact has that too, as it may a husband's name."""
        names = {each for each in terms(names_and_numbers(item.text)) if len(each) > 2} & (old - kept)
        retracted = _Retracted(frozenset(names), frozenset(old - names), True)
        others = (each for each in self._holding(retracted.gone) if each.kind == "fact" and each.id != item.id)
        return retracted if names and all(each.superseded or retracted.held_by(each) for each in others) else None

    def _holding(self, wanted: frozenset[str]) -> Iterable[Item]:
        connection, version = self._where[0], changes.version(*self._where)
        seqs = words.holding(connection, version.partition, wanted) if wanted and version else []
        return items.by_seq(connection, seqs).values()


def of_forgetting(connection: Connection, user: str, persona: str, ids: Sequence[str], sources: bool) -> Fallout:
    tracing = _Tracing(connection, user, persona)
    asked = items.by_id(connection, user, persona, list(dict.fromkeys(ids)))
    found = list(asked)
    # Without its history, or the fact that it replaced would be believed again.
    for key in {item.key for item in asked if item.key and not item.superseded}:
        found += items.page(connection, user, persona, Selection(["fact"], key=key, superseded=True), _MOST_VERSIONS, 0)
    if sources:
        found += items.by_id(connection, user, persona, [id for item in found for id in item.sources])
    tracing.remove(found)
    for item in found:
        if item.kind == "fact" and item not in asked[:_MOST_TRACED]:
            tracing.withhold(items.by_id(connection, user, persona, item.sources))
        elif item.kind == "fact" or len(found) <= _MOST_TRACED:
            tracing.follow(item, None)
    return tracing.settle(asked)


def of_correcting(connection: Connection, user: str, persona: str, old: Item, text: str) -> Fallout:
    tracing = _Tracing(connection, user, persona)
    tracing.follow(old, text)
    return tracing.settle([old], text)


def carry_out(connection: Connection, user: str, persona: str, fallout: Fallout, asked: Sequence[str] = ()) -> None:
    """What the user `asked` to have deleted is not made again. Other notes are, from the messages that are left."""
    if not fallout.removed and not fallout.withheld:
        return
    partition = memory_writer.claim(connection, user, persona)
    named = [fallout.removed[id] for id in asked if id in fallout.removed]
    given = [item.id for item in named if item.kind in ("seed", "world")]
    edits.dismiss(
        connection,
        partition,
        [*given, *(learning.diary_id(each.time.date()) for each in named if each.kind == "diary")],
    )
    summed = [id for item in named if item.kind == "summary" for id in item.sources]
    memory_writer.mark(connection, partition, summed, "dismissed")
    memory_writer.mark(connection, partition, [*fallout.withheld], "withheld")
    said = [id for id, item in fallout.removed.items() if item.kind == "message"]
    memory_writer.detach(connection, partition, [*fallout.spared], said)
    memory_writer.discard(connection, partition, [id for id, item in fallout.removed.items() if item.kind != "message"])
    memory_writer.remove(connection, partition, said)
    edits.owe_scrub(connection)


def _subject_terms(text: str) -> set[str]:
    """Single Chinese characters count only where there are no words of two."""
    weights = keywords(text)
    return {term for term, weight in weights.items() if weight == 1} or set(weights)
