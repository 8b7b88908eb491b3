"""What learning and forgetting by request read and write, beyond notes."""

from contextlib import suppress
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, Select, func, select

from voice_agent.storage import items
from voice_agent.storage.items import Item, Progress, on_shelf, with_messages
from voice_agent.storage.tables import dismissed_notes, memories, messages, partitions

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


def diary_id(day: date) -> str:
    return f"{_DIARY}{day}"


def owners_waiting(connection: Connection, progress: Progress) -> list[tuple[str, str]]:
    """Each user and persona with a message that has got this far. The cost does not grow with those that have none."""
    waiting = select(memories.c.partition).where(memories.c.digest == progress)
    return _owners(connection, waiting)


def owners_without_diary(connection: Connection, before: date) -> list[tuple[str, str]]:
    """Each user and persona with an earlier day that has a summary and no diary entry."""
    day = func.substr(memories.c.time, 1, 10)
    days = select(memories.c.partition.label("owner"), day).where(memories.c.origin.is_(None), day < str(before))
    lacking = days.where(memories.c.kind == "summary").except_(days.where(memories.c.kind == "diary")).subquery()
    return _owners(connection, select(lacking.c.owner))


def owners_unexamined(connection: Connection) -> list[tuple[str, str]]:
    """Each user and persona with facts from an import or from the first release."""
    return _owners(connection, select(memories.c.partition).filter_by(origin=None, kind="fact"))


def unexamined(connection: Connection, user: str, persona: str) -> dict[int, Item]:
    query = with_messages().where(on_shelf(user, persona), memories.c.kind == "fact", memories.c.origin.is_(None))
    return items.load(connection, query.order_by(memories.c.epoch, memories.c.seq))


def imported(connection: Connection, user: str, persona: str, id: str) -> bool:
    return bool(
        connection.scalar(select(memories.c.digest).where(on_shelf(user, persona), memories.c.id == id)) == "imported"
    )


def said_before(connection: Connection, user: str, persona: str, id: str) -> Item | None:
    """The user's last message before that one."""
    ours = select(messages.c.seq).filter_by(user_id=user, persona_id=persona)
    earlier = ours.filter_by(role="user").where(
        messages.c.seq < ours.filter_by(id=id).scalar_subquery().correlate(None)
    )
    last = connection.scalar(earlier.order_by(messages.c.seq.desc()).limit(1))
    found = {} if last is None else items.load(connection, with_messages().where(memories.c.message_seq == last))
    return next(iter(found.values()), None)


def _owners(connection: Connection, seqs: Select[int]) -> list[tuple[str, str]]:
    query = select(partitions.c.user_id, partitions.c.persona_id).where(partitions.c.seq.in_(seqs))
    return [(user, persona) for user, persona in connection.execute(query)]
