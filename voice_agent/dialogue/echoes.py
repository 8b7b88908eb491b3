"""Finding the replies that repeat words which are to be forgotten. It reads the word index, not the messages."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from voice_agent import locales
from voice_agent.dialogue.window import MOST_MESSAGES
from voice_agent.language import has_han
from voice_agent.storage import changes, traces, words
from voice_agent.storage.terms import terms

_LONG_WORD = 5  # letters of its stem; a shorter word turns up in a reply by chance
_NAMES_AND_NUMBERS = re.compile(r"\d{3,}|(?<![.!?] )(?<!^)(?<![A-Za-z])[A-Z][A-Za-z]{2,}")


@dataclass(frozen=True)
class MessageTerms:
    """What a message says, in the terms of the word index."""

    words: frozenset[str]  # as terms of the word index, without those that say nothing
    particulars: frozenset[str]  # the names and numbers among them

    @classmethod
    def of(cls, text: str, kept: str = "") -> "MessageTerms":
        """Without the words of `kept`, which are no secret."""
        plain = set(terms(" ".join(locales.words("forget.plain"))))
        spared = plain | set(terms(kept))
        # A single Chinese character is too common to tell anything, and so is a pair with a plain one in it.
        telling = {
            term
            for term in set(terms(text)) - spared
            if not has_han(term) or (len(term) == 2 and plain.isdisjoint(term))
        }
        return cls(frozenset(telling), frozenset(telling & set(terms(" ".join(_NAMES_AND_NUMBERS.findall(text))))))


@dataclass(frozen=True)
class Echoes:
    replies: set[str]  # ids
    telltales: set[str]  # the terms that can have come from the forgotten messages alone


def find(
    connection: Connection, user: str, persona: str, said: Mapping[str, MessageTerms], recalled_by: Collection[str]
) -> Echoes:
    """`said` is by the id of a user's message. `recalled_by` are the replies whose prompts recalled any of them.

    The answer to a message repeats it if they share a word. Another reply that was shown the message must have most
    of its words, or a telltale. One that was not shown it must have a name or number, or most, that are telltales.
    """
    if (version := changes.version(connection, user, persona)) is None:
        return Echoes(set(), set())
    places = traces.places(connection, user, persona)
    by_row = {str(place.memory): index for index, place in enumerate(places)}
    position = {place.id: index for index, place in enumerate(places) if place.id in said or place.id in recalled_by}
    secret = {position[id]: wording for id, wording in said.items() if id in position}
    recalling = {position[id] for id in recalled_by if id in position}
    holders = {
        term: {by_row[row] for row in by_row.keys() & words.occurrences(connection, version.partition, term).split(",")}
        for term in {term for wording in secret.values() for term in wording.words}
    }
    # The user was the first to use it, and has used it nowhere else.
    telltales = {
        term
        for term, having in holders.items()
        if having and min(having) in secret and all(at in secret or places[at].role != "user" for at in having)
    }
    found: set[int] = set()
    for start, wording in secret.items():
        shown = {*range(start + 1, min(start + MOST_MESSAGES + 1, len(places))), *recalling}
        shared = Counter(at for term in wording.words for at in holders[term] & shown)
        answered = next((at for at in range(start + 1, len(places)) if places[at].role == "user"), len(places))
        enough = max(2, 2 * len(wording.words) / 3)
        found |= {at for at, count in shared.items() if start < at < answered or count >= enough}
    for wording in set(secret.values()):
        own = wording.words & telltales
        enough = max(2, len(own) / 2)
        found |= {at for at, count in Counter(at for term in own for at in holders[term]).items() if count >= enough}
    shown = recalling.union(*(range(start + 1, start + MOST_MESSAGES + 1) for start in secret))
    particulars = telltales & {term for wording in secret.values() for term in wording.particulars}
    alone = {term for wording in secret.values() if len(wording.words) == 1 for term in wording.words}
    strong = {term for term in telltales if len(term) >= _LONG_WORD or has_han(term) or term in alone}
    found = found.union(*(holders[term] for term in particulars), *(holders[term] & shown for term in strong))
    return Echoes({places[at].id for at in found if places[at].role != "user"}, particulars | strong)
