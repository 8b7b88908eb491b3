"""Pending reminders, timers and alarms."""

from typing import Any

from fastapi import APIRouter

from voice_agent.errors import VoiceAgentError
from voice_agent.features.reminders.feature import reminders_of
from voice_agent.features.reminders.wording import title
from voice_agent.nlu.when import Repeat
from voice_agent.server.context import TheApp, TheUser, for_members
from voice_agent.settings import Name

router = APIRouter()


@router.get("/reminders")
@for_members
async def pending(app: TheApp, user: TheUser) -> list[dict[str, Any]]:
    return [
        {
            "id": each.id,
            "due": each.due.astimezone(app.timezone).isoformat(timespec="seconds"),
            "text": title(each, each.language),
            "kind": each.kind,
            "repeat": _repeat_json(each.repeat) if each.repeat else None,
        }
        for each in await reminders_of(app).pending(user)
    ]


@router.delete("/reminders/{id}", status_code=204)
@for_members
async def cancel(id: Name, app: TheApp, user: TheUser) -> None:
    if not await reminders_of(app).cancel(user, [id]):
        raise VoiceAgentError("There is no such reminder. It may have been given or cancelled already.", "not_found")


def _repeat_json(repeat: Repeat) -> dict[str, Any]:
    if repeat.at is None:
        return {"seconds": repeat.seconds}
    return {"time": f"{repeat.at:%H:%M}", "weekdays": [day + 1 for day in repeat.weekdays]}
