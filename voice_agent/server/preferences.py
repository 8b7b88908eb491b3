"""How a user likes to be spoken to. The skills that change this by voice are in `skills/`."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from voice_agent.app import App
from voice_agent.schema import ApiModel, IsoSeconds
from voice_agent.server.context import TheApp, TheUser, for_members
from voice_agent.storage.preferences import LONGEST_QUIET, MAX_NAME_CHARACTERS, SPEECH_RATES, USUAL_VOLUME, VOLUMES

router = APIRouter()

_OneLine = StringConstraints(strip_whitespace=True, max_length=MAX_NAME_CHARACTERS, pattern=r"^[^\x00-\x1f]*$")


class PreferenceValues(ApiModel):
    volume: int = Field(description=f"From {VOLUMES[0]} to {VOLUMES[1]}. The usual one is {USUAL_VOLUME}.")
    speech_rate: float = Field(description="Times the voice's own speed.")
    name: str | None = Field(description="What the user has asked to be called.")
    quiet_until: IsoSeconds | None = Field(description="Null unless it is staying quiet now.")


class PreferenceChange(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid", strict=True)

    volume: int = Field(USUAL_VOLUME, ge=VOLUMES[0], le=VOLUMES[1])
    speech_rate: float = Field(1, ge=SPEECH_RATES[0], le=SPEECH_RATES[1])
    name: Annotated[str, _OneLine] | None = Field(None, description="Null or empty goes back to the usual one.")
    quiet_minutes: int = Field(0, ge=0, le=LONGEST_QUIET // timedelta(minutes=1), description="From now. 0 ends it.")


@router.get("/preferences")
@for_members
async def read_preferences(app: TheApp, user: TheUser) -> PreferenceValues:
    await app.preferences.of(user).load()
    return _values(app, user)


@router.patch("/preferences")
@for_members
async def change_preferences(body: PreferenceChange, app: TheApp, user: TheUser) -> PreferenceValues:
    changes = body.model_dump(exclude_unset=True)
    if (minutes := changes.pop("quiet_minutes", None)) is not None:
        changes["quiet_until"] = datetime.now(UTC) + timedelta(minutes=minutes) if minutes else None
    if "name" in changes:
        changes["name"] = body.name or None
    await app.preferences.of(user).change(**changes)
    return _values(app, user)


def _values(app: App, user: str) -> PreferenceValues:
    now = app.preferences.of(user).current
    until = now.quiet_until.astimezone(app.timezone) if now.quiet and now.quiet_until else None
    return PreferenceValues(volume=now.volume, speech_rate=now.speech_rate, name=now.name, quiet_until=until)
