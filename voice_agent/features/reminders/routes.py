"""Pending reminders, timers and alarms."""

import uuid
from datetime import UTC, datetime, timedelta
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import Field

from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.features.reminders.book import SNOOZE, snoozed
from voice_agent.features.reminders.feature import reminders_of
from voice_agent.features.reminders.skill import ReminderSkill, way_back
from voice_agent.features.reminders.store import Kind, Reminder
from voice_agent.features.reminders.wording import ReminderWords
from voice_agent.nlu.repeats import Repeat
from voice_agent.schema import ApiModel, IsoSeconds, absent_if_none
from voice_agent.server.context import TheApp, TheUser, for_members
from voice_agent.server.presses import log_press
from voice_agent.settings import Name
from voice_agent.skills import Answer

router = APIRouter()

_GONE = "There is no such reminder. It may have been given or cancelled already."


class RepeatJson(ApiModel):
    """Either `seconds`, or `time` and `weekdays`."""

    seconds: int | None = absent_if_none("Between one time and the next.")
    time: str | None = absent_if_none("Such as 08:00, in the user's zone unless `zone` is given.")
    weekdays: list[int] | None = absent_if_none("From 1 for Monday to 7 for Sunday.")
    every: Literal["day", "week", "month", "year"] | None = absent_if_none("Unless it is due on each of `weekdays`.")
    interval: int | None = absent_if_none("With `every`: 2 for every other one.")
    until: IsoSeconds | None = absent_if_none("When it ends.")
    zone: str | None = absent_if_none("Such as Asia/Tokyo.")


class PendingReminder(ApiModel):
    id: str
    due: IsoSeconds = Field(description="For a timer that is paused, when it would end if it were resumed now.")
    text: str
    kind: Kind
    repeat: RepeatJson | None
    repeat_text: str | None = Field(description="The whole repeat in words, in the reminder's language.")
    paused: bool
    overdue: bool = Field(description="It is due, and has been neither heard nor dismissed.")
    ringing: bool = Field(description="An alarm or a timer, in the minute after it fell due.")


@router.get("/reminders")
@for_members
async def pending(app: TheApp, user: TheUser) -> list[PendingReminder]:
    """Soonest first, with those that are overdue."""
    found = await reminders_of(app).pending(user)
    return sorted((_shown(each, app.now()) for each in found), key=lambda each: each.due.timestamp())


@router.delete("/reminders/{id}", status_code=204)
@for_members
async def cancel(id: Name, app: TheApp, user: TheUser, response: Response) -> None:
    if not (gone := await reminders_of(app).change(user, [id])):
        raise VoiceAgentError(_GONE, "not_found")
    say = ReminderWords(gone[0].language, app.now())
    done = Answer(say.line("cancelled", what=say.all_of(gone)), undo=way_back((), gone))
    await log_press(app, user, ReminderSkill.name, gone[0].language, done, response)


@router.post("/reminders/{id}/dismiss", status_code=204)
@for_members
async def dismiss(id: Name, app: TheApp, user: TheUser, response: Response) -> None:
    """Stop one that is due. If it repeats, its next time stands."""
    reminder = await _due(id, app, user)
    await reminders_of(app).finish(user, reminder)
    done = Answer(ReminderWords(reminder.language, app.now()).line("stopped"))
    await log_press(app, user, ReminderSkill.name, reminder.language, done, response)


@router.post("/reminders/{id}/snooze", status_code=204)
@for_members
async def snooze(id: Name, app: TheApp, user: TheUser, response: Response) -> None:
    """Stop one that is due, and have it again in five minutes."""
    reminder, now = await _due(id, app, user), app.now().astimezone(UTC)
    again = uuid.uuid5(uuid.NAMESPACE_OID, f"{id} {reminder.due}").hex  # the same if the request is sent twice
    put = [snoozed(reminder, again, now + SNOOZE, now)]
    await reminders_of(app).change(user, put=put)
    await reminders_of(app).finish(user, reminder)
    done = Answer(ReminderWords(reminder.language, app.now()).listing(put), undo=way_back(put, ()))
    await log_press(app, user, ReminderSkill.name, reminder.language, done, response)


async def _due(id: str, app: App, user: str) -> Reminder:
    reminder = next((each for each in await reminders_of(app).pending(user) if each.id == id), None)
    if reminder is None:
        raise VoiceAgentError(_GONE, "not_found")
    if reminder.left(app.now()) > 0:
        raise VoiceAgentError("That reminder is not due yet.", "conflict")
    return reminder


def _shown(reminder: Reminder, now: datetime) -> PendingReminder:
    say, repeat = ReminderWords(reminder.language, now), reminder.repeat
    waiting = reminder.paused is not None and reminder.kind == "timer"
    due = now.astimezone(UTC) + timedelta(seconds=reminder.left(now)) if waiting else reminder.due
    return PendingReminder(
        id=reminder.id,
        due=due.astimezone(now.tzinfo),
        text=say.title(reminder),
        kind=reminder.kind,
        repeat=_repeat(repeat, now) if repeat else None,
        repeat_text=say.repeats(repeat) if repeat else None,
        paused=reminder.paused is not None,
        overdue=reminder.left(now) <= 0,
        ringing=reminder.ringing(now),
    )


def _repeat(repeat: Repeat, now: datetime) -> RepeatJson:
    until, weekdays = repeat.until and repeat.until.astimezone(now.tzinfo), [day + 1 for day in repeat.weekdays]
    if repeat.period == "second":
        return RepeatJson(seconds=repeat.interval, until=until)
    shown = RepeatJson(time=f"{repeat.at:%H:%M}", weekdays=weekdays, until=until, zone=repeat.zone)
    weekly = repeat.interval == 1 and repeat.period in ("day", "week")
    return shown if weekly else shown.model_copy(update={"every": repeat.period, "interval": repeat.interval})
