"""The last prompt, for the owner."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from voice_agent.schema import ApiModel
from voice_agent.server.context import TheApp, TheUser
from voice_agent.telemetry import Outcome, Source

router = APIRouter()


class TurnTokens(ApiModel):
    prompt: int
    reply: int
    estimated: bool = Field(description="The model's server did not count them.")
    requests: int


class TurnMemories(ApiModel):
    count: int = Field(description="How many the prompt held.")
    matched: int = Field(description="How many of those the user's words brought up.")
    ids: list[str]


class TurnRecord(ApiModel):
    """A line of the turn log, without its text."""

    version: int
    time: str
    user: str
    persona: str
    source: Source
    outcome: Outcome
    failures: list[str] = Field(description="Error codes.")
    message_id: str | None = Field(description="Null if the persona spoke unasked.")
    answer_id: str | None = Field(description="Null if nothing of the answer was heard.")
    stages_ms: dict[str, float]
    model: str | None
    tokens: TurnTokens
    memories: TurnMemories
    skill: str | None
    voices: list[str]


class Inspection(ApiModel):
    record: TurnRecord | None = Field(description="Null if there is no prompt to show.")
    requests: list[dict[str, Any]] = Field(description="The body of each request to the model, as it was sent.")


@router.get("/inspector")
async def last_prompt(app: TheApp, user: TheUser) -> Inspection:
    if last := app.telemetry.last_prompt(user):
        # A command beside the server may have forgotten some of it, and tells nobody.
        left = await app.memory.get(user, last.record["persona"], list(last.drew_on))
        if len(left) == len(last.drew_on):
            return Inspection.model_validate(last)
    return Inspection(record=None, requests=[])
