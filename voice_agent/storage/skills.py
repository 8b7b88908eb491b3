"""The log of what skills have done."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    delete,
    insert,
    select,
    update,
)

from voice_agent.storage.tables import messages, metadata

Outcome = Literal["started", "done", "failed", "unknown", "undoing", "undone"]
_VERSION = 1  # of a body

runs = Table(
    "skill_runs",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("id", Text, nullable=False),
    Column("user_id", Text, nullable=False),
    Column("persona_id", Text, nullable=False),
    Column("message_id", Text, nullable=False),
    Column("skill", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("time", Text, nullable=False),  # ISO 8601 with the user's offset
    Column("outcome", Text, nullable=False),
    Column("read_only", Boolean, nullable=False),
    UniqueConstraint("id", name="uq_skill_runs_id"),
    Index("ix_skill_runs_order", "user_id", "seq"),
    Index("ix_skill_runs_message", "message_id"),
    sqlite_autoincrement=True,
)

_PLAIN = [column.name for column in runs.c if column.name != "seq"]

# A run's words hang from a chain with a link for each message that they came from. Only the last link has a `run` and
# a `body`, so forgetting any of the messages deletes the words, whoever does the forgetting.
details = Table(
    "skill_details",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("message_seq", Integer, ForeignKey("messages.seq", ondelete="CASCADE"), nullable=False),
    Column("previous", Integer, ForeignKey("skill_details.seq", ondelete="CASCADE")),
    Column("run", Integer, ForeignKey("skill_runs.seq", ondelete="CASCADE")),
    Column("body", Text),  # `Details` as JSON
    *(Index(f"ix_skill_details_{column}", column) for column in ("message_seq", "previous", "run")),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class Details:
    language: str
    arguments: Mapping[str, Any]
    line: str = ""
    notes: Sequence[str] = ()
    undo: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Run:
    id: str
    user_id: str
    persona_id: str
    message_id: str
    skill: str
    key: str
    time: datetime
    outcome: Outcome
    read_only: bool
    details: Details | None  # None once the request has been forgotten

    @property
    def undoable(self) -> bool:
        return self.outcome == "done" and self.details is not None and self.details.undo is not None


def add(connection: Connection, run: Run, sources: Sequence[str]) -> None:
    """`sources` are the ids of the messages that its details came from."""
    values = {name: getattr(run, name) for name in _PLAIN} | {"time": run.time.isoformat()}
    seq = connection.scalars(insert(runs).returning(runs.c.seq), values).one()
    ours = select(messages.c.seq).filter_by(user_id=run.user_id, persona_id=run.persona_id)
    found = connection.scalars(ours.where(messages.c.id.in_(sources))).all()
    if run.details and len(found) == len(set(sources)):
        link = None
        for source in found:
            row = {"message_seq": source, "previous": link}
            link = connection.scalars(insert(details).returning(details.c.seq), row).one()
        connection.execute(update(details).filter_by(seq=link).values(run=seq, body=_body(run.details)))


def move(connection: Connection, id: str, before: Outcome, after: Outcome, said: Details | None = None) -> bool:
    """Change a run's outcome, unless somebody else has."""
    change = update(runs).filter_by(id=id, outcome=before).values(outcome=after)
    seq = connection.scalar(change.returning(runs.c.seq))
    if seq is not None and said:
        connection.execute(update(details).filter_by(run=seq).values(body=_body(said)))
    return seq is not None


def latest(connection: Connection, user: str, limit: int, before: str | None = None, **equal: object) -> list[Run]:
    """Newest first. `before` is a run's id, and `equal` gives the values that columns must have."""
    query = select(runs, details.c.body).outerjoin(details, details.c.run == runs.c.seq)
    query = query.where(*(runs.c[name] == value for name, value in (equal | {"user_id": user}).items()))
    if before is not None:
        other = runs.alias()
        query = query.where(runs.c.seq < select(other.c.seq).filter_by(id=before).scalar_subquery())
    found = []
    for row in connection.execute(query.order_by(runs.c.seq.desc()).limit(limit)).mappings():
        values: dict[str, Any] = {name: row[name] for name in _PLAIN} | {"time": datetime.fromisoformat(row["time"])}
        body = json.loads(row["body"]) if row["body"] else None
        found.append(Run(**values, details=Details(**body["details"]) if body else None))
    return found


def drop_details(
    connection: Connection, user: str, doomed: Callable[[Outcome, str], bool], message_id: str | None = None
) -> None:
    """Of the user's runs, or those of one message. `doomed` is given a run's outcome and all the words in it."""
    query = select(runs.c.seq, runs.c.outcome, details.c.body).join(details, details.c.run == runs.c.seq)
    query = query.where(runs.c.user_id == user, *([runs.c.message_id == message_id] if message_id else ()))
    for seq, outcome, body in connection.execute(query).all():
        if doomed(outcome, _words_in(json.loads(body)["details"])):
            connection.execute(delete(details).filter_by(run=seq))


def _words_in(value: Any) -> str:
    if isinstance(value, dict | list):
        return " ".join(map(_words_in, value.values() if isinstance(value, dict) else value))
    return str(value)


def _body(said: Details) -> str:
    return json.dumps({"version": _VERSION, "details": asdict(said)})
