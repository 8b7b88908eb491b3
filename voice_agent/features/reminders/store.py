"""Pending reminders. One that has been heard or cancelled is deleted.

Times are ISO 8601 in UTC, to the millisecond, so that they sort as text.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Any, Literal

from sqlalchemy import Column, Connection, Integer, Table, Text, delete, insert, select, update

from voice_agent.nlu.when import Repeat
from voice_agent.storage.tables import metadata

Kind = Literal["reminder", "timer", "alarm"]

# A claim that is not renewed for this long belonged to a process that has died.
LEASE = timedelta(seconds=30)

reminders = Table(
    "reminders",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("language", Text, nullable=False),
    Column("due", Text, nullable=False),
    Column("created", Text, nullable=False),
    Column("seconds", Integer),
    Column("repeat", Text),  # "08:00 01234", the wall clock and weekdays from Monday as 0; or "1800", in seconds
    Column("claim", Text),  # names the one attempt that may say it
    Column("claimed", Text),
)


@dataclass(frozen=True)
class Reminder:
    id: str
    kind: Kind
    text: str  # as the user put it; a timer or an alarm may have none
    language: str
    due: datetime
    created: datetime
    seconds: int | None = None  # a timer's length
    repeat: Repeat | None = None


def to_row(reminder: Reminder) -> dict[str, Any]:
    repeat = None
    if rule := reminder.repeat:
        repeat = f"{rule.at:%H:%M} {''.join(map(str, rule.weekdays))}" if rule.at else str(rule.seconds)
    return vars(reminder) | {"due": _stamp(reminder.due), "created": _stamp(reminder.created), "repeat": repeat}


def from_row(row: Any) -> Reminder:
    at, _, weekdays = (row["repeat"] or "").partition(" ")
    repeat = None
    if at:
        repeat = Repeat(time.fromisoformat(at), tuple(map(int, weekdays))) if weekdays else Repeat(seconds=int(at))
    due, created = datetime.fromisoformat(row["due"]), datetime.fromisoformat(row["created"])
    return Reminder(row["id"], row["kind"], row["text"], row["language"], due, created, row["seconds"], repeat)


def pending(connection: Connection, user: str, until: datetime | None = None) -> list[Reminder]:
    """Soonest first."""
    query = select(reminders).filter_by(user_id=user).order_by(reminders.c.due, reminders.c.created)
    if until:
        query = query.where(reminders.c.due <= _stamp(until))
    return [from_row(row) for row in connection.execute(query).mappings()]


def users_due(connection: Connection, until: datetime) -> set[str]:
    return set(connection.execute(select(reminders.c.user_id).where(reminders.c.due <= _stamp(until))).scalars())


def add(connection: Connection, user: str, reminder: Reminder) -> None:
    connection.execute(insert(reminders).values(to_row(reminder) | {"user_id": user}))


def remove(connection: Connection, user: str, id: str) -> None:
    connection.execute(delete(reminders).filter_by(user_id=user, id=id))


def claim(connection: Connection, user: str, reminder: Reminder, token: str, now: datetime) -> bool:
    """Take or renew the right to say it. It fails if another has that, or the reminder has gone or moved on."""
    ours = {"user_id": user, "id": reminder.id, "due": _stamp(reminder.due)}
    row = connection.execute(select(reminders).filter_by(**ours)).first()
    # Either way round, since the clock may have been set back.
    if row is None or (row.claim not in (None, token) and abs(now - datetime.fromisoformat(row.claimed)) < LEASE):
        return False
    connection.execute(update(reminders).filter_by(**ours).values(claim=token, claimed=_stamp(now)))
    return True


def release(connection: Connection, user: str, id: str, token: str) -> None:
    connection.execute(update(reminders).filter_by(user_id=user, id=id, claim=token).values(claim=None, claimed=None))


def move(connection: Connection, user: str, id: str, due: datetime) -> None:
    values = {"due": _stamp(due), "claim": None, "claimed": None}
    connection.execute(update(reminders).filter_by(user_id=user, id=id).values(values))


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")
