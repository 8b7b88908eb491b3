"""Pending reminders. One that has been heard or cancelled is deleted.

Times are ISO 8601 in UTC, to the millisecond, so that they sort as text.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import cache
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import Column, ColumnElement, Connection, Integer, Table, Text, delete, insert, select, update

from voice_agent.nlu.repeats import Repeat
from voice_agent.storage.tables import metadata

Kind = Literal["reminder", "timer", "alarm"]

# A claim that is not renewed for this long belonged to a process that has died.
LEASE = timedelta(seconds=30)
RINGS_FOR = timedelta(minutes=1)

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
    Column("rule", Text),  # a whole `Repeat` as JSON; without one, `repeat` says all
    Column("paused", Integer),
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
    paused: int | None = None  # the seconds that it had left; `due` then counts for nothing

    def left(self, now: datetime) -> float:
        return (self.due - now).total_seconds() if self.paused is None else self.paused

    def ringing(self, now: datetime) -> bool:
        return self.kind != "reminder" and self.paused is None and self.due <= now < self.due + RINGS_FOR


def to_row(reminder: Reminder) -> dict[str, Any]:
    row = vars(reminder) | {"due": _stamp(reminder.due), "created": _stamp(reminder.created), "rule": None}
    if repeat := reminder.repeat:
        days = "".join(map(str, repeat.weekdays))
        row["repeat"] = str(repeat.interval) if repeat.period == "second" else f"{repeat.at:%H:%M} {days}"
        row["rule"] = _rules().dump_json(repeat, exclude_defaults=True).decode()
    return row


def from_row(row: Any) -> Reminder:
    due, created = datetime.fromisoformat(row["due"]), datetime.fromisoformat(row["created"])
    at, _, weekdays = (row["repeat"] or "").partition(" ")
    repeat = None
    if rule := row.get("rule"):
        repeat = _rules().validate_json(rule)
    elif weekdays:
        repeat = Repeat("day", 1, due, time.fromisoformat(at), weekdays=tuple(map(int, weekdays)))
    elif at:
        repeat = Repeat("second", int(at), due)
    names = row["id"], row["kind"], row["text"], row["language"]
    return Reminder(*names, due, created, row["seconds"], repeat, row.get("paused"))


@cache
def _rules() -> TypeAdapter[Repeat]:
    return TypeAdapter(Repeat)


def pending(connection: Connection, user: str, until: datetime | None = None) -> list[Reminder]:
    """Soonest first."""
    query = select(reminders).filter_by(user_id=user).order_by(reminders.c.due, reminders.c.created)
    if until:
        query = query.where(_due_by(until))
    return [from_row(row) for row in connection.execute(query).mappings()]


def users_due(connection: Connection, until: datetime) -> set[str]:
    return set(connection.execute(select(reminders.c.user_id).where(_due_by(until))).scalars())


def repeating(connection: Connection) -> list[tuple[str, Reminder]]:
    """Of every user."""
    rows = connection.execute(select(reminders).where(reminders.c.repeat.is_not(None))).mappings()
    return [(row["user_id"], from_row(row)) for row in rows]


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


def swap(connection: Connection, user: str, old: Reminder | None, new: Reminder | None) -> bool:
    """Put `new` in place of `old`, unless that has been changed since. None stands for one that is not there."""
    either = old or new
    assert either
    row = connection.execute(select(reminders).filter_by(user_id=user, id=either.id)).mappings().first()
    if (row and to_row(from_row(row))) != (old and to_row(old)):
        return False
    remove(connection, user, either.id)
    if new:
        add(connection, user, new)
    return True


def _due_by(until: datetime) -> ColumnElement[bool]:
    return (reminders.c.due <= _stamp(until)) & reminders.c.paused.is_(None)


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")
