"""The last prompt, for the owner."""

from typing import Any

from fastapi import APIRouter

from voice_agent.server.context import TheApp, TheUser

router = APIRouter()


@router.get("/inspector")
async def last_prompt(app: TheApp, user: TheUser) -> dict[str, Any]:
    if last := app.telemetry.last_prompt(user):
        # A command beside the server may have forgotten some of it, and tells nobody.
        left = await app.memory.get(user, last.record["persona"], list(last.drew_on))
        if len(left) == len(last.drew_on):
            return {"record": last.record, "requests": last.requests}
    return {"record": None, "requests": []}
