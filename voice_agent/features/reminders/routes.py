"""Pending reminders, timers and alarms."""

from fastapi import APIRouter
from pydantic import Field

from voice_agent.errors import VoiceAgentError
from voice_agent.features.reminders.feature import reminders_of
from voice_agent.features.reminders.store import Kind
from voice_agent.features.reminders.wording import title
from voice_agent.nlu.when import Repeat
from voice_agent.schema import ApiModel, IsoSeconds
from voice_agent.server.context import TheApp, TheUser, for_members
from voice_agent.settings import Name

router = APIRouter()


class IntervalRepeat(ApiModel):
    seconds: int


class ClockRepeat(ApiModel):
    time: str = Field(description="Such as 08:00, in the user's zone.")
    weekdays: list[int] = Field(description="From 1 for Monday to 7 for Sunday.")


class PendingReminder(ApiModel):
    id: str
    due: IsoSeconds
    text: str
    kind: Kind
    repeat: IntervalRepeat | ClockRepeat | None


@router.get("/reminders")
@for_members
async def pending(app: TheApp, user: TheUser) -> list[PendingReminder]:
    """Soonest first, with those that are overdue."""
    return [
        PendingReminder(
            id=each.id,
            due=each.due.astimezone(app.timezone),
            text=title(each, each.language),
            kind=each.kind,
            repeat=_shown(each.repeat) if each.repeat else None,
        )
        for each in await reminders_of(app).pending(user)
    ]


@router.delete("/reminders/{id}", status_code=204)
@for_members
async def cancel(id: Name, app: TheApp, user: TheUser) -> None:
    if not await reminders_of(app).cancel(user, [id]):
        raise VoiceAgentError("There is no such reminder. It may have been given or cancelled already.", "not_found")


def _shown(repeat: Repeat) -> IntervalRepeat | ClockRepeat:
    if repeat.at is None:
        return IntervalRepeat(seconds=repeat.seconds)
    return ClockRepeat(time=f"{repeat.at:%H:%M}", weekdays=[day + 1 for day in repeat.weekdays])
