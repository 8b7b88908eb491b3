"""Finding, by their vectors, the replies that say in other words what is to be forgotten."""

from collections.abc import Collection

import numpy as np
from sqlalchemy import Connection

from voice_agent.memory.search_index import Places, SearchIndex
from voice_agent.storage import items, memory_writer, traces

# Cosines. The answer to a message is likely to be about it, so less is asked of that than of a later reply.
ANSWER_COSINE, LATER_COSINE = 0.25, 0.35
MOST_TRACED = 200  # the latest; a topic with more mentions has taken its replies by their words


def paraphrases(
    connection: Connection, index: SearchIndex, owners: tuple[str, str], ids: Collection[str], window: int
) -> set[str]:
    """Of the replies that were shown one of these messages, those nearer to it than to the message they answer."""

    def places_of(some: Collection[str]) -> Places:
        seqs = memory_writer.seqs_of(connection, index.version.partition, list(some))
        return index.places(np.array(sorted(seqs.values()), np.int64))

    said, by_user = index.said, index["by_user"]
    notes = traces.derived(connection, *owners, list(ids))
    recalling = places_of(traces.recallers(connection, *owners, notes.union(ids)))
    found: set[int] = set()
    for position in np.flatnonzero(np.isin(said, places_of(ids)) & by_user[said])[-MOST_TRACED:]:
        secret, shown = said[position], np.union1d(said[position + 1 : position + 1 + window], recalling)
        replies = shown[~by_user[shown]]
        cosines = index.cosines_between(secret, replies)
        for reply, cosine in zip(replies, cosines, strict=True):
            if (asked := index.before[reply]) == secret:
                repeats = cosine >= ANSWER_COSINE
            else:
                repeats = cosine >= LATER_COSINE and (
                    asked == len(index) or cosine > index.cosines_between(reply, np.array([asked]))[0]
                )
            if repeats:
                found.add(int(index["seq"][reply]))
    return {item.id for item in items.by_seq(connection, list(found)).values()}
