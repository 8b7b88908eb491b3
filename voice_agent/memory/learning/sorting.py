"""Sorting the user's statements by meaning, after the word lists have had their turn.

The examples are under `[words.kinds]` in the locales' facts.toml.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from sqlalchemy import Connection

from voice_agent import locales
from voice_agent.language import has_han
from voice_agent.memory.learning import facts
from voice_agent.memory.learning.terms import length, shorten
from voice_agent.memory.subjects import CHANGE, SAFETY, SINGULAR
from voice_agent.nlu.classifier import Floats
from voice_agent.nlu.router import CHAT, Examples, Router, Routing
from voice_agent.nlu.words import has, pattern
from voice_agent.storage import items, learning, memory_writer, notes
from voice_agent.storage.items import Aside, Item
from voice_agent.storage.messages import Message
from voice_agent.storage.terms import fold

FICTION, CASTING = "fiction", "casting"
_CHANGED = "_changed"  # ends the name of a kind that tells of a change in its subject
# Scores. A real remark that is taken for fiction is no longer recalled, so that needs more, and giving out parts, which
# holds for all that follows, needs most.
_LEAST_FICTION, _LEAST_CASTING = 0.4, 0.55
_TALK_WEIGHT = 0.8  # its examples are the most varied, so it would otherwise win whenever in doubt


@dataclass(frozen=True)
class Sense:
    subjects: tuple[str, ...]
    # Too faint to have it always in mind. It only comes along with older facts on those subjects.
    hinted: bool = False


@dataclass(frozen=True)
class Sorted:
    senses: dict[str, Sense]  # by statement
    aside: Aside | None = None
    playful: bool = False  # it could be fiction, and is so if it follows some


class _Kinds(Examples):
    def totals(self, scores: Floats) -> dict[str, float]:
        totals = super().totals(scores)
        return totals | {CHAT: _TALK_WEIGHT * totals[CHAT]}


class Sorter(Router):
    """Its topics are the subjects of facts, and fiction."""

    least_by_meaning, least_by_wording = 0.3, 0.55

    def examples(self, language: str) -> Examples:
        return _examples(language)

    async def sort(self, text: str) -> Sorted:
        await self.warm("zh" if has_han(text) else "en")
        (whole,) = await self.route([opening := shorten(text, facts.FACT_WORDS)])
        senses = {}
        for statement in [each for each in facts.statements(text) if facts.substance(each)][: facts.MOST_FACTS]:
            (routing,) = [whole] if statement == opening else await self.route([statement])
            if length(statement) <= facts.FACT_WORDS and (found := _sense(statement, routing)):
                senses[statement] = found
        return Sorted(senses, *_pretence(opening, whole))


def _sense(statement: str, routing: Routing) -> Sense | None:
    if routing.routes and (best := routing.routes[0]).skill != FICTION:
        changed = best.intent.endswith(_CHANGED)
        # Chinese leaves out the subject, and so does news such as "new flat at last".
        if changed or has_han(statement) or has(statement, "facts.oneself"):
            return Sense((best.skill, *[CHANGE] * changed))
    # Where the words tell of a change, a hint of its subject is enough, since missing it leaves a falsehood standing.
    turns = has(fold(statement), "facts.change", "facts.turning")
    hinted = sorted(routing.leanings & SINGULAR - {"name"}) if turns else []
    return Sense((*hinted, CHANGE), hinted=True) if hinted else None


def _pretence(text: str, routing: Routing) -> tuple[Aside | None, bool]:
    """Meaning alone would take a real prison officer for a character, so the words must show a sign of play too."""
    folded = fold(text)
    if has(folded, "facts.in_earnest"):
        return None, False
    best = next((each for each in routing.routes[:1] if each.skill == FICTION), None)
    parts = _giving_parts().search(folded) and not has(folded, "facts.no_parts")
    cast = best and best.intent == CASTING and best.confidence >= _LEAST_CASTING and has(folded, "facts.giving_a_part")
    if (parts and FICTION in routing.leanings) or (cast and has(folded, "facts.oneself")):
        return "roleplay", True
    staged = facts.is_acted(text) or has(folded, "facts.fantasy")
    return (
        "story" if staged and best and best.confidence >= _LEAST_FICTION else None,
        staged and FICTION in routing.leanings,
    )


def store(connection: Connection, user: str, persona: str, message: Message, found: Sorted) -> None:
    """Nothing happens to a message that has meanwhile been changed, withheld or forgotten."""
    stored = items.by_id(connection, user, persona, [message.id])
    if not stored or stored[0].text != message.heard_text or stored[0].aside:
        return
    before = learning.said_before(connection, user, persona, message.id)
    goes_on = before and before.aside == "story" and abs(message.time - before.time) < facts.ROLEPLAY_LASTS
    aside = found.aside or facts.fiction(message, before) or ("story" if goes_on and found.playful else None)
    if not aside and not found.senses:
        return
    known = [each for each in items.derived_from(connection, user, persona, [message.id]) if each.kind == "fact"]
    subjects = [*(each.subjects for each in found.senses.values()), *(each.subjects for each in known)]
    if aside and not any(SAFETY in each for each in subjects):
        partition = memory_writer.claim(connection, user, persona)
        memory_writer.remove(connection, partition, [each.id for each in known if not each.protected])
        memory_writer.mark(connection, partition, [message.id], aside)
        return
    for statement, sense in found.senses.items():
        _keep(connection, user, persona, message, statement, sense, known)


def _keep(
    connection: Connection,
    user: str,
    persona: str,
    message: Message,
    statement: str,
    sense: Sense,
    known: Sequence[Item],
) -> None:
    note = facts.fact(statement, message, "quote", also=sense.subjects)
    if sense.hinted:
        note = replace(note, scope=facts.fact(statement, message, "quote").scope)
    if not (same := [each.id for each in known if each.text == statement]):
        notes.add(connection, user, persona, [note])
        return
    partition = memory_writer.claim(connection, user, persona)
    seqs = list(memory_writer.seqs_of(connection, partition.seq, same).values())
    values = {"subjects": " ".join(note.subjects), "scope": note.scope}
    memory_writer.change(connection, partition, seqs, **values)


@cache
def _giving_parts() -> re.Pattern[str]:
    """As in "you're the doctor and I'm the patient"."""
    giving, taking = pattern("facts.giving_a_part").pattern, pattern("facts.taking_a_part").pattern
    return re.compile(rf"{giving}[^.!?。]{{1,40}}{taking}|{taking}[^.!?。]{{1,40}}{giving}", re.IGNORECASE)


@cache
def _examples(language: str) -> Examples:
    topics = {"talk": CHAT, CASTING: FICTION}
    kinds = locales.table("facts.kinds", language)
    return _Kinds(
        [(topics.get(kind, kind.removesuffix(_CHANGED)), kind, each) for kind, some in kinds.items() for each in some]
    )
