"""What a button does in a skill's place goes into the skills' log, where Undo and "undo that" find it."""

import uuid

from fastapi import Response
from sqlalchemy import Connection, select

from voice_agent.app import App
from voice_agent.skills import Answer
from voice_agent.storage import skills as store
from voice_agent.storage.tables import messages


async def log_press(app: App, user: str, skill: str, language: str, done: Answer, response: Response) -> None:
    """The response names the entry in a `Log-Entry` header, if it can be undone.

    The log's words must hang from a message, so that they go when it is forgotten. These take the user's last one.
    """
    id, now, persona = uuid.uuid4().hex, app.now(), app.profile(user).persona
    details = store.Details(app.skills.request("", user, persona, now, language).language, {}, done.line, (), done.undo)
    last = select(messages.c.id, messages.c.persona_id).filter_by(user_id=user, role="user")

    def work(connection: Connection) -> bool:
        said = connection.execute(last.order_by(messages.c.seq.desc()).limit(1)).first()
        whose = said.persona_id if said else persona.id
        run = store.Run(id, user, whose, id, skill, id, now, "done", False, details if said else None)
        store.add(connection, run, [said.id] if said else [])
        return run.undoable

    if await app.database.write(work):
        response.headers["Log-Entry"] = id
