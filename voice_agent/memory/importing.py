"""Storing an import: checked whole, then written in steps that a turn's own writes can come between."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from voice_agent.errors import VoiceAgentError
from voice_agent.memory.records import bad_line
from voice_agent.storage import transfer
from voice_agent.storage.database import Database
from voice_agent.storage.items import batches
from voice_agent.storage.transfer import Record

STEP = 250  # records in a transaction, which takes some tens of milliseconds


@dataclass(frozen=True)
class _ImportPlan:
    earlier: list[Record]  # messages from before the latest that is stored
    later: list[Record]
    notes: list[Record]


async def store(
    database: Database,
    user: str,
    persona: str,
    records: Sequence[Record],
    dismissed: Sequence[str],
    pause: Callable[[], Awaitable[None]],
) -> list[int]:
    """Returns the memories that were added."""
    plan = await database.peek(lambda db: _plan(db, user, persona, records))
    steps = [
        *(
            partial(transfer.add_messages, records=some, earlier=True)
            for some in list(batches(plan.earlier, STEP))[::-1]
        ),
        *(partial(transfer.add_messages, records=some, earlier=False) for some in batches(plan.later, STEP)),
        *(partial(transfer.add_notes, records=some) for some in batches(plan.notes, STEP)),
    ]
    added: list[int] = []
    try:
        for step in steps:
            await pause()
            added += await database.write(partial(step, user=user, persona=persona))
        for some in batches([record for record in records if record.recalled], STEP):
            await database.write(partial(transfer.add_recalls, user=user, persona=persona, replies=some))
        await database.write(lambda db: transfer.add_dismissed(db, user, persona, dismissed))
    except VoiceAgentError as error:
        hint = f"{len(added):,} records were imported; importing the file again adds the rest."
        raise VoiceAgentError(f"{error} {hint}", error.code) from error
    return added


def _plan(connection: Connection, user: str, persona: str, records: Sequence[Record]) -> _ImportPlan:
    named = {id for record in records for id in (record.id, *record.sources)}
    stored = transfer.stored_texts(connection, user, persona, list(named))
    ours = {record.id: record for record in records}
    latest = transfer.latest_time(connection, user, persona)
    plan = _ImportPlan([], [], [])
    for record in records:
        time = record.time.timestamp()
        if record.id in stored:
            kind, text, then = stored[record.id]
            # With the same time it is the same memory, which may have been corrected here since.
            if kind != record.kind or (text != record.heard_text and then != time and kind not in ("seed", "world")):
                raise bad_line(record.line, f"has the id {record.id!r}, which another memory already has")
        elif record.kind == "message":
            (plan.earlier if latest is not None and time < latest and not plan.later else plan.later).append(record)
        else:
            for id in record.sources:
                if (stored[id][0] if id in stored else ours[id].kind if id in ours else None) != "message":
                    raise bad_line(record.line, f"has the source {id!r}, which is no message in the file or in memory")
            corrected = (id in stored and id in ours and stored[id][1] != ours[id].heard_text for id in record.sources)
            if not any(corrected):
                plan.notes.append(record)
    return plan
