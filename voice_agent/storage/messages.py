"""What was said, for each user and persona apart."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, RowMapping, and_, func, insert, select, update

from voice_agent.storage import edits, memory_writer
from voice_agent.storage.database import Database
from voice_agent.storage.tables import memories, messages

Role = Literal["user", "assistant"]
# Before the id of a line that another persona said in a group call. It is stored and exported, so it stays as it is.
OVERHEARD = "overheard-"


@dataclass(frozen=True)
class Message:
    id: str
    conversation_id: str
    role: Role
    speaker: str
    time: datetime
    text: str
    heard: int

    @property
    def heard_text(self) -> str:
        return self.text[: self.heard].strip()

    @property
    def overheard(self) -> bool:
        return self.id.startswith(OVERHEARD)

    @property
    def interrupted(self) -> bool:
        return bool(self.text[self.heard :].strip())


def message_of(row: RowMapping) -> Message:
    values = {field.name: row[field.name] for field in fields(Message)}
    values["time"] = datetime.fromisoformat(values["time"])
    return Message(**values)


class MessageLog:
    """The messages between one user and one persona."""

    def __init__(self, database: Database, user: str, persona: str) -> None:
        self._database = database
        self._owners = {"user_id": user, "persona_id": persona}
        self._ours = and_(messages.c.user_id == user, messages.c.persona_id == persona)

    def save(self, message: Message, remove: Sequence[str] = (), needs: Collection[str] = ()) -> asyncio.Future[bool]:
        """Add the message or update it in its place, and delete those that it supersedes, all or nothing.

        Notes that were derived from words that are no longer there go too. `needs` are the messages that a reply was
        written from. If one has been forgotten since, by any process, the reply is not kept and the result is False.
        """
        values = asdict(message) | {"time": message.time.isoformat()}

        def work(connection: Connection) -> bool:
            there = select(func.count()).where(self._ours, messages.c.id.in_(needs))
            if needs and connection.scalar(there) != len(needs):
                if connection.scalar(select(messages.c.seq).where(self._ours, messages.c.id == message.id)):
                    memory_writer.remove(
                        connection, memory_writer.claim(connection, *self._owners.values()), [message.id]
                    )
                    edits.owe_scrub(connection)
                return False
            partition = memory_writer.claim(connection, *self._owners.values())
            memory_writer.remove(connection, partition, remove)
            old = connection.execute(select(messages).where(self._ours, messages.c.id == message.id)).first()
            if old is None:
                seq = connection.scalars(insert(messages).returning(messages.c.seq), values | self._owners).one()
                row = memory_writer.row(message.id, "message", message.time, message_seq=seq, digest="pending")
                memory_writer.add(connection, partition, [(row, message.heard_text)])
                return True
            connection.execute(update(messages).where(messages.c.seq == old.seq).values(values))
            if old.text[: old.heard].strip() != message.heard_text:
                memory_writer.reword(connection, partition, message.id, message.heard_text)
            return True

        def tell_other_servers(saved: asyncio.Future[bool]) -> None:
            if not saved.cancelled() and not saved.exception() and saved.result():
                self._database.peers.tell("message", user=user, persona=persona, id=message.id, removed=list(remove))

        user, persona = self._owners.values()
        saved = self._database.write(work, user)
        if self._database.server:
            saved.add_done_callback(tell_other_servers)
        return saved

    async def latest(self, limit: int, before: str | None = None, *, for_model: bool = False) -> list[Message]:
        """The last messages, or the last ones before the message with that id, oldest first.

        A model is not shown those that hold what the user has corrected or deleted in another memory.
        """
        query = select(messages).where(self._ours)
        if for_model:
            query = query.join(memories).where(memories.c.digest != "withheld")
        if before is not None:
            position = select(messages.c.seq).where(self._ours, messages.c.id == before)
            query = query.where(messages.c.seq < position.scalar_subquery())
        query = query.order_by(messages.c.seq.desc()).limit(limit)
        rows = await self._database.read(lambda connection: connection.execute(query).mappings().all())
        return list(map(message_of, reversed(rows)))
