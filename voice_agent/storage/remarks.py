"""What has been said unasked, so that it is not said again or too often. It holds none of the words."""

from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Column, Connection, Integer, Table, Text, delete, func, insert, select

from voice_agent.storage.tables import messages, metadata

last_remarks = Table(
    "last_remarks",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("time", Text, nullable=False),
    Column("message_seq", Integer, nullable=False),  # the last message then
    Column("ignored", Integer, nullable=False),
)

raised_topics = Table(
    "raised_topics",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("persona_id", Text, primary_key=True),
    Column("topic", Text, primary_key=True),
    Column("time", Text, nullable=False),
)


@dataclass(frozen=True)
class LastRemark:
    time: datetime
    ignored: int  # how many in a row had no answer before this one
    answered: datetime | None  # when the user next said something


def last_remark(connection: Connection, user: str) -> LastRemark | None:
    row = connection.execute(select(last_remarks).filter_by(user_id=user)).first()
    if row is None:
        return None
    query = select(messages.c.time).filter_by(user_id=user, role="user").where(messages.c.seq > row.message_seq)
    answered = connection.scalar(query.order_by(messages.c.seq).limit(1))
    return LastRemark(datetime.fromisoformat(row.time), row.ignored, answered and datetime.fromisoformat(answered))


def note_remark(connection: Connection, user: str, time: datetime, ignored: int) -> None:
    seq = connection.scalar(select(func.max(messages.c.seq))) or 0
    connection.execute(delete(last_remarks).filter_by(user_id=user))
    values = {"user_id": user, "time": time.astimezone(UTC).isoformat(), "message_seq": seq, "ignored": ignored}
    connection.execute(insert(last_remarks).values(values))


def raised(connection: Connection, user: str, persona: str) -> dict[str, datetime]:
    rows = connection.execute(select(raised_topics).filter_by(user_id=user, persona_id=persona))
    return {row.topic: datetime.fromisoformat(row.time) for row in rows}


def note_topic(connection: Connection, user: str, persona: str, topic: str, time: datetime) -> None:
    key = {"user_id": user, "persona_id": persona, "topic": topic}
    connection.execute(delete(raised_topics).filter_by(**key))
    connection.execute(insert(raised_topics).values(key | {"time": time.astimezone(UTC).isoformat()}))
