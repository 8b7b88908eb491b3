"""What learning and forgetting by request read and write, beyond notes."""

from contextlib import suppress
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, insert, select

from voice_agent.storage import memory_writer
from voice_agent.storage.tables import dismissed_notes, messages, partitions

_DIARY = "diary-"  # and the day, as an id in `dismissed_notes`


class TranscriptLine(NamedTuple):
    id: str
    role: str
    text: str  # in full, heard or not


def transcript(connection: Connection, user: str, persona: str) -> list[TranscriptLine]:
    """Every message, oldest first."""
    query = select(messages.c.id, messages.c.role, messages.c.text).filter_by(user_id=user, persona_id=persona)
    return [TranscriptLine(*row) for row in connection.execute(query.order_by(messages.c.seq))]


def dismissed_diaries(connection: Connection, user: str, persona: str) -> set[date]:
    """The days whose entry the user has deleted, and which is not to be written again."""
    query = select(dismissed_notes.c.id).where(dismissed_notes.c.id.startswith(_DIARY))
    ids = connection.scalars(query.join(partitions).filter_by(user_id=user, persona_id=persona))
    days = set()
    for id in ids:
        with suppress(ValueError):  # an import can dismiss any id
            days.add(date.fromisoformat(id.removeprefix(_DIARY)))
    return days


def dismiss_diaries(connection: Connection, user: str, persona: str, days: set[date]) -> None:
    partition = memory_writer.claim(connection, user, persona)
    for day in days - dismissed_diaries(connection, user, persona):
        connection.execute(insert(dismissed_notes).values(partition=partition.seq, id=f"{_DIARY}{day}"))
