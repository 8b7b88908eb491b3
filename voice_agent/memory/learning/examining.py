"""Facts from an import or from the first release, brought under the rules that new facts follow.

That release paraphrased by pattern, and often wrongly. Each such fact becomes the history of the sentence that it was
made from, and the changes that the user told of are quoted and put up for a model's review.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from voice_agent.memory import retracting
from voice_agent.memory.learning import facts
from voice_agent.memory.learning.support import claimed
from voice_agent.memory.learning.terms import length, particulars, terms
from voice_agent.memory.subjects import CHANGE
from voice_agent.nlu.words import has
from voice_agent.storage import items, learning, memory_writer, notes
from voice_agent.storage.database import Database
from voice_agent.storage.items import Item, batches
from voice_agent.storage.messages import Message
from voice_agent.storage.notes import Note

_PARAPHRASE = re.compile("The user|用户")
# What those patterns added to the user's words.
_ADDED = terms("plan name called live work like dislike favourite old year born go 名字 住 喜欢 讨厌 工作 职业 计划 养")
_AT_ONCE = 50  # in a transaction, so that a turn's own writes can come between


async def examine(database: Database, user: str, persona: str) -> None:
    old = await database.peek(partial(learning.unexamined, user=user, persona=persona))
    if any(fact.sources and _PARAPHRASE.match(fact.text) for fact in old.values()):
        changes = await database.peek(partial(_changes, user=user, persona=persona))
        for some in batches(changes, _AT_ONCE):
            await database.write(partial(_add_changes, user=user, persona=persona, quotes=some))
    for seqs in batches(list(old), _AT_ONCE):
        await database.write(partial(_examine, user=user, persona=persona, seqs=seqs))


def _changes(connection: Connection, user: str, persona: str) -> list[Note]:
    """A move had a fact of its own, so one that lacks it now has been deleted by the user."""
    lines = learning.transcript(connection, user, persona)
    ids = [line.id for line in lines if line.role == "user" and has(line.text, "facts.change")]
    earnest = [item.id for item in items.by_id(connection, user, persona, ids) if not item.aside]
    said = [each for each in notes.said(connection, user, persona, earnest) if not facts.fiction(each, None)]
    quotes = (quote for each in said for quote in facts.quotes_in(each))
    return [quote for quote in quotes if CHANGE in quote.subjects and "home" not in quote.subjects]


def _add_changes(connection: Connection, user: str, persona: str, quotes: Sequence[Note]) -> None:
    for quote in quotes:
        _add(connection, user, persona, quote)


def _add(connection: Connection, user: str, persona: str, quote: Note) -> None:
    if notes.add(connection, user, persona, [quote]):
        partition = memory_writer.claim(connection, user, persona)
        memory_writer.put_up_for_review(connection, partition, quote.sources[0].id)


def _examine(connection: Connection, user: str, persona: str, seqs: Sequence[int]) -> None:
    partition = memory_writer.claim(connection, user, persona)
    for seq, fact in items.by_seq(connection, seqs).items():
        if fact.origin:
            continue
        subjects, expires = facts.classified(fact.text, fact.time)
        values = {"origin": "given", "subjects": " ".join(subjects) or None, "expires": expires and expires.timestamp()}
        memory_writer.change(connection, partition, [seq], **values)
        sources = notes.said(connection, user, persona, fact.sources)
        if len(sources) != 1 or sources[0].role != "user":
            continue
        paraphrase = _PARAPHRASE.match(fact.text)
        if _was_corrected(fact, sources[0]) and (
            paraphrase or not learning.imported(connection, user, persona, sources[0].id)
        ):
            memory_writer.change(connection, partition, [seq], corrected=fact.time.timestamp())
            fallout = retracting.of_correcting(
                connection, user, persona, replace(fact, text=_nearest(fact, sources[0])), fact.text
            )
            retracting.carry_out(connection, user, persona, fallout)
        elif paraphrase and not fact.pinned:
            _quote(connection, user, persona, seq, fact, sources[0])


def _quote(connection: Connection, user: str, persona: str, seq: int, fact: Item, source: Message) -> None:
    """The pattern's key is not kept, since "I moved to Linux" took the place of a home by it."""
    partition, text = memory_writer.claim(connection, user, persona), _nearest(fact, source)
    if facts.fiction(source, None) or length(text) > facts.FACT_WORDS:
        memory_writer.change(connection, partition, [seq], key=None, superseded=True)
        return
    memory_writer.change(connection, partition, [seq], key=None, superseded=False)
    _add(connection, user, persona, replace(facts.fact(text, source, "quote"), retires=[fact.id]))


def _nearest(fact: Item, source: Message) -> str:
    """The statement that it was made from."""
    said = list(facts.statements(source.heard_text)) or [source.heard_text]
    return max(said, key=lambda each: len(terms(each) & claimed(fact.text)))


def _was_corrected(fact: Item, source: Message) -> bool:
    """That release kept no mark of it, but its facts had next to no words that the user had not said."""
    said, own = terms(source.heard_text), claimed(fact.text) - _ADDED
    return bool(particulars(fact.text) - said) or 4 * len(own - said) > len(own)
